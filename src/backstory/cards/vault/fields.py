"""A card from the fields of a JSON line or of front matter, as programs write them and as people type them."""

from datetime import datetime
from typing import Any

import msgspec

from backstory.cards.model import Card, moment
from backstory.cards.scope import split_target
from backstory.core.errors import BackstoryError
from backstory.core.times import parse_bound

OTHER_NAMES = {"content": "body", "tag": "tags", "files": "about"}
_TEXTS = ("id", "title", "body", "category", "project", "session", "successor")


def to_card(given: dict[str, Any]) -> Card:
    """Make a card of named fields. Keys may be in any case. Unknown and empty ones are ignored."""
    fields = {str(key).strip().lower(): field for key, field in given.items() if field not in (None, "", [])}
    fields = {own: fields[other] for other, own in OTHER_NAMES.items() if other in fields} | fields
    fields.pop("stale", None)
    fields.pop("unwatched", None)
    for name in ("tags", "about", "sources"):
        if name in fields:
            listed = fields[name] if isinstance(fields[name], list) else [fields[name]]
            fields[name] = [_text(item) for item in listed if item not in (None, "")]
    fields |= {name: _text(fields[name]) for name in _TEXTS if name in fields}
    fields |= {name: fields[name].strip() for name in ("id", "project") if isinstance(fields.get(name), str)}
    fields |= {name: str(fields[name]).strip().lower() for name in ("type", "status") if name in fields}
    fields |= {name: _time(fields[name]) for name in ("created", "updated") if name in fields}
    fields["about"] = [split_target(item) if isinstance(item, str) else item for item in fields.get("about", ())]
    if "created" in fields:
        fields.setdefault("updated", fields["created"])
    try:
        return msgspec.convert({"body": ""} | fields, Card, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BackstoryError("bad_card", "{invalid}.", invalid=error) from None


def _text(field: object) -> object:
    return str(field) if type(field) in (int, float) else field


def _time(field: object) -> datetime:
    return moment(parse_bound(str(field)))
