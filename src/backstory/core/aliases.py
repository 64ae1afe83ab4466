"""Project aliases: after a move made by hand, the old place's sessions and cards belong to the new one too."""

import os
from collections.abc import Iterable
from contextlib import closing

from msgspec import Struct

from backstory.core.database import Database, rows, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.paths import Moved, canonical
from backstory.core.projects import Project, resolve
from backstory.core.syncing import RowKind


class Alias(Struct, frozen=True):
    """Two project keys. It works both ways."""

    old: str
    new: str


ALIASES = RowKind(
    "project_alias",
    Alias,
    key=("old", "new"),
    select="SELECT old, new FROM project_alias",
    upsert="REPLACE INTO project_alias (old, new) VALUES (:old, :new)",
    delete="DELETE FROM project_alias WHERE old = :old AND new = :new",
)


class Aliases(Struct):
    aliases: list[Alias]  # all that there are now
    changed: int = 0

    def describe(self) -> str:
        return "\n".join(f"{alias.old} = {alias.new}" for alias in self.aliases) or "No aliases."


def list_aliases(home: Home) -> Aliases:
    with closing(open_memory(home)) as memory:
        return Aliases(_all(memory))


def add_alias(home: Home, old: str, new: str, known: Iterable[Project] = ()) -> Aliases:
    """Join two projects. Each is a path, or the name or key of a `known` one. One path need not exist."""
    known = list(known)
    old_project, new_project = _project(old, known), _project(new, known)
    if old_project.keys == new_project.keys:
        raise BackstoryError("self_alias", "{old!r} and {new!r} are the same project already.", old=old, new=new)
    if not (_exists(old_project, known) or _exists(new_project, known)):
        raise BackstoryError(
            "unknown_project",
            "Neither {old} nor {new} is a folder here, or has any sessions or cards.",
            "Check their spelling.",
            old=old.strip(),
            new=new.strip(),
        )
    # Clones of one remote share a key, but what was saved before the remote existed is kept under the root.
    old_key = canonical(old_project.root) if old_project.key == new_project.key else old_project.key
    with closing(open_memory(home)) as memory, transaction(memory):
        changed = join_keys(memory, old_key, new_project.key)
        return Aliases(_all(memory), changed)


def remove_alias(home: Home, old: str, new: str, known: Iterable[Project] = ()) -> Aliases:
    """Separate two projects. They may be given in either order, as for `add_alias` or just as they are listed."""
    known = list(known)
    with closing(open_memory(home)) as memory, transaction(memory):
        listed = {key for alias in _all(memory) for key in (alias.old, alias.new)}
        one, other = ({side} if side in listed else _project(side, known).keys for side in (old, new))
        changed = sum(part_keys(memory, old_key, new_key) for old_key in one for new_key in other)
        return Aliases(_all(memory), changed)


def join_keys(memory: Database, old: str, new: str) -> int:
    """Add an alias inside the caller's transaction. Returns 1, or 0 if it already exists either way."""
    memory.execute(
        """INSERT OR IGNORE INTO project_alias (old, new) SELECT ?1, ?2
           WHERE ?1 != ?2 AND NOT EXISTS (SELECT 1 FROM project_alias WHERE old = ?2 AND new = ?1)""",
        (old, new),
    )
    return memory.changes()


def part_keys(memory: Database, old: str, new: str) -> int:
    """The reverse of `join_keys`."""
    memory.execute("DELETE FROM project_alias WHERE (old, new) IN (VALUES (?1, ?2), (?2, ?1))", (old, new))
    return memory.changes()


def move_aliases(memory: Database, moved: Moved) -> None:
    """Point aliases at a project's new place. None is added: another project may start at the old path."""
    for alias in _all(memory):
        if moved.holds(alias.old) or moved.holds(alias.new):
            part_keys(memory, alias.old, alias.new)
            keys = (canonical(moved.follow(key)) if moved.holds(key) else key for key in (alias.old, alias.new))
            join_keys(memory, *keys)


def _all(memory: Database) -> list[Alias]:
    return [Alias(*found) for found in rows(memory, "SELECT old, new FROM project_alias ORDER BY new, old")]


def _exists(project: Project, known: list[Project]) -> bool:
    return os.path.isdir(project.root) or any(project.keys & other.keys for other in known)


def _project(given: str, known: list[Project]) -> Project:
    if not (given := given.strip()):
        raise BackstoryError("empty_alias", "An alias needs two projects.", "Give the old path and the new one.")
    project = resolve(given, known)
    # A folder that is gone can no longer show which repository it was, but its sessions remember.
    remembered = (other for other in known if other.root and canonical(other.root) == project.key)
    return project if project.tree else next(remembered, project)
