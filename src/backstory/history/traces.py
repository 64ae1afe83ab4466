"""What a session leaves outside the archive: marks, links, and files that we made of it. `forget` erases them."""

import hashlib
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from backstory.core.backups import amending, damaged_files, list_backups, remove_copies
from backstory.core.database import EXPECTED_ERRORS, Database, rows, transaction
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.history.tombstones import Tombstone, save_tombstones

_MENTIONS = (
    ("session_mark", "agent, id"),
    ("session_link", "agent, id"),
    ("session_link", "parent_agent, parent_id"),
    ("related_session", "agent, id"),
    ("related_session", "other_agent, other_id"),
    ("session_file", "agent, id"),
    ("session_summary", "agent, id"),
    ("dismissed_decision", "agent, id"),
)  # and `distilled`, which learn/forgetting.py needs first


def remember_files(home: Home, made: Iterable[tuple[Path, str, str]]) -> None:
    """Note exports and symbolic links, each with its session's agent and id, so that `forget` finds them."""
    values = [(str(path), agent, session_id, _digest(path)) for path, agent, session_id in made]
    with closing(open_memory(home)) as memory, transaction(memory):
        memory.executemany("REPLACE INTO session_file (path, agent, id, digest) VALUES (?, ?, ?, ?)", values)


def remove_files(memory: Database, agent: str, session_id: str) -> list[str]:
    """Delete the files that we made of a session. Returns those that are left: changed since, or locked."""
    left = []
    sql = "SELECT path, digest FROM session_file WHERE agent = ? AND id = ?"
    for name, digest in rows(memory, sql, agent, session_id):
        try:
            if _digest(Path(name)) == digest:
                Path(name).unlink()
            else:
                left.append(name)
        except FileNotFoundError:
            continue
        except OSError:
            left.append(name)
    return left


def erase_mentions(memory: Database, tombstones: list[Tombstone]) -> None:
    """Delete all about these sessions but their tombstones."""
    sessions = [tombstone.identity for tombstone in tombstones]
    for table, columns in _MENTIONS:
        memory.executemany(f"DELETE FROM {table} WHERE ({columns}) = (?, ?)", sessions)


def scrub_backups(home: Home, forgotten: list[Tombstone], new_ids: list[str]) -> list[str]:
    """Erase mentions from the backups of `memory.db`. Returns the backups that may still hold the new sessions.

    A backup of `history.db` was asked for, so it is left as it is.
    """
    left = [path for session_id in new_ids for path in remove_copies(home, session_id)]
    left += map(str, damaged_files(home))
    for backup in list_backups(home):
        try:
            if backup.store == "memory":
                with amending(backup) as memory:
                    erase_mentions(memory, save_tombstones(memory, forgotten))
        except EXPECTED_ERRORS:
            left.append(backup.path)
    return left + backups_holding(home, new_ids)


def backups_holding(home: Home, session_ids: list[str]) -> list[str]:
    """The backups of `history.db` that may hold any of these sessions."""
    found = []
    for backup in list_backups(home):
        try:
            if backup.store != "memory" and _holds_any(backup.path, session_ids):
                found.append(backup.path)
        except EXPECTED_ERRORS:
            found.append(backup.path)
    return found


def _holds_any(archive: str, session_ids: list[str]) -> bool:
    with closing(Database(archive)) as db:
        return any(rows(db, "SELECT 1 FROM session WHERE id = ?", session_id) for session_id in session_ids)


def _digest(path: Path) -> str:
    if path.is_symlink():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
