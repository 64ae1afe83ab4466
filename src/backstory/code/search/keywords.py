"""Scoring every file and every chunk by a query's words."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from backstory.code.index import vocabulary
from backstory.code.index.postings import COUNT_BITS, MAX_COUNT, postings_of
from backstory.code.index.snapshot import CHUNK_FIELDS, Snapshot
from backstory.code.search.synonyms import synonyms_of
from backstory.core.database import rows
from backstory.core.query import parse_query
from backstory.core.ranking import rarity
from backstory.core.terms import is_cjk

Scores = NDArray[np.float64]
Places = NDArray[np.intp]

# BM25's saturation and length normalisation.
_SATURATION, _BY_LENGTH = 1.2, 0.75
# Words about the question rather than about the code.
_ASKING = "code implement implemented implementation work works logic function method class defined located find"
_ASKING_TERMS = frozenset(vocabulary.terms_in(_ASKING))
_ASKING_WEIGHT = 0.3
_JOINED_WEIGHT = 0.5  # `time out` may be written `timeout`
_SYNONYM_WEIGHT = 0.6
_NOWHERE = np.empty(0, np.intp), np.empty(0, np.uint32)


class Table:
    """The snapshot's chunks in one row, file after file."""

    def __init__(self, index: Snapshot) -> None:
        files = index.files
        counts = np.array([file.chunk_count for file in files], np.intp)
        self.first = np.concatenate([[0], np.cumsum(counts)]).astype(np.intp)  # of each file, and then the total
        self.file_of = np.repeat(np.arange(len(files)), counts)
        self.place_of = {file.id: place for place, file in enumerate(files)}
        fields = np.frombuffer(b"".join(file.chunks for file in files), np.int32).reshape(-1, CHUNK_FIELDS)
        self.symbol_of, sizes = fields[:, 2], fields[:, 3]
        self.chunk_damping = _damping(sizes)
        self.file_sizes = np.bincount(self.file_of, sizes, len(files))
        self.file_damping = _damping(self.file_sizes)
        # Where each segment's chunks are in the row; -1 for those of files that have changed since.
        segments = dict(rows(index.db, "SELECT id, chunks FROM segment"))
        self._offsets = dict(zip(segments, np.cumsum([0, *segments.values()]).tolist(), strict=False))
        starts = np.array([self._offsets.get(file.segment, 0) + file.first_chunk for file in files], np.intp)
        is_indexed = np.repeat(np.array([file.segment in segments for file in files], np.bool_), counts)
        row = np.flatnonzero(is_indexed)
        self._row = np.full(sum(segments.values()), -1, np.intp)
        self._row[row + np.repeat(starts - self.first[:-1], counts)[row]] = row
        self._db = index.db

    def holders(self, term: str) -> dict[str, tuple[Places, NDArray[Any]]]:
        """The chunks that hold a term and how often, by its mark; "" is the plain term."""
        by_mark: dict[str, list[tuple[int, bytes]]] = {}
        for marked, segment, packed in postings_of(self._db, term, term + vocabulary.IN_FOLDER_NAME):
            by_mark.setdefault(marked[len(term) :], []).append((self._offsets[segment], packed))
        found = {}
        for mark, parts in by_mark.items():
            entries = np.frombuffer(b"".join([packed for _, packed in parts]), np.uint32)
            offsets = np.array([offset for offset, _ in parts]).repeat([len(packed) // 4 for _, packed in parts])
            chunks = self._row[(entries >> COUNT_BITS) + offsets]
            is_current = chunks >= 0
            chunks, entries = chunks[is_current], entries[is_current]
            if len(chunks):
                found[mark] = chunks, entries & MAX_COUNT
        return found

    def best_in_each_file(self, scores: Scores) -> Scores:
        return np.maximum.reduceat(scores, self.first[:-1])


def _damping(sizes: NDArray[Any]) -> Scores:
    """BM25's constant for each length: the count at which a term earns half of its weight."""
    typical = max(float(sizes.mean()), 1) if len(sizes) else 1
    return np.asarray(_SATURATION * (1 - _BY_LENGTH + _BY_LENGTH * sizes / typical), np.float64)


class Evidence(Struct):
    """The share of a query that each chunk or file covers, with rare words counting for more."""

    chunk_text: Scores
    chunk_name: Scores
    file_text: Scores
    file_name: Scores
    folder_name: Scores
    weights: dict[str, float]  # of the terms that occur somewhere
    known: float = 0  # the share of the query that does


def query_terms(query: str) -> dict[str, float]:
    """A query's terms, each with its weight before rarity counts."""
    words = [term.text for term in parse_query(query).terms]
    terms = {
        term: _ASKING_WEIGHT if term in _ASKING_TERMS else 1.0 for word in words for term in vocabulary.terms_in(word)
    }
    terms = {term: weight for term, weight in terms.items() if not term.startswith(vocabulary.NAME_START)}
    # Pairs of Chinese characters say more than single ones.
    return {term: weight for term, weight in terms.items() if len(term) > 1 or len(terms) == 1 or not is_cjk(term)}


def _joined_terms(query: str) -> list[str]:
    """Each two neighbouring words as one term."""
    words = re.findall(r"[a-z]{2,}", query.lower())[:40]
    return [vocabulary.stem(first + second) for first, second in pairwise(words)]


def gather(table: Table, query: str) -> Evidence:
    """Score every chunk and file by BM25, and by the names of its symbol, file and folder."""
    chunks, files = len(table.file_of), len(table.file_sizes)
    found = Evidence(np.zeros(chunks), np.zeros(chunks), np.zeros(files), np.zeros(files), np.zeros(files), {})
    asked = query_terms(query)
    whole = 0.0
    for term, weight in {**dict.fromkeys(_joined_terms(query), _JOINED_WEIGHT), **asked}.items():
        by_mark = table.holders(term)
        if not by_mark and term not in asked:
            continue
        holders, counts = by_mark.get("", _NOWHERE)
        in_files = np.bincount(table.file_of[holders], counts, files)
        weight *= (rarity(int(np.count_nonzero(in_files)), files) + rarity(len(holders), chunks)) / 2
        if term in asked:
            whole += weight
        if by_mark:
            found.weights[term] = weight
        found.chunk_text[holders] += weight * counts / (counts + table.chunk_damping[holders])
        found.file_text += weight * in_files / (in_files + table.file_damping)
        named = by_mark.get(vocabulary.IN_NAME, _NOWHERE)[0]
        found.chunk_name[named] += weight
        if term in asked:
            synonyms = [each for each in synonyms_of(term) if each not in asked]
            found.chunk_name[np.setdiff1d(_named_with(table, synonyms), named)] += _SYNONYM_WEIGHT * weight
        found.file_name[table.file_of[by_mark.get(vocabulary.IN_FILE_NAME, _NOWHERE)[0]]] += weight
        found.folder_name[table.file_of[by_mark.get(vocabulary.IN_FOLDER_NAME, _NOWHERE)[0]]] += weight
    for scores in (found.chunk_text, found.chunk_name, found.file_text, found.file_name, found.folder_name):
        scores /= whole or 1
    found.known = sum(weight for term, weight in found.weights.items() if term in asked) / (whole or 1)
    return found


def _named_with(table: Table, terms: list[str]) -> Places:
    """The chunks whose symbols' names have any of these terms."""
    holders = [table.holders(term + vocabulary.IN_NAME).get("", _NOWHERE)[0] for term in terms]
    return np.concatenate([_NOWHERE[0], *holders])
