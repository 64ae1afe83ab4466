"""The branch's hits that the working tree cannot give, each with the place that it earns among all files."""

from collections import defaultdict
from pathlib import Path

from msgspec import Struct

from backstory.code.index.roles import role_of
from backstory.code.search.filters import under_path, with_extension
from backstory.code.search.keywords import query_terms
from backstory.code.search.ranking import DEFINES_QUERY, KEYWORD_WEIGHT, SECOND_NEAREST, role_weights
from backstory.code.search.records import SIGNATURE_CHARS, CodeQuery, Hit, unquoted
from backstory.code.search.snippets import best_line, excerpt
from backstory.code.source import decode, digest_of
from backstory.code.syntax.chunks import Chunk
from backstory.code.syntax.expressions import split_name
from backstory.code.team.collection import Branch
from backstory.code.team.links import Link, View
from backstory.code.team.reader import Row
from backstory.core.embedding import load_embedder
from backstory.core.ranking import fuse
from backstory.core.redaction import redact
from backstory.core.text import one_line

_CHUNKS = 300  # from each of the two searches
_COSINE_SPREAD = 0.05  # a usual standard deviation; Milvus gives only the nearest, so the real one is unknown
_MAX_FILES = 50
_SNIPPET_SHARES = 4  # a hit gets one of this many shares of the room for snippets


class Placed(Struct, frozen=True):
    files_ahead: int
    hit: Hit


def branch_hits(link: Link, folder: str | Path, query: CodeQuery) -> list[Placed]:
    """The hits in files that the working tree lacks, or has from another commit."""
    return _hits(link, link.view(), folder, query)


def hits_without_index(link: Link, folder: str | Path, query: CodeQuery) -> list[Placed]:
    """Hits from the whole branch, each judged by its file on disk: the same, absent, or changed and so left out."""
    view, kept = link.whole, []
    for placed in _hits(link, view, folder, query):
        file = link.root / placed.hit.path
        if file.is_file():
            if digest_of(file.read_bytes()).hex() not in view.files[placed.hit.path].digests:
                continue
            placed.hit.branch = placed.hit.commit = ""
        kept.append(placed)
    return kept


def _hits(link: Link, view: View, folder: str | Path, query: CodeQuery) -> list[Placed]:
    if not (view.absent or view.different):
        return []
    among = _file_condition(link.root, view, folder, query)
    ranked = _ranked_files(link, view, among, query)[: query.limit or _MAX_FILES]
    wanted = [best for path, _, best in ranked if path in view.absent or path in view.different]
    chunks = link.milvus.chunks(view.branch, wanted)
    found = []
    for ahead, (path, score, best) in enumerate(ranked):
        row = chunks.get(best)
        if row and (path in view.absent or not _holds(link.root / path, row["text"])):
            found.append(Placed(ahead, _hit(row, score, view.branch, query)))
    return found


def _file_condition(root: Path, view: View, folder: str | Path, query: CodeQuery) -> str:
    """A Milvus filter for the files that a query's path and extensions allow."""
    if not (query.path or query.extensions):
        return "file >= 0"
    paths = list(view.files)
    inside, of_kind = under_path(paths, root, folder, query.path), with_extension(paths, query.extensions)
    keys = [view.files[path].key for place, path in enumerate(paths) if inside[place] and of_kind[place]]
    return f"file in {keys}"


def _holds(file: Path, text: str) -> bool:
    """Whether a local file has a chunk's text, apart from its layout."""
    return "".join(text.split()) in "".join(redact(decode(file.read_bytes())).split())


def _ranked_files(link: Link, view: View, among: str, query: CodeQuery) -> list[tuple[str, float, int]]:
    """Rank the whole branch by BM25 and by vectors: each file with its score and its best chunk's id."""
    terms = " ".join(query_terms(query.text)) if query.mode != "vector" else ""
    by_terms = link.milvus.best_by_terms(view.branch, terms, among, _CHUNKS) if terms else []
    by_vector = []
    embedder = load_embedder(link.home) if query.wants_vectors else None
    if embedder and embedder.name == view.branch.model:
        vector = embedder.embed([redact(query.text)], threads=1, is_query=True)[0]
        by_vector = link.milvus.nearest(view.branch, vector.tolist(), among, _CHUNKS)

    best = max((score for score, _ in by_terms), default=1) or 1
    floor = min((cosine for cosine, _ in by_vector), default=0)
    coverage = {row["id"]: score / best + _name_bonus(row, query.text) for score, row in by_terms}
    standing = dict.fromkeys(coverage, 0.0) | {row["id"]: (near - floor) / _COSINE_SPREAD for near, row in by_vector}
    rows = {row["id"]: row for _, row in (*by_terms, *by_vector)}
    files: defaultdict[str, list[Row]] = defaultdict(list)
    for row_id in fuse(coverage, standing, KEYWORD_WEIGHT):
        row = rows[row_id]
        current = view.files.get(row["path"])
        if current and current.key == row["file"]:  # else it is of an outdated version
            files[row["path"]].append(row)

    def by_file(scores: dict[int, float]) -> dict[str, float]:
        tops = {path: sorted((scores.get(row["id"], 0) for row in its), reverse=True) for path, its in files.items()}
        return {path: top[0] + SECOND_NEAREST * sum(top[1:2]) for path, top in tops.items()}

    weights = role_weights(docs=query.docs, tests=query.tests)
    fused = fuse(by_file(coverage), by_file(standing), KEYWORD_WEIGHT)
    scored = [(path, score * weights[role_of(path)], files[path][0]["id"]) for path, score in fused.items()]
    return sorted(scored, key=lambda file: (-file[1], file[0]))


def _name_bonus(row: Row, text: str) -> float:
    """What a chunk earns for defining the name that is the whole query."""
    name = split_name(unquoted(text))[-1]
    defines_it = " " not in text.strip() and row["name"].rpartition(".")[2] == name
    return DEFINES_QUERY if defines_it else 0


def _hit(row: Row, score: float, branch: Branch, query: CodeQuery) -> Hit:
    first, terms = row["first_line"], query_terms(query.text)
    lines = [""] * (first - 1) + row["text"].split("\n")  # so that each line has its number
    chunk = Chunk(first, len(lines), -1)
    line = row["line"] if row["name"] else best_line(lines, chunk, terms)
    hit = Hit(row["path"], line, one_line(row["name"], 100), row["kind"], first, row["last_line"], round(score, 3))
    hit.signature = one_line(row["signature"], SIGNATURE_CHARS)
    hit.branch, hit.commit = branch.branch, branch.commit
    if query.snippet_chars:
        shown = range(line, line + 1) if row["name"] else range(0)
        hit.snippet = excerpt(lines, chunk, terms, query.snippet_chars // _SNIPPET_SHARES, shown)
    return hit
