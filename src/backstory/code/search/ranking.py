"""Joining the evidence into one order of chunks."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from backstory.code.index.roles import Role, module_path, role_of
from backstory.code.index.snapshot import Snapshot
from backstory.code.index.units import split_item
from backstory.code.index.vocabulary import terms_in
from backstory.code.search.keywords import Evidence, Places, Scores, Table, gather
from backstory.code.search.records import CODE_LIKE, IDENTIFIER, unquoted
from backstory.code.syntax.expressions import split_name
from backstory.core.embedding.vectors import Nearness
from backstory.core.ranking import fuse

# A file's keyword score is a sum of these shares of the query.
FILE_TEXT = 1.0
BEST_CHUNK = 0.7  # words that occur together mean more than words spread over a file
CHUNK_NAME = 0.6  # within a chunk's score, for the share that its symbol's name has
FILE_NAME = 0.4
FOLDER_NAME = 0.15
WHOLE_FILE_NAME = 0.1  # when the query has every word of it
# For defining the name that is the whole query, or an identifier within it.
DEFINES_QUERY, DEFINES_WORD = 2.0, 0.3
KEYWORD_WEIGHT = 5.0  # against nearness, in its standard deviations
DEMOTION: dict[Role, float] = {"code": 1.0, "text": 0.65, "aside": 0.55, "doc": 0.55, "test": 0.45}
# A hit's score is its file's plus its chunk's own.
CHUNK_NEARNESS = 0.5  # in the chunk's own
NO_SYMBOL = 0.6  # imports and other loose lines mention much and do little
REPEAT = 0.95  # each further hit in one file
_HITS_A_FILE = 3
MIN_KNOWN = 0.35  # the share of a query whose words the repository must have
SECOND_NEAREST = 0.25
_CANDIDATES, _NEAREST = 60, 200
_ROLES = tuple(DEMOTION)
_KIND_WEIGHTS = {"class": 1.0, "interface": 1.0, "object": 1.0, "function": 0.9, "macro": 0.8, "alias": 0.8}
_OTHER_KINDS = 0.6


class VectorMatch(Struct):
    """A query, compared with a repository's vectors."""

    nearness: Nearness
    files_without: set[int]  # the ids of those that have no vectors yet
    is_related: bool  # whether anything may be near enough to be on the query's subject


class Ranked(Struct):
    file: int  # its place among the snapshot's files
    chunk: int  # its place in the file
    score: float
    symbol: int = -1  # set when the query names it


def roles(index: Snapshot) -> Places:
    return np.array([_ROLES.index(role_of(file.path)) for file in index.files], np.intp)


def role_weights(*, docs: bool, tests: bool) -> dict[Role, float]:
    """What each role's scores are multiplied by. Roles that were not asked for rank lower."""
    return {**DEMOTION, "doc": 1.0 if docs else DEMOTION["doc"], "test": 1.0 if tests else DEMOTION["test"]}


def file_weights(index: Snapshot, *, docs: bool, tests: bool) -> Scores:
    return np.array(list(role_weights(docs=docs, tests=tests).values()))[index.derived(roles)]


