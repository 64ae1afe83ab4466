"""Planning a project move in one folder of an agent.

An agent's `move.py` (`abilities.Mover`) reads the agent's files and asks the site for steps.
Only whole values that are paths are replaced, never text in a conversation.
"""

import json
import os
import re
import stat
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from backstory.agents.base.agent import Machine, children
from backstory.agents.base.moving.steps import (
    Cell,
    Cells,
    Content,
    Edit,
    NewFolder,
    Relink,
    Rename,
    Splice,
    Step,
    is_same,
    mapped,
)
from backstory.agents.base.sqlite import columns, read_only
from backstory.agents.base.values import decode
from backstory.core.database import rows
from backstory.core.paths import Moved
from backstory.core.translation import tr

Follow = Callable[[str], str]

JSON_STRING = rb'"(?>(?:[^"\\\n]++|\\.)*)"'


class Site:
    """One root of one agent, and the steps that have been planned for it."""

    def __init__(
        self,
        root: str,
        machine: Machine,
        moved: Moved,
        folders: Iterable[str],
        logs: Sequence[str],
        locate: Callable[[str, str], str],
    ) -> None:
        self.root, self.machine, self.moved = root, machine, moved
        # The working directories that are known to move, in each spelling that an agent may have seen.
        self.folders = sorted({spelling for folder in (moved.old, *folders) for spelling in spellings(folder)})
        self.logs = logs  # below this root, of the indexed sessions that move
        self.locate = locate  # from a session's id and the folder in its log, the folder after all earlier moves
        self.edits: list[Step] = []  # these run first, so they name files as they are now
        self.renames: list[Step] = []
        self.sessions: set[str] = set()
        self.notes: list[str] = []
        self.left_alone = False
        self._made: set[str] = set()

    def path(self, *names: str) -> str:
        return os.path.join(self.root, *names)

    def give_up(self, reason: str) -> None:
        """Drop every step for this root, since half a move could hide more sessions than none."""
        self.edits, self.renames, self.sessions = [], [], set()
        self.notes, self.left_alone = [reason], True

    def splice(self, path: str, find: Callable[[Content], Iterable[Edit]]) -> None:
        """Plan the edits that `find` picks in a file's bytes."""
        real = os.path.realpath(path)
        moved = self.follow(real)  # a link may lead into the project, which has moved by the time that this runs
        with mapped(real if os.path.exists(real) else moved) as content:
            if edits := [edit for edit in find(content) if edit[1] != edit[2]]:
                self.edits.append(Splice(moved, edits))

    def retarget(self, path: str, fields: str, *, first_line: bool = False, follow: Follow | None = None) -> None:
        """Change the paths in these fields (names between spaces) of a JSON or JSON Lines file."""
        pattern = re.compile(rb'"(?:%s)"\s*:\s*(%s)' % (fields.replace(" ", "|").encode(), JSON_STRING))

        def find(content: Content) -> Iterator[Edit]:
            end = content.find(b"\n") if first_line else -1
            return string_edits(pattern.finditer(content, 0, len(content) if end < 0 else end), follow or self.follow)

        self.splice(path, find)

    def rekey(self, path: str, pattern: bytes = rb"(%s)(?=\s*:)" % JSON_STRING, follow: Follow | None = None) -> None:
        """Change the keys of a registry that are paths. An entry that the new path already has is kept."""

        def find(content: Content) -> Iterator[Edit]:
            # Every other string is matched too, so that nothing inside one is taken for a key.
            keys = [key for key in re.finditer(pattern + rb"|" + JSON_STRING, content) if key[1]]
            present = {decoded(key[1]) for key in keys}
            for edit in string_edits(keys, follow or self.follow):
                if (new := decoded(edit[2])) in present:
                    self.notes.append(
                        tr("{path} already has an entry for {new}, which stays as it is.", path=path, new=new)
                    )
                else:
                    present.add(new)
                    yield edit

        self.splice(path, find)

    def update(self, database: str, *places: tuple[str, str, str]) -> list[Cell]:
        """Change the paths in a database, at each place (table, key column, column) that it has."""
        if not os.path.isfile(database):
            return []
        with read_only(database) as db:
            cells = [
                Cell(table, column, key_column, key, old, self.follow(old))
                for table, key_column, column in places
                if {key_column, column} <= set(columns(db, table))
                for key, old in rows(db, f"SELECT {key_column}, {column} FROM {table}")
                if isinstance(old, str) and self.follow(old) != old
            ]
        if cells:
            self.edits.append(Cells(database, cells))
        return cells

    def follow(self, path: str) -> str:
        """Where a path is after the move."""
        return self.moved.follow(path)

    def is_taken(self, path: str) -> bool:
        return path in self._made or os.path.lexists(path)

    def rename(self, source: str, target: str) -> None:
        """Rename a file or folder. Two folders are merged, and nothing is ever replaced."""
        if source == target or not os.path.lexists(source):
            return
        if not self.is_taken(target) or (os.path.lexists(target) and is_same(source, target)):
            self._make_folder(os.path.dirname(target), os.path.dirname(source))
            self.renames.append(Rename(source, target, os.lstat(source).st_ino))
            self._made.add(target)
            self._made.update(os.path.join(target, child.name) for child in children(source))
        elif os.path.isdir(source) and not os.path.isfile(target):
            for child in children(source):
                self.rename(child.path, os.path.join(target, child.name))
        else:
            self.notes.append(tr("{source} stays, since {target} exists.", source=source, target=target))

    def rename_for_each_folder(self, parent: str, name: Callable[[str], str]) -> None:
        """Rename what `parent` holds for each folder that moves. A name must stand for one folder, as a hash does."""
        for folder in self.folders:
            self.rename(os.path.join(parent, name(folder)), os.path.join(parent, name(self.follow(folder))))
        self.mend_links(parent)

    def mend_links(self, parent: str) -> None:
        """Keep the links in `parent` whole: one may lead into the project, or to a folder that is being renamed."""
        renamed = [_resolved(step) for step in self.renames if isinstance(step, Rename)]
        real_parent = os.path.realpath(parent)
        for link in (child.path for child in children(parent) if child.is_symlink()):
            written = os.readlink(link)
            target = _in_real_folder(os.path.normpath(os.path.join(real_parent, written)))
            move = next((move for move in (*renamed, self.moved) if move.holds(target)), None)
            if move:
                new = move.follow(target)
                rewritten = new if os.path.isabs(written) else os.path.relpath(new, real_parent)
                self.edits.insert(0, Relink(link, written, rewritten))

    def add_folders(self, folders: Iterable[str]) -> None:
        """Take in the folders of the agent's own registry, which may know more than our index."""
        self.folders = sorted({*self.folders, *filter(self.moved.holds, folders)})

    def _make_folder(self, path: str, like: str) -> None:
        if not self.is_taken(path):
            self._make_folder(os.path.dirname(path), os.path.dirname(like))
            self.renames.append(NewFolder(path, stat.S_IMODE(os.stat(like).st_mode)))
            self._made.add(path)


