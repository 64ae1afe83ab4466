"""Following the moves that memory.db has committed: once each, and all of them in a new store."""

from contextlib import closing

import msgspec

from backstory.core.database import Database, column, rows, transaction, value
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.paths import Moved
from backstory.core.projects import identify
from backstory.history.exclusions import HistorySettings
from backstory.history.ingest.ledger import folder_key

_TAKEN = "SELECT key FROM followed_session JOIN session USING (id, agent) WHERE move = ?1"


def follow_moves(home: Home, db: Database, rules: HistorySettings) -> bool:
    """Returns whether there were any."""
    followed = set(column(db, "SELECT id FROM followed_move"))
    with closing(open_memory(home)) as memory:
        committed = rows(memory, "SELECT number, id, old, new FROM move WHERE state = 'committed' ORDER BY number")
        waiting = [move for move in committed if move[1] not in followed]
        for key, move_id, old, new in waiting:
            sessions = rows(memory, "SELECT id, agent FROM moved_session WHERE move = ?", key)
            renames = msgspec.json.decode(value(memory, "SELECT renames FROM move WHERE number = ?", key))
            with transaction(db):
                sql = "INSERT INTO followed_move (id, old, new) VALUES (?, ?, ?) RETURNING number"
                number = value(db, sql, move_id, old, new)
                db.executemany("INSERT INTO followed_session VALUES (?, ?, ?)", [(*s, number) for s in sessions])
                _follow_folders(db, number, Moved(old, new), rules)
                _follow_files(db, number, Moved(old, new))
                for source, target in renames:
                    _follow_logs(db, source, target)
    return bool(waiting)


def _follow_folders(db: Database, number: int, moved: Moved, rules: HistorySettings) -> None:
    for key, path, root in rows(db, "SELECT key, path, root FROM folder WHERE path != '' AND machine = ''"):
        if moved.holds(path):
            sql = f"UPDATE session SET folder = ?3 WHERE folder = ?2 AND key IN ({_TAKEN})"
            db.execute(sql, (number, key, folder_key(db, moved.follow(path), rules)))
            db.execute("DELETE FROM folder WHERE key = ? AND key NOT IN (SELECT folder FROM session)", (key,))
        elif moved.holds(root):  # a worktree beside the repository, which may have been removed since
            project = identify(moved.follow(root))
            sql = "UPDATE folder SET (project, name, root) = (?, ?, ?) WHERE key = ?"
            db.execute(sql, (project.key, project.name, project.root, key))


def _follow_files(db: Database, number: int, moved: Moved) -> None:
    touched = f"SELECT key, path FROM file WHERE key IN (SELECT file FROM touch WHERE session IN ({_TAKEN}))"
    keys = {}
    for key, path in rows(db, touched, number):
        if moved.holds(path):
            sql = "INSERT INTO file (path) VALUES (?1) ON CONFLICT DO UPDATE SET path = ?1 RETURNING key"
            keys[key] = value(db, sql, moved.follow(path))
    touches = rows(db, f"SELECT session, entry, file FROM touch WHERE session IN ({_TAKEN})", number)
    changed = [(keys[touch[2]], *touch) for touch in touches if touch[2] in keys]
    db.executemany("UPDATE OR REPLACE touch SET file = ? WHERE (session, entry, file) = (?, ?, ?)", changed)


def _follow_logs(db: Database, source: str, target: str) -> None:
    """A renamed log need not be read again."""
    db.execute(
        """UPDATE OR IGNORE log SET path = ?2 || substr(path, length(?1) + 1)
           WHERE substr(path, 1, length(?1) + 1) IN (?1, ?1 || '/', ?1 || '\\')""",
        (source, target),
    )
