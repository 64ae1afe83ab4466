"""Patches as edits, one a hunk."""

import re
from collections.abc import Iterable, Iterator
from difflib import unified_diff
from itertools import groupby

from backstory.agents.base.records import Edit

PATCH_START = "*** Begin Patch"
_FILE_MARKS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ")
_MOVE_MARK = "*** Move to: "
_SEARCH_MARK = re.compile(r"SEARCH(?<=[<-]{3} SEARCH)>?(?:(?:\n:\w+_line:.*)+\n-{7})?(?=\n)")  # Roo adds line numbers
_FILE_HEADING = re.compile(r"(?m)^--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+).*\n(?=@@)")
_DIVIDER = re.compile(r"\n===={0,6}(?=\n)")
_REPLACE_MARK = re.compile(r"\n[>+]{3,9} REPLACE")


def patch_edits(patch: str) -> Iterator[Edit]:
    """The edits in the `*** Begin Patch` form that OpenAI's models write, in any agent."""
    files: list[tuple[str, list[str]]] = []
    for line in patch.partition(PATCH_START)[2].partition("\n*** End Patch")[0].replace("\r\n", "\n").split("\n"):
        if line.startswith(_FILE_MARKS):
            files.append((line, []))
        elif files:
            files[-1][1].append(line)
    for heading, body in files:
        path = heading.partition(": ")[2].strip()
        if heading.startswith("*** Add"):
            yield Edit(path, new="\n".join(line[1:] for line in body), kind="write")
        elif heading.startswith("*** Delete"):
            yield Edit(path, kind="delete")
        else:
            moved_to = ""
            if body and body[0].startswith(_MOVE_MARK):
                moved_to = body.pop(0).removeprefix(_MOVE_MARK).strip()
            yield from _hunks(path, body, moved_to)


def diff_edits(path: str, diff: str, moved_to: str = "") -> Iterator[Edit]:
    """The edits in a unified diff of one file."""
    lines = diff.replace("\r\n", "\n").removesuffix("\n").split("\n")
    first_hunk = next((number for number, line in enumerate(lines) if line.startswith("@@")), 0)
    return _hunks(path, lines[first_hunk:], moved_to)


def unified_edits(diff: str, depth: int) -> Iterator[Edit]:
    """The edits in a unified diff of any number of files, whose paths lose their first `depth` folders."""
    _, *parts = _FILE_HEADING.split(diff.replace("\r\n", "\n"))
    for before, after, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        source, target = (path.split("/", depth)[-1] for path in (before, after))
        if after == "/dev/null":
            yield Edit(source, kind="delete")
        elif before == "/dev/null":
            yield from (Edit(target, new=edit.new, kind="write") for edit in diff_edits(target, body))
        else:
            yield from diff_edits(target, body)


def edits_between(path: str, before: str, after: str) -> list[Edit]:
    """The edits that turn one whole text of a file into another."""
    if not before:
        return [Edit(path, new=after, kind="write")]
    diff = list(unified_diff(before.splitlines(), after.splitlines(), lineterm=""))
    return list(_hunks(path, diff[2:], "")) if diff else []


def block_edits(path: str, text: str) -> list[Edit]:
    """The edits in SEARCH/REPLACE blocks, as Aider, Cline and Roo Code ask for them."""
    edits = []
    for block in _SEARCH_MARK.split(text)[1:]:
        old, *rest = _DIVIDER.split(_REPLACE_MARK.split(block, 1)[0], 1)
        edits.append(Edit(path, old[1:], "".join(rest)[1:]))
    return edits


def _hunks(path: str, lines: Iterable[str], moved_to: str) -> Iterator[Edit]:
    hunks = [list(group) for is_mark, group in groupby(lines, lambda line: line.startswith("@@")) if not is_mark]
    for hunk in hunks or [[]]:
        old = "\n".join([line[1:] for line in hunk if line[:1] in "- "])
        new = "\n".join([line[1:] for line in hunk if line[:1] in "+ "])
        yield Edit(path, old, new, moved_to=moved_to)
