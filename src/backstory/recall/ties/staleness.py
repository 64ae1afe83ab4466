"""Keeping each card's `stale` true to the code that it is tied to."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import apsw
from msgspec.structs import replace

from backstory.cards import store
from backstory.cards.model import Card, Tie
from backstory.cards.scope import current_project
from backstory.cards.ties import Comparison, StoredTie, record_comparisons, stored_ties
from backstory.core.database import Database, transaction
from backstory.core.home import Home
from backstory.core.projects import Project, with_aliases
from backstory.learn.forgetting import finish_forgetting

_SETTLED_SECONDS = 2  # a file may change again within one tick of its clock, and keep its stamp
_LOOK_AGAIN_SECONDS = 3600  # for code that is gone, which may since have turned up elsewhere
_BUSY_MILLISECONDS = 500


def check_cards(home: Home, here: Project | None = None, *, only_here: bool = False) -> None:
    """Compare cards with their code. A file is read only if it was touched since the last check.

    The cards of the project `here` (by default the current folder's) are compared with its working tree, and others
    with the checkout in which they were saved. Those whose checkout is not on this machine are marked so.
    """
    finish_forgetting(home)
    with store.open_cards(home) as db:
        db.set_busy_timeout(_BUSY_MILLISECONDS)
        with suppress(apsw.BusyError, apsw.FullError, apsw.ReadOnlyError):  # reading must go on; the next check retries
            _check(home, db, here, only_here=only_here)


def confirm_cards(home: Home, ids: Sequence[str]) -> list[Card]:
    """Record that these cards hold for the code as it is now. A tie to code that is gone then shows as unwatched."""
    with store.open_cards(home) as db:
        cards = [store.find(db, wanted) for wanted in ids]
        if any(card.about for card in cards):
            _check(home, db)  # follows moves first
            with transaction(db):
                for card in (store.find(db, card.id) for card in cards):
                    store.put(db, replace(card, about=tuple(Tie(tie.path, tie.symbol) for tie in card.about)))
            _check(home, db)
        return [store.find(db, card.id) for card in cards]


def _check(home: Home, db: Database, here: Project | None = None, *, only_here: bool = False) -> None:
    ties = stored_ties(db)
    if not ties:
        return
    here = here or current_project()
    local = with_aliases(db, here.keys) if here else set()
    due: dict[str, list[tuple[StoredTie, str]]] = defaultdict(list)
    for stored in ties:
        if here and stored.project and stored.project in local:
            root = here.tree or here.root
        elif stored.project and not only_here:
            root = stored.root
        else:
            continue
        stamp = _stamp(os.path.join(root, stored.tie.path))
        if not stored.stamp or stored.stamp != _dated(stamp, stored.tie):
            due[root].append((stored, stamp))
    for root, waiting in due.items():
        if os.path.isdir(root):
            record_comparisons(db, _compare(home, root, waiting))
        elif unmarked := [stored for stored, _ in waiting if stored.stamp != store.NO_CHECKOUT]:
            record_comparisons(db, (Comparison(stored, stored.tie, store.NO_CHECKOUT) for stored in unmarked))


def _compare(home: Home, root: str, waiting: list[tuple[StoredTie, str]]) -> list[Comparison]:
    from backstory.recall.ties.checkout import Checkout  # loads the languages, which the hook seldom needs

    checkout, comparisons = Checkout(home, root), []
    for stored, stamp in waiting:
        now = checkout.compared(stored.tie)
        has_moved = now.path != stored.tie.path
        comparisons.append(Comparison(stored, now, "" if has_moved else _dated(stamp, now)))
    return comparisons


def _stamp(path: str) -> str:
    """A text that changes whenever the file does. It is empty while the file is too new for that to hold."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return "missing"
    if time.time() - status.st_mtime <= _SETTLED_SECONDS:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _dated(stamp: str, tie: Tie) -> str:
    """The stamp to store. That of code which is gone expires, so that the code is looked for again."""
    if stamp and tie.change == "gone":
        return f"{stamp} {int(time.time() // _LOOK_AGAIN_SECONDS)}"
    return stamp
