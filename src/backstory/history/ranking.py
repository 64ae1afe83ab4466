"""Ranking sessions: exact matches first, then by their best passages, their titles and all their words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import islice
from operator import attrgetter

from msgspec import Struct

from backstory.agents.base.records import Entry
from backstory.core.embedding.queries import QueryVector
from backstory.core.home import Home
from backstory.core.matching import Haystack, Haystacks
from backstory.core.query import Query, Term
from backstory.core.ranking import inverse_frequency
from backstory.history.chunks import POSITION_BITS, chunk_entries, full_text
from backstory.history.clues import Clue, Scope, SessionFacts, piece_clues
from backstory.history.filters import SessionFilter
from backstory.history.hybrid import Meaning
from backstory.history.passage_ranking import (
    BEST_WEIGHTS,
    SATURATION,
    Match,
    best_passages,
    by_session,
    likeliest_chunks,
    score_passages,
)
from backstory.history.periods import mentioned_days
from backstory.history.sessions import given_titles

# A passage that holds the whole query scores about 1. So does a session or a title, before these weights.
SESSION_WEIGHT = 0.5
TITLE_WEIGHT = 0.5
WORK_WEIGHT = 0.4  # of a term seen only in tool text, which is long and full of chance words
DATE_WEIGHT = 1.5
LENGTH_WEIGHT = 0.75  # BM25's b
TOOL_LINE_WEIGHT = 0.8  # of terms that stand together in tool text
NEAREST_PASSAGES = 30
CHUNKS_READ = 16  # besides one for each session that may be shown
_KEYWORDS = 3
_LINE_CHARS = 300  # terms this close together in tool text belong to one message
_IDENTIFIER = re.compile(r"[A-Za-z]\w*[_/.:]+\w*[A-Za-z_]\w|\w_\w|[a-z]{2}[A-Z][a-z]+[A-Z]|[A-Za-z]\d{3}|\d[a-f]+\d")
_MACHINE_TEXT = re.compile(r"\w: |[\[{=]|\w\(|(?i:\b(?:error|failed|cannot|exception)\b)")  # it may be a pasted error
_MOST_OF_A_LINE = 0.75  # of its terms; paths and numbers differ from one run to the next

# Higher comes first.
LOOSE, EVERY_KEYWORD, PHRASE = range(3)


class Ranked(Struct):
    session: int
    tier: int
    minor: bool
    ended: int
    parts: dict[str, float]  # what the score is made from
    partial: bool = True  # the session lacks some of the terms
    terms: list[Term] = []  # to show in the best match, the most telling first
    match: Match | None = None  # the best passage
    entry: Entry | None = None  # the best match instead, if that lies in tool text

    @property
    def score(self) -> float:
        return sum(self.parts.values())

    def order(self) -> tuple[bool, bool, int, float, int]:
        return self.tier > LOOSE, not self.minor, self.tier, self.score, self.ended


def rank_sessions(
    home: Home, query: Query, filters: SessionFilter, limit: int, query_vector: QueryVector | None = None
) -> list[Ranked]:
    """The sessions that best match what someone searched for.

    Vectors reorder within a tier and add to the lowest, so an exact identifier or error stays first.
    """
    scope = Scope(home, filters)
    meaning = Meaning.of(scope, query_vector)
    if query_vector and query_vector.mode == "semantic":
        query = Query(query.text, ())
    return _Ranking(scope, query, meaning, limit).best() if query.terms or meaning else []


class _Ranking:
    def __init__(self, scope: Scope, query: Query, meaning: Meaning | None, limit: int) -> None:
        self.scope, self.query, self.meaning, self.limit = scope, query, meaning, limit
        self.wanted = [Clue(scope, term) for term in query.terms]
        self.phrase = Clue(scope, query.phrase) if query.phrase else None
        # Tool text is slow to look up, and adds little where enough sessions have said every term.
        said_all = scope.sessions.intersection(*(clue.in_talk for clue in self.wanted))
        self.counts_tool_text = len(said_all) < limit
        self.titled = self._titled()
        self.whole = self._holding(self.wanted)
        is_found_as_typed = len(self.wanted) == 1 and self.whole
        self.clues = self.wanted + ([] if is_found_as_typed else piece_clues(scope, query))
        self.weight = sum(clue.session_weight for clue in self.clues)

    def best(self) -> list[Ranked]:
        ranked = {found.session: found for found in self._by_all_words(self._candidates())}
        likely = nlargest(self.limit, ranked.values(), key=Ranked.order)
        finalists = {found.session: found for found in likely}
        for session, matches in self._passages(likely).items():
            if session in ranked or any(map(self._is_related, matches)):
                facts = self.scope.facts([session])[session]
                finalists[session] = ranked.get(session) or self._unscored(session, facts)
                self._add_passages(finalists[session], matches)
        may_be_pasted = _MACHINE_TEXT.search(self.query.text) is not None
        for found in finalists.values():
            if found.tier == PHRASE or (self.counts_tool_text and (found.tier > LOOSE or may_be_pasted)):
                self._look_at_tool_text(found)
        best = nlargest(self.limit, finalists.values(), key=Ranked.order)
        for found in best:
            if not (found.match or found.entry):
                self._look_at_tool_text(found)
        return best

    def _titled(self) -> dict[Term, set[int]]:
        """For each term and piece of one, the sessions that have it in a title that an agent or a person gave."""
        titles = {key: title for key, title in given_titles(self.scope.db).items() if key in self.scope.sessions}
        keys, texts = list(titles), Haystacks(titles.values())
        terms = self.query.terms + self.query.pieces
        return {term: {keys[place] for place in texts.counts(term)} for term in terms}

    def _holders(self, clue: Clue) -> set[int]:
        return self.titled[clue.term].union(clue.holders if self.counts_tool_text else clue.in_talk)

    def _holding(self, clues: Sequence[Clue]) -> set[int]:
        """The sessions that hold all of these terms, wherever."""
        return set.intersection(*map(self._holders, clues)) if clues else set()

    def _candidates(self) -> dict[int, int]:
        """The tier of each session that holds enough to be shown."""
        pieces = self.clues[len(self.wanted) :]
        if len(self.wanted) == 1 and pieces and self.query.text.isascii():  # "py" alone is no answer to a path
            return dict.fromkeys(self._holding(pieces), LOOSE)
        tiers = dict.fromkeys(set().union(*map(self._holders, self.clues)), LOOSE)
        if self._is_keywords():
            tiers |= dict.fromkeys(self.whole, EVERY_KEYWORD)
        elif identifiers := [clue for clue in self.wanted if _IDENTIFIER.search(clue.term.text)]:
            tiers |= dict.fromkeys(self._holding(identifiers), EVERY_KEYWORD)
        if self.phrase:
            tiers |= dict.fromkeys(self.phrase.holders, PHRASE)
        return tiers

    def _is_keywords(self) -> bool:
        """Whether the query is a few keywords, all of which are wanted, rather than a description."""
        is_short = len(self.query.text.split()) <= _KEYWORDS or '"' in self.query.text
        return len(self.wanted) == 1 or (is_short and len(self.wanted) <= _KEYWORDS)

    def _unscored(self, session: int, facts: SessionFacts, tier: int = LOOSE) -> Ranked:
        return Ranked(session, tier, facts.minor, facts.ended, {}, partial=session not in self.whole)

    def _by_all_words(self, tiers: dict[int, int]) -> Iterable[Ranked]:
        """Each session, scored by BM25 as one document, by its title and by any date in the query."""
        usual_size = self.scope.talk_size / max(len(self.scope.sessions), 1) + 1
        periods = [(period, self._period_weight(*period)) for period in mentioned_days(self.query.text)]
        for session, facts in self.scope.facts(tiers).items():
            damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * facts.talk_size / usual_size)
            words = title = 0.0
            for clue in self.clues:
                if count := clue.in_talk.get(session):
                    words += clue.session_weight * count * (SATURATION + 1) / (count + damping)
                elif self.counts_tool_text and (count := clue.in_work.get(session)):
                    words += clue.work_weight * WORK_WEIGHT * 2 * count / (count + 1 + damping / 4)
                if session in self.titled[clue.term]:
                    title += clue.session_weight
            words += sum(weight for (first, last), weight in periods if facts.started <= last and facts.ended >= first)
            found = self._unscored(session, facts, tiers[session])
            found.parts["words"] = SESSION_WEIGHT * words / self.weight
            if title:
                found.parts["title"] = TITLE_WEIGHT * title / self.weight
            yield found

    def _period_weight(self, first: int, last: int) -> float:
        every = self.scope.facts(self.scope.sessions).values()
        active = sum(facts.ended >= first and facts.started <= last for facts in every)
        return DATE_WEIGHT * inverse_frequency(active, len(self.scope.sessions))

    def _passages(self, likely: list[Ranked]) -> dict[int, list[Match]]:
        """By session, the passages of the likeliest chunks, and of the best chunk of each likely session."""
        scores = likeliest_chunks(self.clues)
        for chunk in self.phrase.talk if self.phrase else ():
            scores[chunk] += self.weight
        by_score = sorted(scores, key=scores.__getitem__, reverse=True)
        best_of_session = {chunk >> POSITION_BITS: chunk for chunk in reversed(by_score)}
        chunks = [best_of_session[found.session] for found in likely if found.session in best_of_session]
        if len(self.clues) > 1:
            chunks += by_score[:CHUNKS_READ]
        if self.meaning:
            chunks += self.meaning.nearest_chunks(NEAREST_PASSAGES, self.limit)
        return by_session(score_passages(self.scope, chunks, self.clues, self.meaning))

    def _is_related(self, match: Match) -> bool:
        """Whether its meaning alone earns its session a place. A search by meaning only shows the nearest of any."""
        return match.near is not None and (match.near.margin >= 0 or not self.clues)

    def _add_passages(self, found: Ranked, matches: list[Match]) -> None:
        best = best_passages(matches)
        if not best:
            return
        weighted = list(zip(best, BEST_WEIGHTS, strict=False))
        found.parts["passage"] = sum(match.words * weight for match, weight in weighted)
        if self.meaning:
            found.parts["meaning"] = sum((match.score - match.words) * weight for match, weight in weighted)
        if found.tier == PHRASE and self.phrase:
            phrase = self.phrase.term
            holding = (match for match in matches if match.terms and Haystack(match.passage.text).first(phrase))
            if exact := max(holding, key=attrgetter("score"), default=None):
                found.match, found.terms = exact, [phrase, *exact.terms]
                return
        if found.tier > LOOSE:  # what put it there is to be shown, however near another passage is
            best = best_passages(match for match in matches if match.terms)
        if best and (best[0].terms or self._is_related(best[0]) or found.parts.get("words")):
            found.match, found.terms = best[0], best[0].terms

    def _look_at_tool_text(self, found: Ranked) -> None:
        """Show a tool's text where it matches better than any passage, and reward terms that stand together in it."""
        exact = [self.phrase] if self.phrase and found.tier == PHRASE else []
        clues = exact or sorted((clue for clue in self.clues if clue.holders), key=lambda clue: -clue.work_weight)
        whole = sum(clue.work_weight for clue in clues)
        needed = _MOST_OF_A_LINE * whole if found.match else 0
        to_beat = max(needed, sum(clue.work_weight for clue in clues if clue.term in found.terms))
        held: dict[int, float] = defaultdict(float)
        for clue in clues:
            for chunk in clue.chunks_of(found.session):
                held[chunk] += clue.work_weight
        if not held or max(held.values()) <= to_beat:
            return
        entries = chunk_entries(self.scope.db, max(held, key=held.__getitem__))
        weight, entry, terms = _closest_terms(entries, clues, to_beat)
        if entry:
            found.match, found.entry, found.terms = None, entry, terms
            if weight >= _MOST_OF_A_LINE * whole:
                found.parts["passage"] = max(found.parts.get("passage", 0), TOOL_LINE_WEIGHT * weight / whole)


