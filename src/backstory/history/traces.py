"""What a session leaves outside the archive: marks, links, and files that we made of it. `forget` erases them."""

import hashlib
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from backstory.core.backups import amending, list_backups
from backstory.core.database import EXPECTED_ERRORS, Database, rows, transaction
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.times import now

_MENTIONS = (
    ("session_mark", "agent, id"),
    ("session_link", "agent, id"),
    ("session_link", "parent_agent, parent_id"),
    ("related_session", "agent, id"),
    ("related_session", "other_agent, other_id"),
    ("session_file", "agent, id"),
    ("session_summary", "agent, id"),
)  # and `distilled`, which learn/forgetting.py needs first


def remember_files(home: Home, made: Iterable[tuple[Path, str, str]]) -> None:
    """Exports and symbolic links, each with its session's agent and id."""
    values = [(str(path), agent, session_id, _digest(path)) for path, agent, session_id in made]
    with closing(open_memory(home)) as memory, transaction(memory):
        memory.executemany("REPLACE INTO session_file VALUES (?, ?, ?, ?)", values)


def remove_files(memory: Database, agent: str, session_id: str) -> list[str]:
    """Returns the files that are left: changed since we made them, or locked."""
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


def forgotten_in(memory: Database) -> list[tuple[str, str]]:
    return rows(memory, "SELECT agent, id FROM forgotten_session")


def erase_mentions(memory: Database, sessions: list[tuple[str, str]]) -> None:
    """Inside the caller's transaction. Only each agent and id is kept, so that the log is never read again."""
    memory.executemany("INSERT OR IGNORE INTO forgotten_session VALUES (?, ?, ?)", [(*s, now()) for s in sessions])
    for table, columns in _MENTIONS:
        memory.executemany(f"DELETE FROM {table} WHERE ({columns}) = (?, ?)", sessions)


def scrub_backups(home: Home, forgotten: list[tuple[str, str]], new_ids: list[str]) -> list[str]:
    """Returns those that may still hold the new ones. One of `history.db` was asked for, so it is left as it is."""
    left = []
    for backup in list_backups(home):
        try:
            with amending(backup) if backup.store == "memory" else closing(Database(backup.path)) as db:
                if backup.store == "memory":
                    erase_mentions(db, forgotten)
                elif any(rows(db, "SELECT 1 FROM session WHERE id = ?", one) for one in new_ids):
                    left.append(backup.path)
        except EXPECTED_ERRORS:
            left.append(backup.path)
    return left


def _digest(path: Path) -> str:
    if path.is_symlink():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
