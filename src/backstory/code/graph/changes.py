"""What the working tree's changes reach: the symbols that differ from a revision's, and their impact."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from backstory.code.graph.edges import is_test
from backstory.code.graph.impact import DEFAULT_DEPTH, Affected, Impact, impact_of
from backstory.code.graph.meanings import Subject
from backstory.code.graph.occurrences import is_plain_word
from backstory.code.graph.references import Mentions, mentions_of
from backstory.code.index.repository import repository
from backstory.code.index.roles import is_test_path
from backstory.code.index.snapshot import Snapshot
from backstory.code.languages import is_source, language_name
from backstory.code.source import Location, decode, locate, parse_source
from backstory.code.syntax.facts import Outline
from backstory.core.errors import BackstoryError
from backstory.core.git import ask_git, git_bytes, run_git
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr

_GIT_SECONDS = 60


class _Change(Struct):
    path: str  # from the index's root
    old_text: str  # empty for a new file, and for one that is not source


def diff_impact(
    home: Home, folder: str | Path, revision: str, depth: int = DEFAULT_DEPTH, progress: Progress = silent
) -> Impact:
    """The impact of all that has changed since the work left `revision`, committed or not, new files included."""
    with repository(home, folder).current(progress) as index:
        changes = list(_changes(index, revision))
        items: list[int] = []
        removed: list[Location] = []
        for done, change in enumerate(changes):
            progress(tr("Comparing files"), done, len(changes))
            index.trim()
            changed, gone = _compare(index, change)
            items += changed
            removed += gone
        own_tests = _changed_tests(index, items, changes)
        items = [item for item in items if not _is_test_case(index, item)]
        dangling = mentions_of(index, _vanished(index, removed), set(), progress)
        broken = [item for item in _holders(index, dangling) if item not in items]
        answer = impact_of(index, items + broken, depth, progress, with_members=False)
        del answer.targets[len(items) :]
        known = {(each.path, each.name) for each in answer.tests}
        answer.tests[:0] = [each for each in own_tests if (each.path, each.name) not in known]
        answer.files, answer.removed = [change.path for change in changes], removed
        answer.dangling = dangling
        return answer


def _compare(index: Snapshot, change: _Change) -> tuple[list[int], list[Location]]:
    """The items of a file's new and edited symbols, and the symbols that it no longer has."""
    if not is_source(change.path):
        return [], []
    old = parse_source(change.path, change.old_text)
    before = set(_own_texts(old.facts.outline, old.lines))
    unit = index.unit_at(change.path)
    now = _own_texts(unit.outline, index.text_of(change.path).split("\n")) if unit else []
    changed = [each for each in unit.definitions() if now[each.index] not in before] if unit else []
    names, outline = {name for name, _ in now}, old.facts.outline
    gone = [locate(change.path, outline, each) for each in outline.symbols if outline.qualified_name(each) not in names]
    return [index.item_of(each) for each in changed if each.symbol.kind not in ("namespace", "extension")], gone


def _own_texts(outline: Outline, lines: list[str]) -> list[tuple[str, str]]:
    """Each symbol's name and text. A class's text is without its methods; a function's is whole."""
    own = [set(range(symbol.start, symbol.end + 1)) for symbol in outline.symbols]
    for symbol in outline.symbols:
        if symbol.parent >= 0 and outline.symbols[symbol.parent].kind not in ("function", "method"):
            own[symbol.parent] -= set(range(symbol.start, symbol.end + 1))
    texts = ("\n".join(_code_on(lines, numbers)) for numbers in own)
    return [(outline.qualified_name(symbol), text) for symbol, text in zip(outline.symbols, texts, strict=True)]


def _code_on(lines: list[str], numbers: set[int]) -> Iterator[str]:
    """These lines, without those that are blank or only a comment."""
    for number in sorted(numbers):
        line = lines[number - 1].rstrip() if number <= len(lines) else ""
        if line and not re.match(r"\s*(?://|# |/\*.*\*/$|/\*\*$|\*/$)", line):
            yield line


