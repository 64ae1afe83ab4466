"""Where a query's terms occur, as the full-text indexes tell it, and how much each is worth."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import msgspec

from backstory.core.database import as_json, column, row, rows
from backstory.core.home import Home
from backstory.core.query import Query, Term
from backstory.core.ranking import inverse_frequency
from backstory.core.terms import is_cjk
from backstory.history.chunks import POSITION_BITS, chunk_keys
from backstory.history.filters import SessionFilter
from backstory.history.store import reader

_USUAL_PASSAGE_CHARS = 250
_PIECE_SHARE = 0.5  # what `retry` or `policy` is worth, where `retry_policy` was asked for
_IN_SCOPE = f"rowid >> {POSITION_BITS} IN (SELECT value FROM json_each(?))"


class SessionFacts(msgspec.Struct, gc=False):
    talk_size: int
    minor: bool
    started: int
    ended: int


class Scope:
    """The sessions that a search may return. A word is rare or common among these: each project has stock words."""

    def __init__(self, home: Home, filters: SessionFilter) -> None:
        self.db = reader(home)
        where, values = filters.where(home)
        sql = f"""SELECT json_group_array(key), coalesce(sum(talk_size), 0), coalesce(sum(prompts + replies), 0)
                  FROM session WHERE {where}"""
        self.keys, self.talk_size, messages = row(self.db, sql, *values)
        self.sessions = msgspec.json.decode(self.keys, type=set[int])
        self.passages = max(messages, self.talk_size // _USUAL_PASSAGE_CHARS)  # an estimate

    def holds(self, chunk: int) -> bool:
        return chunk >> POSITION_BITS in self.sessions

    def facts(self, sessions: Iterable[int]) -> dict[int, SessionFacts]:
        sql = "SELECT key, talk_size, minor, started, ended FROM session WHERE key IN (SELECT value FROM json_each(?))"
        return {key: SessionFacts(*facts) for key, *facts in rows(self.db, sql, as_json(sorted(sessions)))}


class Clue:
    """One term, with the chunks and sessions that hold it. Tool text is looked up only if it is asked about."""

    def __init__(self, scope: Scope, term: Term, share: float = 1.0) -> None:
        self._scope, self.term, self._share = scope, term, share
        sql = f"SELECT rowid, occurrences(talk) FROM talk WHERE talk MATCH ? AND {_IN_SCOPE}"
        self.talk: dict[int, int] = dict(rows(scope.db, sql, term.match, scope.keys))
        self.in_talk: dict[int, int] = {}
        for chunk, count in self.talk.items():
            self.in_talk[chunk >> POSITION_BITS] = self.in_talk.get(chunk >> POSITION_BITS, 0) + count
        self.session_weight = share * inverse_frequency(len(self.in_talk), len(scope.sessions))
        rarity = inverse_frequency(sum(self.talk.values()), scope.passages)  # among passages
        self.weight = math.sqrt(share * rarity * self.session_weight)

    @cached_property
    def work(self) -> set[int]:
        sql = f"SELECT rowid FROM work WHERE work MATCH ? AND {_IN_SCOPE}"
        return set(column(self._scope.db, sql, self.term.match, self._scope.keys))

    @cached_property
    def in_work(self) -> Counter[int]:
        return Counter(chunk >> POSITION_BITS for chunk in self.work)

    @cached_property
    def holders(self) -> set[int]:
        """The sessions that hold it anywhere."""
        return self.in_talk.keys() | self.in_work.keys()

    def chunks_of(self, session: int) -> list[int]:
        """The chunks of one session that hold it anywhere."""
        if session not in self.holders:
            return []
        keys = column(self._scope.db, "SELECT key FROM chunk WHERE key BETWEEN ? AND ?", *chunk_keys(session))
        return [chunk for chunk in keys if chunk in self.talk or chunk in self.work]

    @cached_property
    def work_weight(self) -> float:
        return self._share * inverse_frequency(len(self.holders), len(self._scope.sessions))


def piece_clues(scope: Scope, query: Query) -> list[Clue]:
    """Clues for the parts of compound terms. Pairs of Chinese characters stand for words, so they count in full."""
    return [Clue(scope, piece, 1.0 if is_cjk(piece.text[0]) else _PIECE_SHARE) for piece in query.pieces]
