"""Following the moves that memory.db has committed: once each, and all of them in a new store."""

from contextlib import closing

from backstory.core.database import Database, column, rows, transaction, value
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.moves import committed_ids, committed_move
from backstory.core.paths import Moved
from backstory.core.projects import identify
from backstory.history.exclusions import FolderRules
from backstory.history.ingest.ledger import folder_key

_TAKEN = "SELECT key FROM followed_session JOIN session USING (id, agent) WHERE move = ?1"


def follow_moves(home: Home, db: Database, rules: FolderRules) -> bool:
    """Returns whether there were any."""
    followed = set(column(db, "SELECT id FROM followed_move"))
    with closing(open_memory(home)) as memory:
        waiting = [move_id for move_id in committed_ids(memory) if move_id not in followed]
        for move_id in waiting:
            moved, sessions, renames = committed_move(memory, move_id)
            with transaction(db):
                sql = "INSERT INTO followed_move (id, old, new) VALUES (?, ?, ?) RETURNING number"
                number = value(db, sql, move_id, moved.old, moved.new)
                sql = "INSERT INTO followed_session (agent, id, move) VALUES (?, ?, ?)"
                db.executemany(sql, [(*session, number) for session in sessions])
                _follow_folders(db, number, moved, rules)
                _follow_files(db, number, moved)
                _follow_checkouts(db, moved)
                for source, target in renames:
                    _follow_logs(db, source, target)
    return bool(waiting)


def _follow_folders(db: Database, number: int, moved: Moved, rules: FolderRules) -> None:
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


def _follow_checkouts(db: Database, moved: Moved) -> None:
    for path in column(db, "SELECT path FROM followed_checkout"):
        db.execute("UPDATE OR REPLACE followed_checkout SET path = ? WHERE path = ?", (moved.follow(path), path))


def _follow_logs(db: Database, source: str, target: str) -> None:
    """A renamed log need not be read again."""
    db.execute(
        """UPDATE OR IGNORE log SET path = ?2 || substr(path, length(?1) + 1)
           WHERE substr(path, 1, length(?1) + 1) IN (?1, ?1 || '/', ?1 || '\\')""",
        (source, target),
    )
