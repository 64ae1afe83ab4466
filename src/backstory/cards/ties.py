"""The stored ties between cards and code. Comparing them with the code is `recall.ties`' work."""

from collections.abc import Iterable

from msgspec import Struct

from backstory.cards.model import Tie
from backstory.core.database import Database, rows, transaction


class StoredTie(Struct, frozen=True):
    tie: Tie
    card: int  # its row number
    project: str
    root: str  # the checkout in which the project's cards were saved
    stamp: str  # of the file when the tie was last compared with it; empty if it never was


class Comparison(Struct, frozen=True):
    """What became of a stored tie."""

    was: StoredTie
    now: Tie
    stamp: str


def stored_ties(db: Database) -> list[StoredTie]:
    """The ties of every card that is not superseded."""
    sql = """SELECT card, project, root, stamp, path, symbol, fingerprint, change FROM card_anchor
             CROSS JOIN card ON number = card JOIN card_project ON key = project WHERE status != 'superseded'"""
    return [StoredTie(Tie(*tie), card, project, root, stamp) for card, project, root, stamp, *tie in rows(db, sql)]


def record_comparisons(db: Database, comparisons: Iterable[Comparison]) -> None:
    """Store how ties stand now. One that was edited or confirmed in the meantime is left alone."""
    sql = """UPDATE OR REPLACE card_anchor SET (path, symbol, fingerprint, change, stamp) = (?, ?, ?, ?, ?)
             WHERE (card, path, symbol, fingerprint) = (?, ?, ?, ?)"""
    with transaction(db):
        for each in comparisons:
            was, now = each.was.tie, each.now
            state = (now.path, now.symbol, now.fingerprint, now.change, each.stamp)
            db.execute(sql, (*state, each.was.card, was.path, was.symbol, was.fingerprint))
