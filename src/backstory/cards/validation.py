"""Making a card fit to store: secrets masked in every field, text tidied, limits enforced."""

import os
import re
from collections.abc import Iterable
from typing import NoReturn

from msgspec.structs import replace

from backstory.cards.model import GLOBAL, TYPES, Card, Evidence, Tie
from backstory.cards.titles import title_from
from backstory.core.errors import BackstoryError
from backstory.core.paths import base_name
from backstory.core.redaction import redact
from backstory.core.text import one_line, well_formed
from backstory.core.translation import Translatable, tr_later

MAX_BODY_CHARS, MAX_TITLE_CHARS, MAX_LABEL_CHARS, MAX_PATH_CHARS, MAX_LIST_ITEMS = 50_000, 300, 200, 1000, 100


def checked(card: Card) -> Card:
    """The card as it is to be stored, or a `bad_card` error. Every way of saving one goes through here."""
    body = _text("body", card.body.replace("\r\n", "\n").replace("\r", "\n"), MAX_BODY_CHARS).strip("\n").rstrip()
    title = _line("title", card.title, MAX_TITLE_CHARS) or redact(title_from(body))
    if not title:
        _refuse(tr_later("A card needs a title or a body."))
    if card.type not in TYPES:
        _refuse(tr_later("A card's type is one of: {choices}.", choices=", ".join(TYPES)))
    if not 0 <= card.importance <= 5:
        _refuse(tr_later("Importance goes from 0 to 5, not {importance}.", importance=card.importance))
    if not all(0 <= count < 1 << 31 for count in (card.version, card.reads)):
        _refuse(tr_later("A card's version and reads are counts."))
    if not all(1970 <= time.year < 3000 for time in (card.created, card.updated)):
        _refuse(tr_later("A card's times must lie between 1970 and 3000."))
    card = replace(card, tags=tidy_tags(_line("tag", tag, MAX_PATH_CHARS) for tag in card.tags))
    for name in ("tags", "about", "evidence", "sources"):
        if len(getattr(card, name)) > MAX_LIST_ITEMS:
            _refuse(
                tr_later(
                    "A card takes at most {max_list_items} entries in `{name}`.",
                    max_list_items=MAX_LIST_ITEMS,
                    name=name,
                )
            )
    about = {(tie.path, tie.symbol): tie for tie in map(_tie, card.about) if tie.path}
    return replace(
        card,
        id=_id(card.id or os.urandom(6).hex()),
        title=title,
        body=body,
        category=_line("category", card.category),
        project=_text("project", card.project, MAX_PATH_CHARS),
        project_name=_line("project", _project_name(card), MAX_PATH_CHARS),
        project_root=_text("project", card.project_root, MAX_PATH_CHARS),
        about=tuple(about[key] for key in sorted(about)),
        session=_line("session", card.session),
        evidence=tuple(map(_evidence, card.evidence)),
        successor=_id(card.successor) if card.successor else "",
        sources=tuple(map(_id, card.sources)),
        stale=any(tie.change for tie in about.values()),
        unwatched="",
    )


def tidy_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Split and deduplicate tags: `#a, b` is two, and those that differ only in letter case are one."""
    distinct: dict[str, str] = {}
    for written in re.split("[,，、]| (?=#)", ",".join(tags)):
        tag = written.strip().lstrip("#")
        if tag:
            distinct.setdefault(tag.casefold(), tag)
    return tuple(distinct.values())


def _project_name(card: Card) -> str:
    if card.project == GLOBAL:
        return "global"
    return card.project_name if card.project_name not in ("", "global") else base_name(card.project)


def _tie(tie: Tie) -> Tie:
    path, symbol = _text("path", tie.path, MAX_PATH_CHARS), _line("symbol", tie.symbol, MAX_PATH_CHARS)
    return Tie(path, symbol, _line("fingerprint", tie.fingerprint, MAX_PATH_CHARS), tie.change)


def _evidence(evidence: Evidence) -> Evidence:
    quote = _text("quote", evidence.quote, MAX_PATH_CHARS)
    return Evidence(_line("session", evidence.session), evidence.message, quote)


def _id(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,79}", text) or redact(text) != text:
        shown = one_line(redact(text), 60)
        _refuse(
            tr_later(
                "{shown!r} cannot be a card's id, which takes up to 80 letters, digits, dots and dashes.", shown=shown
            )
        )
    return text


def _line(name: str, text: str, limit: int = MAX_LABEL_CHARS) -> str:
    return _text(name, " ".join(text.split()), limit)


def _text(name: str, text: str, limit: int) -> str:
    if len(text) <= limit:
        text = redact(well_formed(text.replace("\0", "")))
    if len(text) > limit:
        _refuse(tr_later("The {name} has {n} characters; the limit is {limit:,}.", name=name, n=len(text), limit=limit))
    return text


def _refuse(message: Translatable) -> NoReturn:
    raise BackstoryError("bad_card", message)
