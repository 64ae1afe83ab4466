"""What a language may ask about the repository's files, to find where an import leads."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path


class Layout:
    """The paths of a repository's indexed files and manifests, all from its root."""

    def __init__(self, root: Path, paths: Collection[str]) -> None:
        self.root, self.paths = root, paths
        self._manifests: dict[str, dict[str, str]] = {}
        self._by_tail: dict[str, list[str]] = {}

    @cached_property
    def folders(self) -> set[str]:
        return {above for folder in set(map(posixpath.dirname, self.paths)) for above in upwards(folder)}

    @cached_property
    def _stems(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for stem in sorted({path.rpartition(".")[0] for path in self.paths} | self.folders):
            found[stem.rpartition("/")[2]].append(stem)
        return dict(found)

    def ending_in(self, tail: str) -> list[str]:
        """The folders, and files without their extension, whose last parts are these."""
        if tail not in self._by_tail:
            stems = self._stems.get(tail.rpartition("/")[2], ())
            self._by_tail[tail] = [stem for stem in stems if f"/{stem}".endswith(f"/{tail}")]
        return self._by_tail[tail]

    def manifests(self, name: str) -> dict[str, str]:
        """The text of each file of this name, by its folder."""
        if name not in self._manifests:
            paths = sorted(path for path in self.paths if path.rpartition("/")[2] == name)
            self._manifests[name] = {posixpath.dirname(path): self._read(path) for path in paths}
        return self._manifests[name]

    def _read(self, path: str) -> str:
        try:
            return (self.root / path).read_text("utf-8-sig", "replace")
        except OSError:
            return ""

    def file_of(self, module: str, endings: Iterable[str]) -> str | None:
        """The file that a module's path names with one of these endings."""
        candidates = ((module + ending).lstrip("/") for ending in endings)
        return next((path for path in candidates if path in self.paths), None)


def upwards(folder: str) -> Iterator[str]:
    """The folder and each above it, ending with the root, which is ""."""
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
    yield ""


def join(*parts: str) -> str:
    """Join paths and resolve any `..`. The root is the empty path."""
    path = posixpath.normpath("/".join(filter(None, parts)))
    return "" if path == "." else path


def shared_depth(first: str, second: str) -> int:
    """How many leading parts two paths have in common."""
    depth = 0
    for ours, theirs in zip(first.split("/"), second.split("/"), strict=False):
        if ours != theirs:
            break
        depth += 1
    return depth
