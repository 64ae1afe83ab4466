"""Ranking sessions by keyword: BM25 over each whole session, then a closer look at the best passages."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest

from msgspec import Struct

from backstory.agents.base.records import Entry
from backstory.core.database import Database, as_json, column, row, rows
from backstory.core.home import Home
from backstory.core.matching import Haystack
from backstory.core.query import Query, Term
from backstory.core.ranking import inverse_frequency
from backstory.history.chunks import POSITION_BITS, Part, chunk_entries, chunk_keywords, full_text
from backstory.history.filters import SessionFilter
from backstory.history.periods import mentioned_days
from backstory.history.store import reader

SATURATION, LENGTH_WEIGHT = 1.2, 0.75  # BM25's k1 and b
WORK_WEIGHT = 0.4  # of a term seen only in tool text, which is long and full of chance words
PASSAGE_WEIGHT = 2.0  # about what BM25 gives a term at its most
NEIGHBOUR_WEIGHTS = (1.0, 0.6, 0.3)  # a term in the message itself, the next one, the one after
DATE_WEIGHT = 1.5
LOOKED_AT = 20
_SELDOM_SPOKEN = 10  # sessions

# Higher comes first.
PARTIAL, WHOLE_WITH_WORK, WHOLE_IN_TALK, PHRASE = range(4)


class Ranked(Struct):
    session: int
    tier: int
    score: float
    minor: bool
    ended: int
    coverage: float = 1.0  # the share of the query, by weight, that the session holds
    terms: list[Term] = []  # those that it holds, the most telling first
    entry: Entry | None = None  # the best match
    keywords: str = ""  # the best match instead, if the session is offloaded
    parts: dict[str, float] | None = None  # what the score was made from

    def order(self) -> tuple[bool, bool, int, float, int]:
        return self.tier > PARTIAL, not self.minor, self.tier, self.score, self.ended


class _Evidence:
    """Where one term occurs."""

    def __init__(self, db: Database, term: Term, sessions: int) -> None:
        self.db, self.term, self.all_sessions = db, term, sessions
        self.talk = dict(rows(db, "SELECT rowid, occurrences(talk) FROM talk WHERE talk MATCH ?", term.match))
        self.in_talk: dict[int, int] = {}
        for chunk, count in self.talk.items():
            self.in_talk[chunk >> POSITION_BITS] = self.in_talk.get(chunk >> POSITION_BITS, 0) + count
        self.weight = self.work_weight = inverse_frequency(len(self.in_talk), sessions)
        self.work: set[int] = set()
        self.in_work: Counter[int] = Counter()

    def consult_work(self) -> None:
        self.work = set(column(self.db, "SELECT rowid FROM work WHERE work MATCH ?", self.term.match))
        self.in_work = Counter(chunk >> POSITION_BITS for chunk in self.work)
        self.work_weight = inverse_frequency(len(self.holders()), self.all_sessions)

    def holders(self) -> set[int]:
        return self.in_talk.keys() | self.in_work.keys()


def rank_sessions(home: Home, query: Query, filters: SessionFilter, limit: int) -> list[Ranked]:
    """The sessions that best match what someone searched for."""
    return _Ranking(home, query, filters, is_task=False).best(limit) if query.terms else []


def rank_for_task(home: Home, task: Query, filters: SessionFilter, limit: int) -> list[Ranked]:
    """The sessions that bear on the description of a task.

    A task is no phrase to find, and tool text counts only for its words that are seldom spoken.
    """
    return _Ranking(home, task, filters, is_task=True).best(limit) if task.terms else []


class _Ranking:
    def __init__(self, home: Home, query: Query, filters: SessionFilter, *, is_task: bool) -> None:
        db = reader(home)
        self.db, self.query, self.is_task = db, query, is_task
        self.where, self.values = filters.where(home)
        self.sessions, self.usual_size = row(db, "SELECT count(*), total(talk_size) / count(*) + 1 FROM session")
        self.evidence = [_Evidence(db, term, self.sessions) for term in query.terms]
        self.phrase = _Evidence(db, query.phrase, self.sessions) if query.phrase and not is_task else None

    def best(self, limit: int) -> list[Ranked]:
        """Widen the search only while there are too few sessions: talk, then tool text, then some of the terms."""
        evidence = self.evidence
        in_talk = set(evidence[0].in_talk).intersection(*(found.in_talk for found in evidence[1:]))
        tiers = dict.fromkeys(in_talk, WHOLE_IN_TALK)
        if self.phrase:
            self.phrase.consult_work()
            tiers |= dict.fromkeys(self.phrase.holders(), PHRASE)
        ranked = self._scored(tiers)
        if len(ranked) < limit:
            for found in evidence:
                if not self.is_task or len(found.in_talk) < _SELDOM_SPOKEN:
                    found.consult_work()
            whole = set.intersection(*(found.holders() for found in evidence))
            ranked += self._scored(dict.fromkeys(whole - tiers.keys(), WHOLE_WITH_WORK))
            if len(ranked) < limit:
                partial = self._near_misses(with_pieces=not ranked) - whole - tiers.keys()
                ranked += self._scored(dict.fromkeys(partial, PARTIAL))
        several = len(self.evidence) > 1
        best = nlargest(max(limit, LOOKED_AT) if several and not self.is_task else limit, ranked, key=Ranked.order)
        for candidate in best:
            self._look_closer(candidate)
        return nlargest(limit, best, key=Ranked.order)

    def _near_misses(self, with_pieces: bool) -> set[int]:
        pieces = [_Evidence(self.db, term, self.sessions) for term in self.query.pieces if with_pieces]
        for found in pieces:
            found.consult_work()
        one_identifier = len(self.evidence) == 1 and self.query.text.isascii()
        self.evidence = self.evidence + pieces
        if pieces and one_identifier:  # "py" alone is no answer to a path
            return set.intersection(*(found.holders() for found in pieces))
        return set().union(*(found.holders() for found in self.evidence))

    def _scored(self, tiers: dict[int, int]) -> list[Ranked]:
        sql = f"""SELECT session.key, talk_size, minor, started, ended FROM json_each(?) AS hit
                  CROSS JOIN session ON session.key = hit.value WHERE {self.where}"""
        allowed = rows(self.db, sql, as_json(list(tiers)), *self.values)
        periods = [(period, self._period_weight(period)) for period in mentioned_days(self.query.text)]
        ranked = []
        for session, size, minor, started, ended in allowed:
            damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * size / self.usual_size)
            score = 0.0
            for found in self.evidence:
                if count := found.in_talk.get(session):
                    score += found.weight * count * (SATURATION + 1) / (count + damping)
                elif count := found.in_work.get(session):
                    score += found.work_weight * WORK_WEIGHT * 2 * count / (count + 1 + damping / 4)
            for (first, last), weight in periods:
                if started <= last and ended >= first:
                    score += weight
            ranked.append(Ranked(session, tiers[session], score, minor, ended))
        return ranked

    def _period_weight(self, period: tuple[int, int]) -> float:
        (active,) = row(self.db, "SELECT count(*) FROM session WHERE ended >= ? AND started <= ?", *period)
        return DATE_WEIGHT * inverse_frequency(active, self.sessions)

    def _look_closer(self, ranked: Ranked) -> None:
        """Find the best message, and reward terms that stand together."""
        session = ranked.session
        held = [found for found in self.evidence if session in found.in_talk or session in found.in_work]
        held.sort(key=lambda found: -found.work_weight)
        if ranked.tier == PARTIAL:
            ranked.coverage = sum(found.weight for found in held) / sum(found.weight for found in self.evidence)
        leading = [self.phrase] if self.phrase and ranked.tier == PHRASE else []
        ranked.terms = [found.term for found in leading + held]
        part, chunk = self._best_chunk(session, leading or held)
        weights = {
            found.term: found.weight if part == "talk" else found.work_weight * WORK_WEIGHT for found in leading + held
        }
        if entries := chunk_entries(self.db, chunk, part):
            ranked.entry, passage = _best_passage(entries, weights)
        else:
            ranked.keywords = chunk_keywords(self.db, chunk)
            keywords = Haystack(ranked.keywords)
            passage = sum(weight for term, weight in weights.items() if keywords.first(term))
        ranked.parts = {"words": ranked.score}
        if len(self.evidence) > 1:
            ranked.score += PASSAGE_WEIGHT * passage
            ranked.parts["passage"] = PASSAGE_WEIGHT * passage

    def _best_chunk(self, session: int, evidence: list[_Evidence]) -> tuple[Part, int]:
        low, high = session << POSITION_BITS, session + 1 << POSITION_BITS
        options: list[tuple[float, bool, int]] = []
        for chunk in column(self.db, "SELECT key FROM chunk WHERE key >= ? AND key < ?", low, high):
            talk = sum(
                found.work_weight * (1 + min(found.talk[chunk], 9) / 100) for found in evidence if chunk in found.talk
            )
            work = sum(
                found.work_weight * (1 if session not in found.in_talk else WORK_WEIGHT)
                for found in evidence
                if chunk in found.work
            )
            options += [(talk, True, chunk), (work, False, chunk)]
        _, is_talk, chunk = max(options)
        return "talk" if is_talk else "work", chunk


def _best_passage(entries: Sequence[Entry], weights: dict[Term, float]) -> tuple[Entry | None, float]:
    if len(weights) == 1:
        ((term, weight),) = weights.items()
        return next((entry for entry in entries if Haystack(full_text(entry)).first(term)), entries[0]), weight
    haystacks = [Haystack(full_text(entry)) for entry in entries]
    places = {term: {at for at, haystack in enumerate(haystacks) if haystack.first(term)} for term in weights}
    scores = dict.fromkeys(sorted(set().union(*places.values())) or [0], 0.0)
    for term, held in places.items():
        for at, share in _nearness(held).items():
            if at in scores:
                scores[at] += weights[term] * share
    best = max(scores, key=scores.__getitem__)
    return entries[best], scores[best]


def _nearness(places: set[int]) -> dict[int, float]:
    """For the messages at and around these places, the weight of the nearest."""
    steps = reversed(list(enumerate(NEIGHBOUR_WEIGHTS)))
    return {near: share for step, share in steps for at in places for near in (at - step, at + step)}