def _closest_terms(
    entries: list[Entry], clues: Sequence[Clue], to_beat: float
) -> tuple[float, Entry | None, list[Term]]:
    """The entry in which the most weight of terms stands within a line or two, with that weight and those terms."""
    best: tuple[float, Entry | None, list[Term]] = (to_beat, None, [])
    whole = sum(clue.work_weight for clue in clues)
    for entry in entries:
        lines = _lines_by_clue(Haystack(full_text(entry)), clues, best[0])
        for line in set().union(*lines.values()):
            near = [clue for clue, held in lines.items() if line in held or line + 1 in held]
            weight = sum(clue.work_weight for clue in near)
            if weight > best[0]:
                best = weight, entry, [clue.term for clue in near]
        if best[0] >= whole:
            break
    return best


def _lines_by_clue(haystack: Haystack, clues: Sequence[Clue], to_beat: float) -> dict[Clue, set[int]]:
    """Where each term stands in a text. It is empty, and the search ends, once too much weight is missing."""
    lines, possible = {}, list(clues)
    for clue in clues:
        lines[clue] = {start // _LINE_CHARS for start, _ in islice(haystack.find(clue.term), 50)}
        if not lines[clue]:
            possible.remove(clue)
            if sum(other.work_weight for other in possible) <= to_beat:
                return {}
    return lines