def _is_test_case(index: Snapshot, item: int) -> bool:
    """Whether a symbol is a test itself, rather than something that tests use."""
    definition = index.definition(item)
    is_named_so = definition.symbol.name.lower().startswith("test")
    is_marked_so = any("test" in each.lower() for each in definition.symbol.decorators if "fixture" not in each)
    return is_test(definition) and (is_named_so or is_marked_so)


def _changed_tests(index: Snapshot, items: list[int], changes: list[_Change]) -> list[Affected]:
    """The tests that were themselves changed. One that has no name of its own is given as its file."""
    cases = [index.definition(item).location for item in items if _is_test_case(index, item)]
    tests = [Affected(each.path, each.line, each.name, 0, "", guess=False, is_entry=False) for each in cases]
    named = {each.path for each in cases}
    for path in (change.path for change in changes):
        if is_test_path(path) and language_name(path) and path in index.by_path and path not in named:
            tests.append(Affected(path, 1, "", 0, "", guess=False, is_entry=False))
    return tests


def _vanished(index: Snapshot, removed: list[Location]) -> list[Subject]:
    """The removed names to look for. One that is defined elsewhere was moved, or cannot be told from that other."""
    found = set()
    for each in removed:
        owner, _, name = each.name.rpartition(".")
        if not index.symbols_named(name) and not (each.kind == "variable" and owner and is_plain_word(name)):
            found.add(name)
    return [Subject(name) for name in sorted(found)]


def _holders(index: Snapshot, mentions: Mentions) -> list[int]:
    """The items of the symbols whose code has these mentions."""
    found = []
    for each in mentions.first:
        unit = index.unit_at(each.path) if each.kind == "use" else None
        holder = unit.at_line(each.line) if unit else None
        if holder:
            found.append(index.item_of(holder))
    return list(dict.fromkeys(found))


def _changes(index: Snapshot, revision: str) -> Iterator[_Change]:
    """The changed files of the working tree, or of each one in a folder that holds several."""
    if not index.trees:
        raise BackstoryError(
            "no_repository", "{path} is not in git.", "Give a target instead of a diff.", path=index.root
        )
    bases = {prefix: _base(index.root / prefix, revision) for prefix in index.trees}
    if all(base is None for base in bases.values()):
        raise BackstoryError(
            "unknown_revision",
            "{path} has no revision {revision!r}.",
            "Give a branch, tag or commit; the working tree is compared with it.",
            path=index.root,
            revision=revision,
        )
    for prefix, base in bases.items():
        if base is None:  # only another of the repositories has such a branch
            base = _base(index.root / prefix, "HEAD")
        yield from _changes_since(index.root / prefix, base or "", prefix)


def _base(tree: Path, revision: str) -> str | None:
    """The commit at which the work left a revision. Empty before the first commit; None for an unknown revision."""
    revision = re.sub(r"\.{2,3}(?:HEAD)?$", "", revision.strip()) or "HEAD"
    if revision.startswith("-"):
        return None
    commit = ask_git(tree, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}", seconds=_GIT_SECONDS)
    if commit is None:
        return "" if revision == "HEAD" else None
    return (ask_git(tree, "merge-base", commit.strip(), "HEAD", seconds=_GIT_SECONDS) or commit).strip()


def _changes_since(tree: Path, base: str, prefix: str) -> Iterator[_Change]:
    listing = ["ls-files", "-z", "--others", "--exclude-standard"]
    statuses = {}
    if base:
        fields = run_git(tree, "diff", "--name-status", "-z", "--no-renames", base, "--", seconds=_GIT_SECONDS)
        words = fields.split("\0")
        statuses = dict(zip(words[1::2], words[::2], strict=False))
    else:
        listing.append("--cached")
    new = [path for path in run_git(tree, *listing, seconds=_GIT_SECONDS).split("\0") if path and path[-1] != "/"]
    for path in sorted({*statuses, *new}):
        had_code = statuses.get(path, "A") != "A" and is_source(path)
        old = git_bytes(tree, "cat-file", "blob", f"{base}:{path}", seconds=_GIT_SECONDS) if had_code else b""
        yield _Change(prefix + path, decode(old))