def _resolved(step: Rename) -> Moved:
    return Moved(_in_real_folder(step.path), _in_real_folder(step.target))


def _in_real_folder(path: str) -> str:
    """The path with the links above it resolved. It may be a link itself."""
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def spellings(path: str) -> set[str]:
    return {path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)}


def decoded(string: bytes) -> str:
    """The text of a JSON or TOML string. Empty if it is damaged, and so is no path."""
    with suppress(ValueError):
        return string[1:-1].decode() if string.startswith(b"'") else str(json.loads(string))
    return ""


def string_edits(strings: Iterable[re.Match[bytes]], follow: Follow) -> Iterator[Edit]:
    """The edits that move the path in each match's first group. A string that was escaped to ASCII stays so."""
    known: dict[bytes, bytes] = {}
    for found in strings:
        if (old := found[1]) not in known:
            path = decoded(old)
            new = follow(path)
            escaped = old.isascii() and not path.isascii()
            known[old] = old if new == path else json.dumps(new, ensure_ascii=escaped).encode(errors="backslashreplace")
        if known[old] != old:
            yield found.start(1), old, known[old]


def also_following(site: Site, renamed: Mapping[str, str]) -> Follow:
    """A `follow` for files that name the agent's own renamed folders as well as the project's."""
    moves = [Moved(*pair) for pair in renamed.items()]
    return lambda path: next((move.follow(path) for move in moves if move.holds(path)), site.follow(path))


def registry(path: str) -> dict[str, Any]:
    """An agent's list of projects."""
    with mapped(path) as content:
        try:
            return dict(decode(content[:].strip() or b"{}"))
        except (ValueError, TypeError) as error:
            raise ValueError(f"{os.path.basename(path)}: {error}") from None
