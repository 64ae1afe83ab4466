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
from backstory.code.team import layout
from backstory.code.team.git import edited_paths, keys_of_clone
from backstory.code.team.layout import Branch
from backstory.code.team.reader import TeamFile, TeamReader
from backstory.code.vectors import adopt_vectors, files_without_vectors
from backstory.core.database import EXPECTED_ERRORS, rows
from backstory.core.embedding import load_embedder, model_name
from backstory.core.errors import BackstoryError
from backstory.core.home import Home, current_home
from backstory.core.progress import Progress, silent

_SECONDS_BETWEEN_CHECKS = 5


class View(Struct, frozen=True):
    """The branch, compared with the working tree."""

    branch: Branch
    files: dict[str, TeamFile]
    absent: set[str]  # paths that the tree lacks
    different: set[str]  # paths whose local copy differs, though nobody edited it here: it is of another commit


class Link:
    def __init__(self, folder: str | Path, branch: str) -> None:
        self.root, self.name, self.milvus = tree_root(folder), branch, TeamReader()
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
        return bool(self._warming and self._warming.is_alive())

    def warm_up(self) -> None:
        """Build the local index and take the vectors, in the background."""

        def work() -> None:
            with suppress(*EXPECTED_ERRORS):  # the next search meets the same error, and reports it
                load_embedder()  # first, since the first answer needs only this
                self.view()

        self._warming = threading.Thread(target=work, name="team-link", daemon=True)
        self._warming.start()

    def _read(self, branch: Branch) -> View:
        files = self.milvus.files(branch)
        return View(branch, files, set(files), set())

    def _find(self) -> Branch:
        known = _branches_of(self.milvus, self.root)
        if not (named := [each for each in known if each.branch == self.name]):
            choices = ", ".join(dict.fromkeys(each.branch for each in known))
            raise BackstoryError("unknown_branch", f"The team index has no branch {self.name!r}.", f"It has {choices}.")
        model = model_name(current_home())
        for each in named:
            if each.format == layout.FORMAT and model in (None, each.model):
                return each
        raise layout.mismatch(named[0], model or "", "Use the team's [embedding] settings and version.")

    def view(self, progress: Progress = silent) -> View:
        """Follows new commits and local edits, and takes the vectors that they call for."""
        with self._lock:
            if self.failure or time.monotonic() > self._checked + _SECONDS_BETWEEN_CHECKS:
                found = self.milvus.branch(self.whole.branch.collection) or self._find()
                if found != self.whole.branch:
                    self.whole = self._read(found)
                self._checked = time.monotonic()
            with repository(current_home(), self.root).current(progress) as index:
                state = (self.whole.branch, index.generation, model_name(current_home()))
                if self._compared and self._compared[0] == state:
                    return self._compared[1]
                local = dict(rows(index.db, "SELECT path, digest FROM file"))
            self._adopt_vectors({file.id: file.chunk_count for file in index.files}, progress)
            self._compared = state, self._compare(local)
            return self._compared[1]

    def _adopt_vectors(self, chunk_counts: dict[int, int], progress: Progress) -> None:
        branch, files, repo = self.whole.branch, self.whole.files, repository(current_home(), self.root)
        due = [file for file in files_without_vectors(repo, branch.model) if file[1] in files]
        if not due or model_name(current_home()) != branch.model:
            return
        made: dict[str, bytes] = {}
        places: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
        for file, packed in self.milvus.packed_vectors(branch, [files[path].key for _, path, _ in due]):
            for place, key, vector in layout.unpack_vectors(packed):
                made[key] = vector
                places[file].append((place, key))
        laid_out = {
            file_id: listed
            for file_id, path, digest in (due if branch.reader == layout.reader_version(current_home()) else ())
            if digest.hex() in files[path].digests
            and (listed := places[files[path].key])
            and max(listed)[0] < chunk_counts.get(file_id, 0)
        }
        adopt_vectors(
            current_home(),
            repo,
            branch.model,
            made,
            laid_out,
            [file for file in due if file[0] not in laid_out],
            progress,
        )

    def _compare(self, local: dict[str, bytes]) -> View:
        branch, files = self.whole.branch, self.whole.files
        # A file that is here but not indexed was left out on purpose.
        absent = {path for path in files.keys() - local.keys() if not (self.root / path).exists()}
        different = {
            path for path, digest in local.items() if path in files and digest.hex() not in files[path].digests
        }
        edited = edited_paths(self.root, branch.commit, self.name) if different else None
        return View(branch, files, absent, set() if edited is None else different - edited)


def team_branches(folder: str | Path | None = None) -> list[Branch]:
    """Those of a working tree's repository, or of all repositories."""
    with closing(TeamReader()) as milvus:
        return milvus.branches() if folder is None else _branches_of(milvus, tree_root(folder))


def _branches_of(milvus: TeamReader, root: Path) -> list[Branch]:
    keys = keys_of_clone(root)
    for key in keys:
        if found := [each for each in milvus.branches(key) if each.commit]:
            return found
    remedy = "Its server needs `backstory team index URL --branch BRANCH`, run to its end."
    raise BackstoryError("unknown_repository", f"The team index has no branch of {keys[0]}.", remedy)


_links: dict[Path, Link] = {}


def link(home: Home, folder: str | Path, branch: str) -> Branch:
    """For the life of this process. It does not wait for a first local index."""
    made = Link(folder, branch)
    if repository(home, folder).is_indexed:
        made.view()
    else:
        made.warm_up()
    unlink(folder)
    _links[made.root] = made
    return made.whole.branch


def unlink(folder: str | Path) -> str | None:
    """Returns the branch that was linked."""
    if not (old := _links.pop(tree_root(folder), None)):
        return None
    old.milvus.close()
    return old.name


def is_warming(folder: str | Path) -> bool:
    """Whether the team answers searches for now, so that a server need not wait for the local index."""
    return bool((found := link_of(folder)) and found.is_warming)


def link_of(folder: str | Path) -> Link | None:
    return _links.get(tree_root(folder)) if _links else None
