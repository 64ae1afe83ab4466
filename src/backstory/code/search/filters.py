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
    paths = [file.path for file in index.files]
    inside = under_path(paths, index.root, folder, path)
    if not any(inside):
        raise BackstoryError("unknown_path", f"No indexed file is under {path!r}.", "Give a folder, file or glob.")
    if path:
        weights = weights / max(weight for weight, kept in zip(weights, inside, strict=True) if kept)
    return weights * inside * with_extension(paths, extensions)


def under_path(paths: list[str], root: Path, folder: str | Path, path: str) -> list[bool]:
    """`path` may be meant from the folder, from the root, or from anywhere."""
    if not path:
        return [True] * len(paths)
    given = path.replace("\\", "/")
    places = [relative(os.path.realpath(os.path.join(base, given)), str(root)) for base in (folder, root)]
    for pattern in (*(f"{place}/".lstrip("/") for place in places if place is not None), f"*/{given.strip('/')}/"):
        is_glob = "*" in pattern or "?" in pattern
        glob = pattern.replace("**/", "*") + "*"
        inside = [
            fnmatch.fnmatchcase(f"{each}/", glob) if is_glob else f"{each}/".startswith(pattern) for each in paths
        ]
        if any(inside):
            break
    return inside


def with_extension(paths: list[str], extensions: Sequence[str]) -> list[bool]:
    endings = tuple(f".{each.strip().lstrip('*.').lower()}" for listed in extensions for each in listed.split(","))
    return [each.lower().endswith(endings or "") for each in paths]
