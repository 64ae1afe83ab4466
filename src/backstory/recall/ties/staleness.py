"""Keeping each card's `stale` true to the code that it is tied to.

Call `check_cards` before showing any.
"""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

import apsw
from msgspec.structs import replace

from backstory.cards import store
from backstory.cards.model import Anchor, Card
from backstory.cards.scope import current_project
from backstory.code.index.walker import tree_root, walk
from backstory.code.source import Location, decode, fingerprint, symbols_in
from backstory.core.database import Database, rows, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home, current_home
from backstory.core.paths import relative
from backstory.core.projects import Project, with_aliases
from backstory.core.redaction import redact

_MOST_BYTES = 2_000_000
_MOST_CANDIDATES = 40
_UNREAD = "present"  # a folder or a very large file, of which only its going is noticed


class Checkout:
    """A fingerprint here is a digest and, for a whole file, a word by which to find it again after a rename."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._outlines: dict[str, list[Location]] = {}

    def compared(self, anchor: Anchor) -> Anchor:
        """The tie as it stands now. One without a fingerprint is given its first, if its code is there."""
        if relative(os.path.join(self.root, anchor.path), self.root) is None:
            return anchor  # an imported card may name any file on the machine
        if not anchor.fingerprint:
            anchor = self._named(anchor)
            digest = self._digest(anchor.path, anchor.symbol)
            word = "" if anchor.symbol or not digest else self._landmark(anchor.path)
            return replace(anchor, fingerprint=f"{digest} {word}".strip(), change="" if digest else anchor.change)
        confirmed, _, word = anchor.fingerprint.partition(" ")
        if (digest := self._digest(anchor.path, anchor.symbol)) == confirmed:
            return replace(anchor, change="")
        name = dotted(anchor.symbol).rpartition(".")[2]
        is_defined = bool(self._symbols(anchor.path, anchor.symbol)) if name else bool(digest)
        for path in () if is_defined else islice(self._holding(name or word, anchor.path), _MOST_CANDIDATES):
            for symbol in [each.name for each in self._symbols(path, name)] or [anchor.symbol]:
                if self._digest(path, symbol) == confirmed:
                    return replace(anchor, path=path, symbol=symbol, change="")
        return replace(anchor, change="changed" if digest else "gone")

    def text(self, path: str) -> str | None:
        try:
            file = Path(self.root, path)
            return decode(file.read_bytes()) if file.is_file() and file.stat().st_size <= _MOST_BYTES else None
        except (OSError, ValueError):
            return None

    def outline(self, path: str) -> list[Location]:
        if path not in self._outlines:
            self._outlines[path] = symbols_in(path, self.text(path) or "")
        return self._outlines[path]

    def symbol_at(self, path: str, line: int) -> str:
        """The innermost one, or nothing."""
        around = [symbol.name for symbol in self.outline(path) if symbol.start <= line <= symbol.end]
        return around[-1] if around else ""

    def _named(self, anchor: Anchor) -> Anchor:
        """A line's number would not survive the next edit."""
        is_line = anchor.symbol.isdecimal() and self.text(anchor.path) is not None
        return replace(anchor, symbol=self.symbol_at(anchor.path, int(anchor.symbol[:9]))) if is_line else anchor

    def _symbols(self, path: str, symbol: str) -> list[Location]:
        ending = f".{dotted(symbol)}"
        found = [each for each in self.outline(path) if f".{dotted(each.name)}".endswith(ending)] if symbol else []
        return [each for each in found if each.name == ending[1:]] or found

    def _digest(self, path: str, symbol: str) -> str:
        """Empty if the code is not there."""
        if (text := self.text(path)) is None:
            return _UNREAD if os.path.exists(os.path.join(self.root, path)) else ""
        if not symbol:
            return fingerprint(path, text)
        if found := self._symbols(path, symbol):  # overloads share a name
            return fingerprint("", " ".join(sorted(fingerprint(path, text, each) for each in found)))
        # A key of a configuration file, or a symbol in a language that is not parsed: the lines that set it.
        name = re.escape(dotted(symbol).rpartition(".")[2])
        start = r"[^\w\n]*" if self.outline(path) else r".*(?<!\w)"
        lines = re.findall(rf"(?m)^{start}{name}(?!\w){r'.*?[=:]' if self.outline(path) else ''}.*", text)
        return fingerprint("", "\n".join(lines)) if lines else ""

    def _landmark(self, path: str) -> str:
        """A name that it defines, or else one of its first words. Never a value, which could be a secret."""
        names = [symbol.name.rpartition(".")[2] for symbol in self.outline(path)]
        keys = re.findall(r"(?m)^\W*([A-Za-z_]{3,30})\b", redact((self.text(path) or "")[:2000]))
        return max([name for name in names if name.isidentifier()] or keys, key=len, default="")[:60]

    def _holding(self, word: str, like: str) -> Iterator[str]:
        """The files of the same kind that hold a word, those with the same name first."""
        name, suffix = Path(like).name, Path(like).suffix
        kin = [path for path in self._files if path.endswith(suffix)]
        for path in sorted(kin, key=lambda path: path.rpartition("/")[2] != name):
            if word in (self.text(path) or ""):
                yield path

    @cached_property
    def _files(self) -> list[str]:
        try:
            root = tree_root(self.root)
            entries = [
                entry
                for folder in walk(current_home(), root).folders
                for entry in os.scandir(folder)
                if entry.is_file()
            ]
        except (BackstoryError, OSError):
            return []
        return [path for entry in entries if (path := relative(entry.path, str(root)))]


