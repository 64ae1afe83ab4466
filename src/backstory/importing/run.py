"""Telling what a path holds and importing it, and finding what there is to import on this machine."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from backstory.agents.base.agent import Machine
from backstory.agents.base.formats.entire import checkpoint_tips, sessions_since
from backstory.agents.base.memory_files import INDEX, memory_folder
from backstory.agents.base.values import decode
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import is_within, relative, tidy_path
from backstory.core.projects import Project, identify
from backstory.core.text import plural
from backstory.core.translation import tr, tr_later
from backstory.history.checkpoints.following import checkout_of, is_followed
from backstory.history.store import reader
from backstory.importing.cards import (
    OthersCards,
    cards_in_memory_files,
    cards_in_store,
    count_new,
    import_others_cards,
    import_vault,
)
from backstory.importing.export_files import export_files, is_export_file, is_zip
from backstory.importing.memories import agents_memory_files
from backstory.importing.report import ImportJob, ImportReport
from backstory.importing.sessions import import_export, import_repository, known_services
from backstory.importing.stores import TOOLS, installed_stores, store_in

_OPENING_BYTES = 1 << 20
_FOLDERS_SAMPLED = 2000
_BEFORE_JSON = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"  # byte-order marks and space, in UTF-8 or UTF-16
_VAULT_MARKS = (".obsidian", ".backstory")


class Importable(Struct, frozen=True):
    """Something on this machine that `import` has not taken yet."""

    label: str
    path: str
    count: int
    noun: str  # "card" or "session"

    def describe(self) -> str:
        path = tidy_path(self.path)
        typed = f'"{self.path}"' if " " in path else path
        return f"{self.label}: `backstory import {typed}` would bring in {plural(self.count, self.noun)}."


def import_path(job: ImportJob) -> ImportReport:
    """Import whatever is at the job's path."""
    if not (job.path.is_file() or job.path.is_dir()):
        raise BackstoryError("not_found", "There is no file or folder at {path}.", path=job.path)
    if memories := _memories_at(job.home, job.path, job.project):
        return import_others_cards(job, memories)
    return _import_file(job) if job.path.is_file() else _import_folder(job)


def _import_file(job: ImportJob) -> ImportReport:
    path = job.path
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
    if not opening.strip():
        raise BackstoryError("bad_import", "{path} is empty.", path=path)
    if opening.startswith(b"SQLite format 3"):
        return import_others_cards(job, cards_in_store(path))
    if path.suffix.lower() == ".md" or _is_card(opening):
        return import_vault(job)
    is_list = opening.lstrip(_BEFORE_JSON).startswith(b"[")
    if is_list or is_zip(path) or is_export_file(path):
        return import_export(job, [path])
    raise _unknown(path)


def _import_folder(job: ImportJob) -> ImportReport:
    path = job.path
    repository = identify(path)
    is_repository = repository.tree == str(path)
    if is_repository and checkpoint_tips(repository.tree):
        return import_repository(job, repository)
    if any((path / mark).is_dir() for mark in _VAULT_MARKS):
        return import_vault(job)
    if store := store_in(path):
        return import_others_cards(job, cards_in_store(store))
    if files := export_files(path):
        return import_export(job, files)
    if is_repository:  # its README and docs are no cards
        raise BackstoryError(
            "unknown_import",
            "The repository in {path} has no Entire checkpoints.",
            "Fetch them if its remote has any. `backstory cards import` takes its notes as cards.",
            path=path,
        )
    if (path / INDEX).is_file():  # memories that are not in an agent's own place, such as those of another machine
        return import_others_cards(job, cards_in_memory_files("Memories", path, memory_folder(path)))
    if _is_mostly_notes(path):
        return import_vault(job)
    if repository.tree and checkpoint_tips(repository.tree):
        return import_repository(job, repository)
    raise _unknown(path)


def find_importable(home: Home) -> list[Importable]:
    """Other tools' stores, agents' memories and the current repository's checkpoints, as far as they are new."""
    others = []
    for store in installed_stores(Machine.here()):
        with suppress(BackstoryError, OSError):  # importing it says what is wrong
            others.append(cards_in_store(store))
    for agent, root, files in agents_memory_files(home):
        others.append(cards_in_memory_files(tr("{agent} memories", agent=agent.label), Path(root), files))
    found = [Importable(cards.label, str(cards.path), count_new(home, cards), "card") for cards in others]
    with suppress(BackstoryError, OSError):
        here = checkout_of(identify(os.getcwd()))
        if here and not is_followed(reader(home), here) and (tips := checkpoint_tips(here)):
            sessions = sessions_since(here, tips, known=())
            found.append(Importable("Entire checkpoints", here, len(sessions), "session"))
    return [importable for importable in found if importable.count]


def _memories_at(home: Home, path: Path, project: Project | None) -> OthersCards | None:
    """The memories at or below a path in an agent's own folder."""
    for agent, root, files in agents_memory_files(home):
        below_root = relative(str(path), os.path.realpath(root))
        if below_root is None:
            continue
        chosen = [file for file in files if is_within(str(file.path), os.path.join(root, below_root))]
        if chosen or not below_root:  # the rest of that folder is no vault, however many notes it has
            return cards_in_memory_files(tr("{agent} memories", agent=agent.label), path, chosen, project)
    return None


def _is_card(opening: bytes) -> bool:
    """Whether the first line is a card. An agent's log is JSON Lines too, and its lines may have a `content`."""
    try:
        fields = decode(opening.removeprefix(b"\xef\xbb\xbf").lstrip().splitlines()[0])
    except (ValueError, IndexError, RecursionError):
        return False
    keys = {key.strip().lower() for key in fields} if isinstance(fields, dict) else set()
    return bool(keys & {"title", "body", "content"}) and not keys & {"role", "timestamp", "mapping"}


def _is_mostly_notes(folder: Path) -> bool:
    names = []
    for _, folders, files in islice(os.walk(folder), _FOLDERS_SAMPLED):
        folders[:] = [name for name in folders if not name.startswith(".")]
        names += [name.lower() for name in files if not name.startswith(".")]
    notes = sum(name.endswith(".md") for name in names)
    return notes > 0 and notes >= len(names) / 2


def _unknown(path: Path) -> BackstoryError:
    tools = ", ".join(tool.label for tool in TOOLS)
    remedy = tr_later(
        "Give a data export of {services}; the store of one of {tools}; an agent's memory files; a "
        "repository with Entire checkpoints; or a vault or JSON Lines of cards.",
        services=known_services(),
        tools=tools,
    )
    return BackstoryError("unknown_import", "{path} is nothing that can be imported.", remedy, path=path)
