"""The branch's hits that the working tree cannot give, each with the place that it earns among all files."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from backstory.code.index.paths import role_of
from backstory.code.search.hits import SIGNATURE_CHARS, Hit, Mode
from backstory.code.search.keywords import query_terms
from backstory.code.search.ranking import DEFINES_QUERY, KEYWORD_WEIGHT, SECOND_NEAREST, is_name, role_weights, unquoted
from backstory.code.search.snippets import best_line, excerpt
from backstory.code.source import decode, digest_of
from backstory.code.syntax.chunks import Chunk
from backstory.code.syntax.expressions import split_name
from backstory.code.team import layout
from backstory.code.team.links import Link, View
from backstory.code.team.reader import Row
from backstory.core.embedding import load_embedder
from backstory.core.ranking import fuse
from backstory.core.redaction import redact
from backstory.core.text import one_line

_CHUNKS = 300  # from each of the two searches
_COSINE_SPREAD = 0.05  # a usual standard deviation; Milvus gives only the nearest, so the real one is unknown
_MOST_FILES = 50


class Question(Struct, frozen=True):
    query: str
    mode: Mode
    limit: int
    docs: bool
    tests: bool
    snippet_chars: int
    keeps: Callable[[list[str]], list[bool]] | None  # by path and extension


class Placed(Struct, frozen=True):
    files_ahead: int
    hit: Hit


def branch_hits(link: Link, question: Question) -> list[Placed]:
    return _hits(link, link.view(), question)


def hits_without_index(link: Link, question: Question) -> list[Placed]:
    """From the whole branch, judging each hit by its file on disk: the same, absent, or changed and so left out."""
    view, kept = link.whole, []
    for placed in _hits(link, view, question):
        if (file := link.root / placed.hit.path).is_file():
            if digest_of(file.read_bytes()).hex() not in view.files[placed.hit.path].digests:
                continue
            placed.hit.branch = placed.hit.commit = ""
        kept.append(placed)
    return kept


def _hits(link: Link, view: View, question: Question) -> list[Placed]:
    if not (view.absent or view.different):
        return []
    ranked = _ranked_files(link, view, question)[: question.limit or _MOST_FILES]
    wanted = [best for path, _, best in ranked if path in view.absent or path in view.different]
    chunks = link.milvus.chunks(view.branch, wanted)
    return [
        Placed(ahead, _hit(row, score, view.branch, question))
        for ahead, (path, score, best) in enumerate(ranked)
        if (row := chunks.get(best)) and (path in view.absent or not _holds(link.root / path, row["text"]))
    ]


def _holds(file: Path, text: str) -> bool:
    return "".join(text.split()) in "".join(redact(decode(file.read_bytes())).split())


def _ranked_files(link: Link, view: View, question: Question) -> list[tuple[str, float, int]]:
    """The whole branch by BM25 and by meaning: each file with its score and its best chunk's id."""
    milvus, branch, query, among = link.milvus, view.branch, question.query, "file >= 0"
    if question.keeps:
        kept = zip(view.files.values(), question.keeps(list(view.files)), strict=True)
        among = f"file in {[file.key for file, is_kept in kept if is_kept]}"
    terms = " ".join(query_terms(query)) if question.mode != "vector" else ""
    by_terms = milvus.best_by_terms(branch, terms, among, _CHUNKS) if terms else []
    by_meaning = []
    wants_meaning = question.mode == "vector" or (question.mode == "both" and not is_name(query))
    if wants_meaning and (embedder := load_embedder()) and embedder.name == branch.model:
        by_meaning = milvus.nearest(branch, embedder.embed([redact(query)], threads=1)[0].tolist(), among, _CHUNKS)

    best = max((score for score, _ in by_terms), default=1) or 1
    floor = min((cosine for cosine, _ in by_meaning), default=0)
    name = split_name(unquoted(query))[-1]
    coverage = {row["id"]: score / best + DEFINES_QUERY * _defines(row, name, query) for score, row in by_terms}
    standing = dict.fromkeys(coverage, 0.0) | {row["id"]: (near - floor) / _COSINE_SPREAD for near, row in by_meaning}
    rows = {row["id"]: row for _, row in (*by_terms, *by_meaning)}
    files: defaultdict[str, list[Row]] = defaultdict(list)
    for row in (rows[key] for key in fuse(coverage, standing, KEYWORD_WEIGHT)):
        if (current := view.files.get(row["path"])) and current.key == row["file"]:
            files[row["path"]].append(row)

    def by_file(scores: dict[int, float]) -> dict[str, float]:
        tops = {path: sorted((scores.get(row["id"], 0) for row in its), reverse=True) for path, its in files.items()}
        return {path: top[0] + SECOND_NEAREST * sum(top[1:2]) for path, top in tops.items()}

    weights = role_weights(docs=question.docs, tests=question.tests)
    fused = fuse(by_file(coverage), by_file(standing), KEYWORD_WEIGHT)
    scored = [(path, score * weights[role_of(path)], files[path][0]["id"]) for path, score in fused.items()]
    return sorted(scored, key=lambda file: (-file[1], file[0]))


def _defines(row: Row, name: str, query: str) -> bool:
    return " " not in query.strip() and row["name"].rpartition(".")[2] == name


def _hit(row: Row, score: float, branch: layout.Branch, question: Question) -> Hit:
    first, terms = row["first_line"], query_terms(question.query)
    lines = [""] * (first - 1) + row["text"].split("\n")
    chunk = Chunk(first, len(lines), -1)
    line = row["line"] if row["name"] else best_line(lines, chunk, terms)
    hit = Hit(row["path"], line, one_line(row["name"], 100), row["kind"], first, row["last_line"], round(score, 3))
    hit.signature, hit.branch, hit.commit = one_line(row["signature"], SIGNATURE_CHARS), branch.branch, branch.commit
    if question.snippet_chars:
        hit.snippet = excerpt(lines, chunk, terms, question.snippet_chars, range(line, line + bool(row["name"])))
    return hit
