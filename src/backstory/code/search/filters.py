"""Keeping a search to a folder, a file, a glob or some extensions."""

import fnmatch
import os
from collections.abc import Sequence
from pathlib import Path

from backstory.code.index.snapshot import Snapshot
from backstory.code.search.keywords import Scores
from backstory.core.errors import BackstoryError
from backstory.core.paths import relative


def narrowed(index: Snapshot, weights: Scores, folder: str | Path, path: str, extensions: Sequence[str]) -> Scores:
    """The files' weights, with 0 for each that is not wanted. Asking for a path lifts its files' demotion."""
    paths = [file.path for file in index.files]
    inside = under_path(paths, index.root, folder, path)
    if not any(inside):
        raise BackstoryError(
            "unknown_path", "No indexed file is under {path!r}.", "Give a folder, file or glob.", path=path
        )
    if path:
        weights = weights / weights[inside].max()
    return weights * inside * with_extension(paths, extensions)


def under_path(paths: list[str], root: Path, folder: str | Path, path: str) -> list[bool]:
    """Whether each file is under `path`, which may be meant from the folder, from the root, or from anywhere."""
    if not path:
        return [True] * len(paths)
    given = path.replace("\\", "/")
    places = [relative(os.path.realpath(os.path.join(base, given)), str(root)) for base in (folder, root)]
    patterns = [f"{place}/".lstrip("/") for place in places if place is not None]
    for pattern in (*patterns, f"*/{given.strip('/')}/"):
        inside = [_starts_with(f"{each}/", pattern) for each in paths]
        if any(inside):
            break
    return inside


def _starts_with(path: str, pattern: str) -> bool:
    if "*" in pattern or "?" in pattern:
        return fnmatch.fnmatchcase(path, pattern.replace("**/", "*") + "*")
    return path.startswith(pattern)


def with_extension(paths: list[str], extensions: Sequence[str]) -> list[bool]:
    """Whether each file has one of the extensions, which may be written `py`, `.py`, `*.py` or `py,ts`."""
    if not extensions:
        return [True] * len(paths)
    endings = tuple(f".{each.strip().lstrip('*.').lower()}" for listed in extensions for each in listed.split(","))
    return [each.lower().endswith(endings) for each in paths]
