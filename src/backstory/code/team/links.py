"""Binding a working tree to one of the team's branches.

The team's vectors for the files that are here are copied into the local index, which then answers for them as if it
had embedded them. Milvus is searched only for what the working tree lacks.
"""

import threading
import time
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct

from backstory.code.index.repository import repository
from backstory.code.index.walker import tree_root
from backstory.code.team import collection
from backstory.code.team.collection import Branch
from backstory.code.team.git import edited_paths, keys_of_clone
from backstory.code.team.reader import TeamFile, TeamReader
from backstory.code.vectors import adopt_vectors, files_without_vectors
from backstory.core.database import EXPECTED_ERRORS, rows
from backstory.core.embedding import load_embedder, model_name
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent

_SECONDS_BETWEEN_CHECKS = 5


class View(Struct, frozen=True):
    """The branch, compared with the working tree."""

    branch: Branch
    files: dict[str, TeamFile]
    absent: set[str]  # paths that the tree lacks
    different: set[str]  # paths whose local copy differs, though nobody edited it here: it is of another commit


class Link:
    """A connection to Milvus, for one working tree and one branch."""

    def __init__(self, home: Home, folder: str | Path, branch: str) -> None:
        self.home, self.root, self.name = home, tree_root(folder), branch
        self.milvus = TeamReader(home)
        self.failure: BackstoryError | None = None  # of the last search
        self.asking: threading.Thread | None = None
        self._lock, self._checked = threading.Lock(), time.monotonic()
        try:
            self.whole = self._read(self._find())  # the branch as if the working tree were empty
        except BackstoryError:
            self.milvus.close()
            raise
        self._warming: threading.Thread | None = None
        self._compared: tuple[object, View] | None = None

    @property
    def is_warming(self) -> bool:
        """Whether the first local index is still being built, so that the team answers searches alone."""
        return bool(self._warming and self._warming.is_alive())

    def warm_up(self) -> None:
        """Build the local index and take the vectors, in the background."""

        def work() -> None:
            with suppress(*EXPECTED_ERRORS):  # the next search meets the same error, and reports it
                load_embedder(self.home)  # first, since the first answer needs only this
                self.view()

        self._warming = threading.Thread(target=work, name="team-link", daemon=True)
        self._warming.start()

    def _read(self, branch: Branch) -> View:
        files = self.milvus.files(branch)
        return View(branch, files, set(files), set())

    def _find(self) -> Branch:
        known = _branches_of(self.milvus, self.root)
        named = [each for each in known if each.branch == self.name]
        if not named:
            choices = ", ".join(dict.fromkeys(each.branch for each in known))
            raise BackstoryError(
                "unknown_branch",
                "The team index has no branch {name!r}.",
                "It has {choices}.",
                name=self.name,
                choices=choices,
            )
        model = model_name(self.home)
        for each in named:
            if each.format == collection.FORMAT and model in (None, each.model):
                return each
        raise collection.mismatch(named[0], model or "", "Use the team's [embedding] settings and version.")

    def view(self, progress: Progress = silent) -> View:
        """Compare the branch with the tree as both are now, and take the vectors that any changes call for."""
        with self._lock:
            if self.failure or time.monotonic() > self._checked + _SECONDS_BETWEEN_CHECKS:
                found = self.milvus.branch(self.whole.branch.collection) or self._find()
                if found != self.whole.branch:
                    self.whole = self._read(found)
                self._checked = time.monotonic()
            with repository(self.home, self.root).current(progress) as index:
                state = (self.whole.branch, index.generation, model_name(self.home))
                if self._compared and self._compared[0] == state:
                    return self._compared[1]
                local = dict(rows(index.db, "SELECT path, digest FROM file"))
            self._adopt_vectors({file.id: file.chunk_count for file in index.files}, progress)
            self._compared = state, self._compare(local)
            return self._compared[1]

    def _adopt_vectors(self, chunk_counts: dict[int, int], progress: Progress) -> None:
        """Copy the team's vectors into the local index, for the files that lack them."""
        branch, files, repo = self.whole.branch, self.whole.files, repository(self.home, self.root)
        due = [file for file in files_without_vectors(repo, branch.model) if file.path in files]
        if not due or model_name(self.home) != branch.model:
            return
        made: dict[str, bytes] = {}
        places: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
        for file_key, packed in self.milvus.packed_vectors(branch, [files[file.path].key for file in due]):
            for place, key, vector in collection.unpack_vectors(packed):
                made[key] = vector
                places[file_key].append((place, key))
        is_same_reader = branch.reader == collection.reader_version(self.home)
        laid_out, others = {}, []
        for file in due:
            theirs = files[file.path]
            listed = places[theirs.key]
            is_same_file = is_same_reader and file.digest.hex() in theirs.digests
            if is_same_file and listed and all(place < chunk_counts.get(file.id, 0) for place, _ in listed):
                laid_out[file.id] = listed
            else:
                others.append(file)
        adopt_vectors(repo, branch.model, made, laid_out, others, progress)

    def _compare(self, local: dict[str, bytes]) -> View:
        branch, files = self.whole.branch, self.whole.files
        # A file that is here but not indexed was left out on purpose.
        absent = {path for path in files.keys() - local.keys() if not (self.root / path).exists()}
        different = {
            path for path, digest in local.items() if path in files and digest.hex() not in files[path].digests
        }
        edited = edited_paths(self.root, branch.commit, self.name) if different else None
        return View(branch, files, absent, set() if edited is None else different - edited)


def team_branches(home: Home, folder: str | Path | None = None) -> list[Branch]:
    """The indexed branches of a working tree's repository, or of all repositories."""
    with closing(TeamReader(home)) as milvus:
        return milvus.branches() if folder is None else _branches_of(milvus, tree_root(folder))


def _branches_of(milvus: TeamReader, root: Path) -> list[Branch]:
    keys = keys_of_clone(root)
    for key in keys:
        found = [each for each in milvus.branches(key) if each.commit]
        if found:
            return found
    remedy = "Its server needs `backstory team index URL --branch BRANCH`, run to its end."
    raise BackstoryError("unknown_repository", "The team index has no branch of {key}.", remedy, key=keys[0])


class Links:
    """A home's links, one for each working tree. They last until the home is closed."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._by_root: dict[Path, Link] = {}

    def add(self, folder: str | Path, branch: str) -> Branch:
        """Link a working tree to a branch, in place of any other. This does not wait for a first local index."""
        link = Link(self._home, folder, branch)
        if repository(self._home, folder).is_indexed:
            try:
                link.view()
            except BaseException:
                link.milvus.close()
                raise
        else:
            link.warm_up()
        self.remove(folder)
        self._by_root[link.root] = link
        return link.whole.branch

    def remove(self, folder: str | Path) -> str | None:
        """End a working tree's link, and return the name of its branch."""
        link = self._by_root.pop(tree_root(folder), None)
        if link is None:
            return None
        link.milvus.close()
        return link.name

    def of(self, folder: str | Path) -> Link | None:
        return self._by_root.get(tree_root(folder))

    def close(self) -> None:
        while self._by_root:
            _, link = self._by_root.popitem()
            link.milvus.close()
