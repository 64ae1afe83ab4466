"""Cards follow their project when its folder moves. What they are about is relative to it, and stays."""

from backstory.core.database import Database, as_json, column, rows
from backstory.core.paths import Moved, base_name, canonical, is_within


def cards_within(db: Database, folder: str) -> set[str]:
    """The ids of the cards of the projects at or below a folder."""
    keys = [key for key, root in rows(db, "SELECT key, root FROM card_project") if is_within(root, folder)]
    return set(column(db, "SELECT id FROM card WHERE project IN (SELECT value FROM json_each(?))", as_json(keys)))


def move_cards(db: Database, moved: Moved, ids: set[str]) -> None:
    """Move these cards with their folder, in the caller's transaction. A project known by its remote keeps its key."""
    for key, root in rows(db, "SELECT key, root FROM card_project"):
        if moved.holds(root):
            new_root = moved.follow(root)
            new_key = canonical(new_root) if key == canonical(root) else key
            sql = "INSERT OR REPLACE INTO card_project (key, name, root) VALUES (?, ?, ?)"
            db.execute(sql, (new_key, base_name(new_root), new_root))
            sql = "UPDATE card SET project = ? WHERE project = ? AND id IN (SELECT value FROM json_each(?))"
            db.execute(sql, (new_key, key, as_json(ids)))