_SETTLED_SECONDS = 2  # a file may change again within one tick of its clock, and keep its stamp
_LOOK_AGAIN_SECONDS = 3600  # for code that is gone, which may since have turned up elsewhere
_BUSY_MILLISECONDS = 500


def dotted(symbol: str) -> str:
    return re.sub(r"::|#|->", ".", symbol.strip().removesuffix("()"))


def check_cards(home: Home, here: Project | None = None, *, only_here: bool = False) -> None:
    """Compare cards with their code. A file is read only if it was touched since the last check.

    The cards of the project `here` (by default the current folder's) are compared with its working tree, and others
    with the checkout in which they were saved. Those whose checkout is not on this machine stay as they are.
    """
    with store.open_cards(home) as db:
        db.set_busy_timeout(_BUSY_MILLISECONDS)
        with suppress(apsw.BusyError, apsw.FullError, apsw.ReadOnlyError):  # reading must go on; the next check retries
            _check(db, here, only_here)


def confirm_cards(home: Home, ids: Sequence[str], here: Project | None = None) -> list[Card]:
    """Record that these cards hold for the code as it is now. A tie to code that is gone is no longer watched."""
    with store.open_cards(home) as db:
        cards = [store.find(db, wanted) for wanted in ids]
        if any(card.about for card in cards):
            _check(db, here, False)  # follows moves first
            with transaction(db):
                for card in (store.find(db, card.id) for card in cards):
                    store.put(db, replace(card, about=tuple(Anchor(tie.path, tie.symbol) for tie in card.about)))
            _check(db, here, False)
        return [store.find(db, card.id) for card in cards]


def _check(db: Database, here: Project | None, only_here: bool) -> None:
    sql = """SELECT project, root, card, stamp, path, symbol, fingerprint, change FROM card_anchor
             CROSS JOIN card ON number = card JOIN card_project ON key = project WHERE status != 'superseded'"""
    if not (anchors := rows(db, sql)):
        return
    here = here or current_project()
    local = with_aliases(db, here.keys) if here else set()
    due: dict[str, list[tuple[int, str, Anchor]]] = defaultdict(list)
    stamps: dict[tuple[str, str], str] = {}
    for project, root, card, last_stamp, path, *rest in anchors:
        if here and project and project in local:
            root = here.tree or here.root
        elif only_here:
            continue
        if (root, path) not in stamps:
            stamps[root, path] = _stamp(os.path.join(root, path))
        if root and (not last_stamp or last_stamp != _dated(stamps[root, path], rest[-1])):
            due[root].append((card, stamps[root, path], Anchor(path, *rest)))
    for root, waiting in due.items():
        if os.path.isdir(root):
            _compare(db, root, waiting)


def _compare(db: Database, root: str, waiting: list[tuple[int, str, Anchor]]) -> None:

    checkout, changes = Checkout(root), []
    for card, stamp, was in waiting:
        now = checkout.compared(was)
        stamp = _dated(stamp, now.change) if now.path == was.path else ""
        changes.append(
            (now.path, now.symbol, now.fingerprint, now.change, stamp, card, was.path, was.symbol, was.fingerprint)
        )
    sql = """UPDATE OR REPLACE card_anchor SET (path, symbol, fingerprint, change, stamp) = (?, ?, ?, ?, ?)
             WHERE (card, path, symbol, fingerprint) = (?, ?, ?, ?)"""
    with transaction(db):
        db.executemany(sql, changes)


def _stamp(path: str) -> str:
    """Empty if it cannot be trusted yet."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return "missing"
    is_settled = time.time() - status.st_mtime > _SETTLED_SECONDS
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" if is_settled else ""


def _dated(stamp: str, change: str) -> str:
    return f"{stamp} {int(time.time() // _LOOK_AGAIN_SECONDS)}" if stamp and change == "gone" else stamp
