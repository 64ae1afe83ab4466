"""Turning the paths in a teammate's session into those of this checkout.

No log says where its author's clone was. It is the folder below which the session's files are the repository's.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from backstory.agents.base.transcript import Transcript
from backstory.core.paths import absolute, is_within, relative


def map_to_checkout(transcript: Transcript, checkout: str, committed: Collection[str]) -> None:
    """Change the session's folder, and the files that it read and edited. `committed` are those it is known to have."""
    calls = [entry.call for entry in transcript.entries if entry.call]
    paths = {path for call in calls for path in (*call.reads, *(edit.path for edit in call.edits))}
    clones = sorted(_clones(transcript.head.cwd, paths, checkout, committed), key=len, reverse=True)

    def mapped(path: str) -> str:
        for clone in clones:  # a worktree may lie within a clone, so the longest is first
            below = relative(path, clone)
            if below is not None:
                return str(Path(checkout, below))
        return absolute(path, checkout) if path else ""  # it is relative if the log does not name its folder

    for call in calls:
        call.reads = tuple(map(mapped, call.reads))
        for edit in call.edits:
            edit.path, edit.moved_to = mapped(edit.path), mapped(edit.moved_to)
    cwd = mapped(transcript.head.cwd)
    transcript.head.cwd = cwd if is_within(cwd, checkout) else checkout


def _clones(cwd: str, paths: set[str], checkout: str, committed: Collection[str]) -> list[str]:
    """The author's folders that held the repository: the one that explains most paths, then those that explain more."""

    def is_folder_here(folder: str, clone: str) -> bool:
        below = relative(folder, clone)
        return below is not None and os.path.isdir(os.path.join(checkout, below))

    def is_evidence(clone: str, file: str) -> bool:
        if file in committed:  # any project has a README.md, so far from the session's folder that is not enough
            return "/" in file or is_within(cwd, clone) or is_within(clone, cwd)
        return is_folder_here(cwd, clone) and os.path.isfile(os.path.join(checkout, file))

    explained: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        for folder, file in _splits(path):
            if is_evidence(folder, file):
                explained[folder].add(path)
    clones = []
    while any(explained.values()):
        best = max(explained, key=lambda folder: (len(explained[folder]), -len(folder), folder))
        clones.append(best)
        taken = explained.pop(best)
        explained = {folder: found - taken for folder, found in explained.items() if not is_folder_here(folder, best)}
    return clones or [cwd]


def _splits(path: str) -> Iterator[tuple[str, str]]:
    """Each folder above a path, with the rest of the path."""
    for separator in re.finditer(r"[/\\]", path[:1024]):
        folder = path[: separator.start()]
        if below := relative(path, folder):
            yield folder, below
