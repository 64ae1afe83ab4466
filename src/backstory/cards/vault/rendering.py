"""Writing a card as a new note, or into the note that it already has."""

import re
import unicodedata
from collections.abc import Callable
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import msgspec

from backstory.cards.model import Card, Tie
from backstory.cards.vault import front_matter
from backstory.cards.vault.front_matter import LINE_END
from backstory.cards.vault.notes import PREFIX, PRIVATE_FIELDS, Note, heading_of
from backstory.cards.vault.origins import differing_fields
from backstory.core.errors import BackstoryError

Link = Callable[[str], str]  # from a card's id to its note's name

_NAME_BYTES = 120
_ALWAYS_WRITTEN = ("id", "title", "tags", "importance", "project", "created", "updated")
_BLANK = msgspec.to_builtins(Card(body=""))
_HOLDS_SECRET = "Its card's text has changed where the note holds a secret, which the card does not keep."


def new_path(card: Card) -> Path:
    """A new note's path in the vault. The id makes the name unique, which Obsidian's short links need."""
    return Path(_file_name(card.project_name), f"{_file_name(card.title)} ({card.id}).md")


def new_note(card: Card, link: Link) -> str:
    fields = {name: value for name, value in _fields(card, link).items() if _is_written(name, value)}
    return f"---\n{front_matter.dump(fields)}---\n\n{card.body}\n"


def updated_note(note: Note, card: Card, link: Link) -> str:
    """The note's text, changed only where the card says something else. `note.card` must be as it would be stored."""
    opening, front, closing, body = front_matter.split(note.text)
    first_line_end = re.search(LINE_END, note.text)
    newline = first_line_end[0] if first_line_end else "\n"
    if card.body != note.card.body:
        body = _changed_body(body, note.card.body, card.body, newline)
    changes = _changes(note, card, link)
    if changes:
        front = front_matter.changed(front, changes, newline)
    if not closing:
        opening, closing = f"{opening}---{newline}", f"---{newline}"
    elif body and not re.search(LINE_END, closing):
        closing += newline
    return opening + front + closing + body


def _fields(card: Card, link: Link) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(card))
    del fields["body"], fields["unwatched"]
    return fields | {
        "project": card.project or "global",
        "about": [_tie(tie) for tie in card.about],
        "successor": f"[[{link(card.successor)}]]" if card.successor else "",
        "sources": [f"[[{link(source)}]]" for source in card.sources],
    }


def _is_written(name: str, value: Any) -> bool:
    return name in _ALWAYS_WRITTEN or value not in (_BLANK[name], [])


def _changes(note: Note, card: Card, link: Link) -> dict[str, Any]:
    """The properties to set, or with None to remove."""
    fields = _fields(card, link)
    if note.is_exported:
        due = {name for name in fields if getattr(note.card, name) != getattr(card, name)}
    else:
        due = _due_in_own_note(note, card)
    if "project" in due and card.project:
        due |= {"project_name", "project_root"}
    changes = {}
    for name, value in fields.items():
        if name in due:
            key = _key(note, name)
            changes[key] = value if key.lower().startswith(PREFIX) or _is_written(name, value) else None
    return changes


def _due_in_own_note(note: Note, card: Card) -> set[str]:
    """The fields that a person's note needs: those that differ, and what finds its card after a rename."""
    due = differing_fields(note.card, card)
    if "id" not in note.keys or note.card.id.lower() != card.id.lower():
        due.add("id")
    if not note.is_stamped or note.card.version != card.version:
        due.add("version")
    if "title" not in note.keys and heading_of(card.body) != card.title:
        due.add("title")
    if "project" not in note.keys and card.project:
        due.add("project")
    return due


def _key(note: Note, name: str) -> str:
    """The property that a field is written to. A person's own id, like any name that they use otherwise, stays."""
    if name == "id" and name in note.keys:
        return PREFIX + name
    is_taken = name in note.foreign or (name in PRIVATE_FIELDS and not note.is_exported)
    return note.keys.get(name, PREFIX + name if is_taken else name)


def _changed_body(written: str, stored: str, wanted: str, newline: str) -> str:
    """A note's body with the lines replaced in which `wanted` differs from `stored`, which is its masked form."""
    start = len(written) - len(written.lstrip("\r\n"))
    end = max(start, len(written.rstrip()))
    lines = re.findall(rf"[^\r\n]*{LINE_END}", written[start:end] + newline)
    texts, masked, new = [line.rstrip("\r\n") for line in lines], stored.split("\n"), wanted.split("\n")
    if len(lines) != len(masked):  # a secret of several lines
        raise BackstoryError("note_has_secret", _HOLDS_SECRET, "Make the same change in the note.")
    merged = []
    for action, first, last, new_first, new_last in SequenceMatcher(None, masked, new).get_opcodes():
        if action == "equal":
            merged += lines[first:last]
        elif texts[first:last] != masked[first:last]:
            raise BackstoryError("note_has_secret", _HOLDS_SECRET, "Make the same change in the note.")
        else:
            merged += [line + newline for line in new[new_first:new_last]]
    return written[:start] + "".join(merged).rstrip("\r\n") + written[end:]


def _tie(tie: Tie) -> object:
    is_plain = not (tie.fingerprint or tie.change or ":" in tie.path or tie.symbol.startswith(":"))
    return str(tie) if is_plain else msgspec.to_builtins(tie)


def _file_name(text: str) -> str:
    """A file name that is safe on every platform, and inside an Obsidian link."""
    name = " ".join(re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*#^\[\]]', " ", unicodedata.normalize("NFC", text)).split())
    name = name.encode()[:_NAME_BYTES].decode(errors="ignore").strip(". ")
    return f"_{name}" if re.fullmatch(r"(?i)|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name) else name
