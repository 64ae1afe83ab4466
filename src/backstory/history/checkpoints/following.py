"""Which checkouts are followed, and whether a fetch has changed their checkpoints. Every read asks, so it is light."""

import os

from backstory.core.database import Database, as_json, rows, value
from backstory.core.projects import Project, shared_git_folder


def checkout_of(repository: Project) -> str:
    """The folder to follow: the main checkout, which outlasts worktrees, unless the repository is bare."""
    return repository.root if os.path.exists(os.path.join(repository.root, ".git")) else repository.tree


def stamp_of(checkout: str) -> str:
    from backstory.agents.base.formats.entire import refs_stamp  # most users follow nothing

    return refs_stamp(shared_git_folder(checkout))


def changed_checkouts(db: Database) -> list[str]:
    followed = rows(db, "SELECT path, stamp FROM followed_checkout")
    return [checkout for checkout, stamp in followed if stamp != stamp_of(checkout)]


def is_followed(db: Database, checkout: str) -> bool:
    return bool(value(db, "SELECT 1 FROM followed_checkout WHERE path = ?", checkout))


def commits_read(db: Database, checkout: str) -> list[str]:
    sql = "SELECT value FROM followed_checkout, json_each(commits) WHERE followed_checkout.path = ?"
    return [commit for (commit,) in rows(db, sql, checkout)]


def follow(db: Database, checkout: str, stamp: str, commits: list[str]) -> None:
    """Note how far a checkout's checkpoints have been read."""
    sql = "REPLACE INTO followed_checkout (path, stamp, commits) VALUES (?, ?, ?)"
    db.execute(sql, (checkout, stamp, as_json(commits)))


def unfollow(db: Database, checkout: str) -> None:
    db.execute("DELETE FROM followed_checkout WHERE path = ?", (checkout,))
