"""The decisions of a project that still stand: listing, searching and dismissing them."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice

from msgspec import Struct

from backstory.core.database import rows, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.paths import base_name
from backstory.core.progress import Progress, silent
from backstory.core.query import STOP_WORDS
from backstory.core.terms import searchable, stem, words
from backstory.core.translation import tr
from backstory.history.decisions.overrides import standing_among, still_standing
from backstory.history.decisions.records import Decision, Kind
from backstory.history.decisions.store import DECISIONS, dismissed_ids
from backstory.history.derived import Allowance
from backstory.history.episodes.wording import topic_words
from backstory.history.filters import SessionFilter
from backstory.history.lookups import refuse_if_forgotten
from backstory.history.sessions import SHORTEST_PREFIX, TOP_LEVEL, find_session
from backstory.history.store import reader

_ENOUGH_OF_QUERY = 0.5


class Decisions(Struct):
    total: int
    decisions: list[Decision]


class UserDecisions:
    """What the user said in some sessions, for a caller that wants only a few of the standing decisions."""

    def __init__(self, home: Home, filters: SessionFilter, allowance: Allowance) -> None:
        self._said = [each for each in _newest_first(home, filters, allowance, silent) if each.speaker == "user"]
        self._dismissed = dismissed_ids(home)

    def newest(self, limit: int, is_wanted: Callable[[Decision], bool]) -> list[Decision]:
        """The newest wanted ones that were neither overridden nor dismissed."""
        standing = standing_among(self._said, lambda each: each.id not in self._dismissed and is_wanted(each))
        return list(islice(standing, limit))


def standing_decisions(
    home: Home, filters: SessionFilter, *, allowance: Allowance | None = None, progress: Progress = silent
) -> list[Decision]:
    """The decisions of these sessions that were neither overridden nor dismissed, newest first.

    Sessions that were never read, and for which the allowance has no time, are left for the next call.
    """
    dismissed = dismissed_ids(home)
    found = _newest_first(home, filters, allowance, progress)
    return [decision for decision in still_standing(found) if decision.id not in dismissed]


def dismissed_decisions(home: Home, filters: SessionFilter, progress: Progress = silent) -> list[Decision]:
    dismissed = dismissed_ids(home)
    return [decision for decision in _newest_first(home, filters, None, progress) if decision.id in dismissed]


def find_decision(home: Home, filters: SessionFilter, given: str) -> Decision:
    """The decision with this id, which may be shortened."""
    found = [each for each in _newest_first(home, filters, None, silent) if each.id.startswith(given.lower())]
    if len(given) < SHORTEST_PREFIX or len(found) != 1:
        message = (
            "Several decisions have the id {given!r}."
            if len(found) > 1
            else "No decision of this project has the id {given!r}."
        )
        raise BackstoryError("no_decision", message, "`backstory decisions` lists their ids.", given=given)
    return found[0]


def dismiss(home: Home, decision: Decision, *, undo: bool = False) -> None:
    """Stop telling a decision, or with `undo` tell it again."""
    session = find_session(home, decision.session)
    if undo:
        sql = "DELETE FROM dismissed_decision WHERE (agent, id, decision) = (?, ?, ?)"
    else:
        sql = "REPLACE INTO dismissed_decision (agent, id, decision) VALUES (?, ?, ?)"
    with closing(open_memory(home)) as db, transaction(db):
        refuse_if_forgotten(db, session)
        db.execute(sql, (session.agent, session.id, decision.id))


def select_decisions(
    decisions: list[Decision], query: str, *, kind: Kind | None, about: Sequence[str], limit: int
) -> Decisions:
    """Those of a kind, tied to some code, and matching a query, as far as each is given. A limit of 0 is none."""
    if kind:
        decisions = [decision for decision in decisions if decision.kind == kind]
    if about:
        decisions = [decision for decision in decisions if any(is_tied_to(decision, target) for target in about)]
    if query.strip():
        decisions = _matching(decisions, query)
    return Decisions(len(decisions), decisions[: limit or None])


def is_tied_to(decision: Decision, target: str) -> bool:
    """Whether a rejected attempt edited this code, or the decision names it.

    The target is a path from the project's folder, a symbol, or `PATH:SYMBOL`.
    """
    path, _, symbol = target.replace("\\", "/").removeprefix("./").rstrip("/").partition(":")
    if any(edited == path or edited.startswith(f"{path}/") for edited in decision.files):
        return True
    return any(_names(decision.in_full, name) for name in (path, base_name(path), symbol.rpartition(".")[2]) if name)


def _names(text: str, name: str) -> bool:
    """Whether the text has the name as code. A plain word counts only in backticks or as a call."""
    pattern = re.escape(name)
    if name.isalpha() and name[1:] == name[1:].lower():
        pattern = rf"(?<=`){pattern}(?=`)|{pattern}(?=\()"
    return re.search(rf"(?<![\w/-])(?:{pattern})(?![\w-])", text, re.ASCII) is not None


def _matching(decisions: list[Decision], query: str) -> list[Decision]:
    """Those that hold at least half of the query's words, the fullest first."""
    wanted = topic_words(query) or {stem(word) for word in words(query) if word not in STOP_WORDS}
    shares = []
    for decision in decisions:
        said = " ".join([decision.in_full, *decision.files])
        held = topic_words(said) | {stem(word) for word in searchable(said).decode().lower().split()}
        shares.append((len(wanted & held) / max(len(wanted), 1), decision))
    shares.sort(key=lambda pair: -pair[0])
    return [decision for share, decision in shares if share >= _ENOUGH_OF_QUERY]


def _newest_first(
    home: Home, filters: SessionFilter, allowance: Allowance | None, progress: Progress
) -> list[Decision]:
    found = [
        decision for decisions in _by_session(home, filters, allowance, progress) for decision in reversed(decisions)
    ]
    return sorted(found, key=lambda decision: -decision.time)


def _by_session(
    home: Home, filters: SessionFilter, allowance: Allowance | None, progress: Progress
) -> Iterator[list[Decision]]:
    db = reader(home)
    where, values = filters.where(home)
    sql = f"SELECT key, entries FROM session WHERE {where} AND session.own AND {TOP_LEVEL} ORDER BY ended DESC"
    sessions = rows(db, sql, *values)
    for done, (key, entries) in enumerate(sessions):
        stored = DECISIONS.stored(db, key)
        if stored is not None:
            yield stored
        elif allowance is None or allowance.covers(entries):
            progress(tr("Reading decisions"), done, len(sessions))
            yield DECISIONS.of(home, key)
