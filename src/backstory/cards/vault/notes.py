"""A card as an Obsidian note: YAML front matter, then the body just as it is."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import yaml

from backstory.cards.model import Card, Tie
from backstory.cards.vault.fields import to_card
from backstory.core.errors import BackstoryError

# Obsidian hides folders that start with a dot. This one holds what a note has no place for.
VERSIONS_FILE = Path(".backstory", "versions.jsonl")

_MAX_NOTE_BYTES, _MAX_FRONT_MATTER_CHARS, _MAX_NESTING = 1 << 20, 200_000, 20
_MAX_ALIASES = 10
_NAME_BYTES = 120
_FRONT_MATTER = r"(?s)\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
_ALWAYS_WRITTEN = ("id", "title", "tags", "importance", "project", "created", "updated")
_BLANK = msgspec.to_builtins(Card(body=""))
# With libyaml these are ten times as fast. The base loader leaves `no` and `0123` as the text that they are.
_TextLoader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_Loader, _Dumper = getattr(yaml, "CSafeLoader", yaml.SafeLoader), getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def note_paths(vault: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    found = []
    for folder, folders, files in os.walk(vault, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(folder, name) for name in files if name.lower().endswith(".md") and not name.startswith(".")]
    return sorted(found)


def new_path(card: Card) -> Path:
    """A new note's path in the vault. The id makes the name unique, which Obsidian's short links need."""
    return Path(_file_name(card.project_name), f"{_file_name(card.title)} ({card.id}).md")


def render(card: Card, link: Callable[[str], str], earlier_text: str = "") -> str:
    """A card's note, with any properties that people added to its earlier text. `link` names the note for an id."""
    fields = msgspec.to_builtins(card) | {"about": [_tie(tie) for tie in card.about]}
    fields = {key: field for key, field in fields.items() if key in _ALWAYS_WRITTEN or field not in (_BLANK[key], [])}
    fields.pop("body", None)
    fields.pop("unwatched", None)
    fields["project"] = card.project or "global"
    if card.successor:
        fields["successor"] = f"[[{link(card.successor)}]]"
    if card.sources:
        fields["sources"] = [f"[[{link(source)}]]" for source in card.sources]
    theirs = _split(earlier_text, _Loader)[0]
    fields |= {key: field for key, field in theirs.items() if str(key).lower() not in _BLANK}
    front = yaml.dump(fields, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10_000)
    return f"---\n{front}---\n\n{card.body}\n"


def read_text(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > _MAX_NOTE_BYTES:
        raise BackstoryError("bad_card", "It is not a file of at most 1 MB.")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise BackstoryError("bad_card", "It is not UTF-8.", "Save it as UTF-8.") from None


def read_note(path: Path, vault: Path) -> Card:
    """Read a note as a card. Its `successor` and `sources` are still the names of notes: see `with_ids`."""
    fields, body = _split(read_text(path), _TextLoader)
    if not fields and not body.strip():
        raise BackstoryError("bad_card", "It is empty.")
    card = to_card({str(key).lower(): field for key, field in fields.items()} | {"body": body})
    heading = re.match(r"\s*# +(.+)", body)
    place = unicodedata.normalize("NFC", f"{vault.resolve().name}/{path.relative_to(vault).as_posix()}")
    return msgspec.structs.replace(
        card,
        id=card.id or hashlib.sha256(place.encode(errors="replace")).hexdigest()[:12],
        title=card.title or (heading[1] if heading else path.stem),
    )


def with_ids(card: Card, ids_by_name: Mapping[str, str]) -> Card:
    def target(link: str) -> str:
        name = re.split(r"[|#]", link.strip("[] "))[0].rpartition("/")[2].removesuffix(".md")
        return ids_by_name.get(name) or re.sub(r".*\((.+)\)$", r"\1", name)

    return msgspec.structs.replace(card, successor=target(card.successor), sources=tuple(map(target, card.sources)))


def _split(text: str, loader: Any) -> tuple[dict[Any, Any], str]:
    if not (found := re.match(_FRONT_MATTER, text)):
        if re.match(r"\s*---\s*\n\w+:", text):
            raise BackstoryError("bad_card", "Its front matter has no closing `---` line.")
        return {}, text
    front = found[1] or ""
    try:
        if len(front) > _MAX_FRONT_MATTER_CHARS or ((len(front) > 1000 or "*" in front) and _is_too_deep(front)):
            raise BackstoryError("bad_card", "Its front matter is too large or too deeply nested.")
        fields = yaml.load(front, loader) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BackstoryError(
            "bad_card", f"Its front matter is not valid YAML: {' '.join(str(error).split())}."
        ) from None
    if not isinstance(fields, dict):
        raise BackstoryError("bad_card", "Its front matter is not a list of `key: value` lines.")
    return fields, text[found.end() :]


def _is_too_deep(front: str) -> bool:
    """Whether it nests enough to overflow libyaml's stack, or has enough aliases to multiply a value."""
    depth = aliases = 0
    for event in yaml.parse(front, _TextLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > _MAX_NESTING or aliases > _MAX_ALIASES:
            return True
    return False


def _tie(tie: Tie) -> object:
    is_plain = not (tie.fingerprint or tie.change or ":" in tie.path or tie.symbol.startswith(":"))
    return str(tie) if is_plain else msgspec.to_builtins(tie)


def _file_name(text: str) -> str:
    """A file name that is safe on every platform, and inside an Obsidian link."""
    name = " ".join(re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*#^\[\]]', " ", unicodedata.normalize("NFC", text)).split())
    name = name.encode()[:_NAME_BYTES].decode(errors="ignore").strip(". ")
    return f"_{name}" if re.fullmatch(r"(?i)|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name) else name