class Ranking:
    """One query's order of a snapshot's chunks. `weights` scale each file's score, and 0 leaves the file out."""

    def __init__(
        self, index: Snapshot, query: str, weights: Scores, vectors: VectorMatch | None, by_keyword: bool
    ) -> None:
        self.index, self.table = index, index.derived(Table)
        self.weights, self.vectors = weights, vectors
        self.query = query if by_keyword else ""
        self.evidence: Evidence = gather(self.table, self.query)
        # Squared, since in a large repository many names have one word of any query.
        self.chunk_scores = self.evidence.chunk_text + CHUNK_NAME * self.evidence.chunk_name**2
        self.named: dict[int, tuple[float, int]] = {}  # by file: the bonus, and the symbol that earns it
        self.floor = 0.0  # the nearness of what is not among the nearest
        self.near_chunks: dict[int, dict[int, float]] = {}  # by file and chunk

    def best(self, limit: int) -> list[Ranked]:
        count = max(_CANDIDATES, limit)
        self._find_named()
        if self._is_foreign():
            return []
        file_scores = self._keyword_scores()
        coverage = self._best_by_keyword(file_scores, count)
        standing = self._standing(coverage)
        for file in standing:  # some were found by meaning alone
            coverage.setdefault(file, float(file_scores[file]))
        scores = fuse(coverage, standing, KEYWORD_WEIGHT)
        weighted = {file: score * self.weights[file] for file, score in scores.items() if score > 0}
        files = sorted(weighted, key=lambda file: (-weighted[file], file))[:count]
        own = self._own_scores()
        hits = [hit for file in files for hit in self._hits_in(file, scores[file], own)]
        return sorted(hits, key=lambda hit: (-hit.score, hit.file, hit.chunk))[:limit]

    def _is_foreign(self) -> bool:
        """Whether the repository has neither the query's words nor its subject. Something is always nearest.

        A question in another script shares no words with the code, so their absence says nothing.
        """
        if self.named or not self.query or not self.query.isascii() or self.evidence.known >= MIN_KNOWN:
            return False
        return not (self.vectors and self.vectors.is_related)

    def _find_named(self) -> None:
        """Note the files that define an identifier of the query."""
        for found in list(IDENTIFIER.finditer(self.query))[:40]:
            is_whole = found[0] == unquoted(self.query)
            *owners, name = split_name(found[0])
            if not (is_whole or owners or CODE_LIKE.search(name)):
                continue
            for item, container, kind in self.index.symbols_named(name):
                if kind in ("extension", "heading", "namespace"):
                    continue
                if owners and owners[-1] not in f"{container} {self.index.file_of(item).path}":
                    continue
                bonus = (DEFINES_QUERY if is_whole else DEFINES_WORD) * _KIND_WEIGHTS.get(kind, _OTHER_KINDS)
                file_id, symbol = split_item(item)
                file = self.table.place_of[file_id]
                if bonus > self.named.get(file, (0, 0))[0]:
                    self.named[file] = bonus, symbol

    def _keyword_scores(self) -> Scores:
        """Every file's score by keyword."""
        evidence = self.evidence
        scores = FILE_TEXT * evidence.file_text + BEST_CHUNK * self.table.best_in_each_file(self.chunk_scores)
        scores += FILE_NAME * evidence.file_name + FOLDER_NAME * evidence.folder_name
        for file, (bonus, _) in self.named.items():
            scores[file] += bonus
        return scores

    def _best_by_keyword(self, scores: Scores, count: int) -> dict[int, float]:
        """The scores of the best files, with a bonus where the query spells out a file's name."""
        evidence = self.evidence
        weighted = scores * self.weights
        order = np.argsort(-weighted, kind="stable")[:count]
        found = {file: float(scores[file]) for file in order.tolist() if weighted[file] > 0}
        for file in found:
            if evidence.file_name[file]:
                name = module_path(self.index.files[file].path).rpartition("/")[2]
                words = set(terms_in(name))
                found[file] += WHOLE_FILE_NAME * len(words & evidence.weights.keys()) / max(len(words), 1)
        return found

    def _standing(self, coverage: dict[int, float]) -> dict[int, float]:
        """How near in meaning each file is, for those in `coverage` and those with the nearest vectors."""
        if self.vectors is None:
            return {}
        nearest = self.vectors.nearness.nearest(_NEAREST)
        self.floor = floor = min(nearest.values(), default=0.0)
        for item, standing in nearest.items():
            file_id, chunk = split_item(item)
            file = self.table.place_of.get(file_id)
            if file is not None and self.weights[file]:
                self.near_chunks.setdefault(file, {})[chunk] = standing
        found = {}
        for file in {*coverage, *self.near_chunks}:
            if self.index.files[file].id not in self.vectors.files_without:
                first, second, *_ = *self.near_chunks.get(file, {}).values(), floor, floor
                found[file] = first + SECOND_NEAREST * (second - floor)
        return found

    def _own_scores(self) -> Scores:
        """Each chunk's score by keyword, apart from its file's."""
        scores = KEYWORD_WEIGHT * self.chunk_scores
        return np.where(self.table.symbol_of < 0, NO_SYMBOL * scores, scores)

    def _hits_in(self, file: int, file_score: float, own_scores: Scores) -> Iterator[Ranked]:
        """A file's best chunks, one for each symbol. If the query names a symbol of the file, that is its only hit."""
        first, last = self.table.first[file : file + 2]
        scores, symbols = own_scores[first:last].copy(), self.table.symbol_of[first:last]
        for chunk, standing in self.near_chunks.get(file, {}).items():
            if chunk == 0:
                standing -= 1  # the first vector is the whole file's, and says less about this chunk
            scores[chunk] += CHUNK_NEARNESS * max(standing - self.floor, 0)
        totals = (file_score + scores) * self.weights[file]
        if file in self.named:
            bonus, symbol = self.named[file]
            total = float(totals.max() + KEYWORD_WEIGHT * bonus * self.weights[file])
            yield Ranked(file, self._chunk_of(file, symbol), total, symbol)
            return
        seen: set[int] = set()
        for chunk in np.argsort(-scores, kind="stable").tolist():
            if seen and (scores[chunk] <= 0 or len(seen) == _HITS_A_FILE):
                break
            if symbols[chunk] not in seen:
                yield Ranked(file, chunk, float(totals[chunk]) * REPEAT ** len(seen))
                seen.add(symbols[chunk])

    def _chunk_of(self, file: int, symbol: int) -> int:
        indexed = self.index.files[file]
        line = self.index.unit(indexed).symbols[symbol].line
        return next((place for place in range(indexed.chunk_count) if indexed.chunk(place).end >= line), 0)
