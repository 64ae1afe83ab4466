"""A repository's map: its main parts, its entry points and its most used symbols."""

from collections import Counter, defaultdict
from pathlib import Path

from msgspec import Struct

from backstory.code.graph.edges import Graph, is_test
from backstory.code.graph.entries import Entry, entries
from backstory.code.index import vocabulary
from backstory.code.index.postings import spread_of
from backstory.code.index.repository import repository
from backstory.code.index.roles import role_of
from backstory.code.index.snapshot import File, Snapshot
from backstory.code.index.units import Definition
from backstory.code.languages import is_source, language_name
from backstory.code.source import Location
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr

DEFAULT_TOKENS, MIN_TOKENS = 1000, 150
_TOKENS_A_PART = 55  # of the whole budget
_MAX_NAMES, _SAMPLED_FILES = 250, 6
_NAMES_A_PART = 4


class Part(Struct):
    path: str  # a folder, with a slash at its end; empty for the root
    files: int  # of code, without tests
    has_subfolders: bool  # whether `files` counts those below it too
    names: list[str]  # its most used symbols, or else its largest files


class CodeMap(Struct):
    root: str
    languages: dict[str, int]  # files of code
    tests: int  # files
    parts: list[Part]  # largest first
    entries: list[Entry]
    most_used: list[Location]  # by the number of other files that call each, estimated from a sample
    max_tokens: int  # for its text


def code_map(
    home: Home, folder: str | Path, path: str = "", max_tokens: int = DEFAULT_TOKENS, progress: Progress = silent
) -> CodeMap:
    """The map of a repository, or of the folder `path` within it."""
    from backstory.code.search.filters import under_path  # it brings numpy

    if max_tokens < MIN_TOKENS:
        raise BackstoryError(
            "bad_argument", "That budget is too small for a map.", "Give {least} or more.", least=MIN_TOKENS
        )
    with repository(home, folder).current(progress) as index:
        inside = under_path([file.path for file in index.files], index.root, folder, path)
        files = [file for file, is_inside in zip(index.files, inside, strict=True) if is_inside]
        if path and not files:
            raise BackstoryError("unknown_path", "No indexed file is under {path!r}.", "Give a folder.", path=path)
        source = [file for file in files if is_source(file.path)]
        code = [file for file in source if role_of(file.path) == "code"] or source
        paths = {file.path for file in code}
        used = _most_used(index, paths, progress)
        parts = [_part(prefix, held, used) for prefix, held in _folders(code, max_tokens // _TOKENS_A_PART)]
        starts = [each for each in entries(home, folder).entries if each.path in paths]
        languages = dict(Counter(language_name(file.path) for file in code).most_common())
        tests = sum(role_of(file.path) == "test" for file in source)
        return CodeMap(str(index.root), languages, tests, parts, starts, used, max_tokens)


def _folders(files: list[File], count: int) -> list[tuple[str, list[File]]]:
    """Divide files by folder, always splitting the largest part, while that gives no more than `count` parts."""
    parts = _split("", files)
    settled: set[str] = set()
    while waiting := parts.keys() - settled:
        largest = max(sorted(waiting), key=lambda prefix: _size(parts[prefix]))
        settled.add(largest)
        below = _split(largest, parts[largest])
        holds_most = _size(parts[largest]) * 3 > _size(files)  # then its small pieces are better cut than its large
        if holds_most or len(parts) + len(below) - 1 <= count:
            del parts[largest]
            parts |= below
    return sorted(parts.items(), key=lambda part: (-_size(part[1]), part[0]))


def _split(prefix: str, files: list[File]) -> dict[str, list[File]]:
    """A folder's files by the subfolder that holds each; its own stay under its name."""
    found = defaultdict(list)
    for file in files:
        name, slash, _ = file.path[len(prefix) :].partition("/")
        found[f"{prefix}{name}/" if slash else prefix].append(file)
    return dict(found)


def _size(files: list[File]) -> int:
    return sum(file.size for file in files)


def _part(prefix: str, files: list[File], used: list[Location]) -> Part:
    paths = {file.path for file in files}
    names = list(dict.fromkeys(each.name.partition(".")[0] for each in used if each.path in paths))
    largest = [file.path[len(prefix) :] for file in sorted(files, key=lambda file: -file.size)[:2]]
    has_subfolders = any("/" in path[len(prefix) :] for path in paths)
    return Part(prefix, len(files), has_subfolders, names[:_NAMES_A_PART] or largest)


def _most_used(index: Snapshot, paths: set[str], progress: Progress) -> list[Location]:
    """The symbols in these files that most other files call. For each name, a few of its callers are resolved."""
    names: list[str] = []
    for name, _ in spread_of(index.db, vocabulary.CALLS).most_common():
        if len(names) == _MAX_NAMES:
            break
        if any(index.file_of(item).path in paths for item, _, _ in index.symbols_named(name)):
            names.append(name)
    users: defaultdict[Location, float] = defaultdict(float)
    for done, name in enumerate(names):
        progress(tr("Mapping"), done, len(names))
        index.trim()
        callers = [file for file in index.files_with(vocabulary.CALLS + name) if role_of(file.path) == "code"]
        sample = callers[:: len(callers) // _SAMPLED_FILES + 1]
        for file in sample:
            for target in _called_from(index, file, name):
                if target.unit.path in paths and target.unit.path != file.path and not is_test(target):
                    users[target.location] += len(callers) / len(sample)
    return sorted(users, key=lambda each: (-users[each], each.path, each.line))


def _called_from(index: Snapshot, file: File, name: str) -> set[Definition]:
    """What a file's first calls of a name reach. A constructor counts as its class."""
    graph, unit = index.derived(Graph), index.unit(file)
    reached = (target for call in unit.calls.named(name)[:2] for target in graph.reach(unit, call).targets[:1])
    return {(graph.classes.enclosing(each) or each) if each.symbol.kind == "constructor" else each for each in reached}
