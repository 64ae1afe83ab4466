"""Reading Obsidian notes as cards: YAML front matter, then the body just as it is.

People's notes have properties of their own, some with the name of a card's field. A property counts as that field
only if its value fits. Where the name is taken, an export writes the field with `PREFIX` before it.
"""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from backstory.cards.model import Card
from backstory.cards.titles import is_label
from backstory.cards.validation import checked
from backstory.cards.vault import front_matter
from backstory.cards.vault.fields import OTHER_NAMES, to_card
from backstory.core.errors import BackstoryError
from backstory.core.progress import Progress
from backstory.core.translation import tr

# Obsidian hides folders that start with a dot. This one holds what a note has no place for.
VERSIONS_FILE = Path(".backstory", "versions.jsonl")
PREFIX = "backstory_"
# In a note that a person wrote, these names mean something else, such as a product's version or a list of books.
PRIVATE_FIELDS = frozenset({"version", "reads", "sources", "evidence", "project_name", "project_root"})

_FIELDS = frozenset(Card.__struct_fields__) - {"body", "unwatched"}
_SIGNATURE = frozenset({"id", "project", "importance", "created", "updated"})  # every note that export makes has these
_MAX_NOTE_BYTES = 1 << 20
_PATH = re.compile(r"(?!.*://)(?:[\w-]+|[^\[\]]*[./\\][^\[\]]*[^.\s])", re.ASCII)
_CARD_LINK = re.compile(r"|\[\[.*\(\w[\w.-]*\)\]\]|[0-9a-f]{12}")


class Note(Struct, frozen=True):
    path: Path
    text: str  # as it is on disk, with its line ends and any byte-order mark
    card: Card
    keys: dict[str, str]  # for each field that it gives, the property as written
    foreign: frozenset[str]  # the fields whose name it uses for something else
    is_exported: bool  # an export made it; otherwise a person did

    @property
    def is_stamped(self) -> bool:
        """Whether an export has written its card's id and version in it."""
        return self.is_exported or "version" in self.keys


def note_paths(vault: Path) -> list[Path]:
    """The notes of a vault, each before its copies (`Queue.md`, `Queue 1.md`)."""

    def fail(error: OSError) -> None:
        raise error

    found = []
    for folder, folders, files in os.walk(vault, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(folder, name) for name in files if name.lower().endswith(".md") and not name.startswith(".")]
    return sorted(found, key=lambda path: (path.parent, path.stem))


def read_notes(
    vault: Path, paths: list[Path], progress: Progress
) -> Iterator[tuple[str, Note | BackstoryError | OSError]]:
    """Read notes, each with its place in the vault. Those with links come last, when their targets' ids are known."""
    ids: dict[str, str] = {}
    linking: list[tuple[str, Note]] = []
    for done, path in enumerate(paths):
        progress(tr("Reading notes"), done, len(paths))
        where = path.relative_to(vault).as_posix()
        try:
            note = read_note(path, vault)
        except (BackstoryError, OSError) as error:
            yield where, error
            continue
        ids[path.stem] = note.card.id
        if note.card.successor or note.card.sources:
            linking.append((where, note))
        else:
            yield where, note
    yield from ((where, replace(note, card=_with_ids(note.card, ids))) for where, note in linking)


def read_text(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > _MAX_NOTE_BYTES:
        raise BackstoryError("bad_card", "It is not a file of at most 1 MB.")
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise BackstoryError("bad_card", "It is not UTF-8.", "Save it as UTF-8.") from None


def read_note(path: Path, vault: Path) -> Note:
    """Read a note. Its card's `successor` and `sources` are still the names of notes."""
    text = read_text(path)
    parts = front_matter.split(text)
    properties = front_matter.read(parts.front)
    if not properties and not parts.body.strip():
        raise BackstoryError("bad_card", "It is empty.")
    names = {key.strip().lower(): key for key in properties}
    prefixed = {field: names[PREFIX + field] for field in _FIELDS if PREFIX + field in names}
    plain = {field: names[name] for name, field in OTHER_NAMES.items() if name in names and field in _FIELDS}
    plain |= {field: names[field] for field in _FIELDS if field in names}
    fitting = plain
    if not _fits({field: properties[key] for field, key in plain.items()}):
        fitting = {field: key for field, key in plain.items() if _fits({field: properties[key]})}
    is_exported = fitting.keys() >= _SIGNATURE and "version" not in prefixed
    if not is_exported:
        fitting = {field: key for field, key in fitting.items() if _is_meant_for_us(field, properties[key])}
    keys = fitting | prefixed
    card = to_card({field: properties[key] for field, key in keys.items()} | {"body": parts.body})
    place = f"{vault.resolve().name}/{path.relative_to(vault).as_posix()}"
    card = replace(card, id=card.id or id_for(place), title=card.title or heading_of(parts.body) or path.stem)
    foreign = frozenset(plain.keys() - fitting.keys())
    return Note(path, text, card, keys, foreign, is_exported)


def heading_of(body: str) -> str:
    """The heading that a note opens with, unless it is a template's."""
    heading = re.match(r"\s*# +([^\r\n]+)", body)
    return heading[1].strip() if heading and not is_label(heading[1]) else ""


def id_for(place: str) -> str:
    return hashlib.sha256(unicodedata.normalize("NFC", place).encode(errors="replace")).hexdigest()[:12]


def _fits(properties: dict[str, Any]) -> bool:
    """Whether each value is one that the field of its name could have."""
    try:
        card = to_card({"body": "text"} | properties)
        checked(replace(card, successor="", sources=()))  # these two are still links
    except BackstoryError:
        return False
    return not card.project.startswith("[[")


def _is_meant_for_us(field: str, value: Any) -> bool:
    """Whether a property that fits, in a note that a person wrote, has the field's meaning too."""
    if field == "about":
        return all(_PATH.fullmatch(tie.path) for tie in to_card({field: value}).about)
    if field == "successor":
        return bool(_CARD_LINK.fullmatch(to_card({field: value}).successor))
    return field not in PRIVATE_FIELDS


def _with_ids(card: Card, ids_by_name: Mapping[str, str]) -> Card:
    def target(link: str) -> str:
        name = re.split(r"[|#]", link.strip("[] "))[0].rpartition("/")[2].removesuffix(".md")
        return ids_by_name.get(name) or re.sub(r".*\((.+)\)$", r"\1", name)

    return replace(card, successor=target(card.successor), sources=tuple(map(target, card.sources)))
