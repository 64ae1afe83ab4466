"""Reading a batch of files into rows for the index. This is the part that runs in worker processes."""

import gc
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from backstory.code.index import vocabulary
from backstory.code.index.postings import SegmentBuilder
from backstory.code.index.roles import module_path
from backstory.code.index.vocabulary import terms_in
from backstory.code.index.walker import read_source
from backstory.code.source import ParsedSource, decode, digest_of, parse_source
from backstory.code.syntax.facts import Facts, Outline
from backstory.code.syntax.packing import pack_calls, pack_definitions
from backstory.code.syntax.typenames import base_names


class FileRows(Struct, array_like=True, gc=False):
    path: str
    digest: bytes = b""
    size: int = 0
    skipped: str = ""
    problem: str = ""
    first_chunk: int = 0
    chunks: bytes = b""
    outline: bytes = b""
    calls: bytes = b""
    symbols: list[tuple[str, str, str]] = []  # name, container, kind
    namespaces: set[str] = set()


class Batch(Struct, array_like=True):
    files: list[FileRows]
    chunks: int
    postings: list[tuple[str, bytes]]


def read_packed(root: str, paths: list[str], max_bytes: int) -> bytes:
    """`read_batch` for a worker process. Reading makes no cycles, so the collector would only cost time."""
    gc.disable()
    packed = msgspec.msgpack.encode(read_batch(root, paths, max_bytes))
    gc.freeze()  # or the worker would collect as it ends, while the user waits
    return packed


def read_batch(root: str, paths: list[str], max_bytes: int) -> Batch:
    segment, folder = SegmentBuilder(), Path(root)
    files = [_read_file(folder, path, max_bytes, segment) for path in paths]
    return Batch(files, segment.chunks, segment.packed())


def _read_file(root: Path, path: str, max_bytes: int, segment: SegmentBuilder) -> FileRows:
    content, skipped = read_source(root, path, max_bytes)
    digest = digest_of(content) if content or not skipped else b""
    rows = FileRows(path, digest, skipped=skipped, first_chunk=segment.chunks)
    if skipped:
        return rows
    source = parse_source(path, decode(content))
    outline, aliases = source.facts.outline, source.facts.aliases()
    rows.size, rows.problem = len(content), source.facts.problem
    rows.chunks = _index_chunks(source, {*_file_terms(source.facts, aliases), *_path_terms(path)}, segment)
    rows.outline, rows.calls = pack_definitions(source.facts, aliases), pack_calls(source.facts)
    rows.symbols = [(symbol.name, outline.container(symbol), symbol.kind) for symbol in outline.symbols]
    rows.namespaces = set(_namespaces(outline))
    return rows


def _index_chunks(source: ParsedSource, marked: set[str], segment: SegmentBuilder) -> bytes:
    """Add a file's chunks to the segment, and return their packed table. `marked` goes with the first chunk."""
    symbols = source.facts.outline.symbols
    table = array("i")
    for chunk in source.chunks:
        counts = Counter(terms_in("\n".join(source.lines[chunk.start - 1 : chunk.end])))
        if chunk.symbol >= 0 and chunk.start <= symbols[chunk.symbol].line <= chunk.end:
            marked.update([term + vocabulary.IN_NAME for term in terms_in(symbols[chunk.symbol].name)])
        segment.add_chunk(counts, marked)
        table.extend((chunk.start, chunk.end, chunk.symbol, counts.total()))
        marked.clear()
    return table.tobytes()


def _path_terms(path: str) -> Iterator[str]:
    folder, _, name = module_path(path).rpartition("/")
    yield from (term + vocabulary.IN_FILE_NAME for term in terms_in(name))
    yield from (term + vocabulary.IN_FOLDER_NAME for term in terms_in(folder))


def _file_terms(facts: Facts, aliased: Iterable[str]) -> Iterator[str]:
    """The marked terms that let the graph find the few files that a question concerns."""
    yield from (vocabulary.CALLS + name for name in {call.callee[-1] for call in facts.calls})
    if any(call.route for call in facts.calls):
        yield vocabulary.HAS_ROUTES
    if facts.outline.shares_imports:
        yield vocabulary.SHARES_IMPORTS
    for symbol in facts.outline.symbols:
        if symbol.route:
            yield vocabulary.HAS_ROUTES
        yield from (vocabulary.EXTENDS + name for name in base_names(symbol))
    yield from (vocabulary.ALIASES + original for original in aliased)


def _namespaces(outline: Outline) -> Iterator[str]:
    """Each namespace that a file opens, and each above those."""
    blocks = (symbol for symbol in outline.symbols if symbol.kind == "namespace")
    opened = [outline.package, *(f"{outline.container(block)}.{block.name}".lstrip(".") for block in blocks)]
    if outline.language == "ruby":  # Rails makes the module of `class Admin::Books` by itself
        opened += [outline.container(symbol) for symbol in outline.symbols if symbol.owner and symbol.kind == "class"]
    for name in opened:
        while name:
            yield name
            name = name.rpartition(".")[0]
