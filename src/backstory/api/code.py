"""Searching a repository and following its calls."""

import os
from collections.abc import Sequence
from pathlib import Path

from backstory.api.base import Methods
from backstory.code.graph.calls import Callees, Callers, callees, callers
from backstory.code.graph.changes import diff_impact
from backstory.code.graph.entries import Entries, entries
from backstory.code.graph.impact import DEFAULT_DEPTH, CallPath, Impact, call_path, impact
from backstory.code.graph.overview import DEFAULT_TOKENS, CodeMap, code_map
from backstory.code.graph.reading import DEFAULT_LINES, FileOutline, Sources, outline, show
from backstory.code.graph.references import References, references
from backstory.code.graph.targets import find_symbols
from backstory.code.graph.unused import Unused, unused
from backstory.code.index.walker import source_files, tree_root
from backstory.code.rendering import (
    callees_text,
    callers_text,
    diff_text,
    entries_text,
    found_text,
    impact_text,
    map_text,
    outline_text,
    path_text,
    references_text,
    sources_text,
    status_text,
    unused_text,
)
from backstory.code.search.records import CodeQuery, Found, Mode
from backstory.code.search.summaries import Passage, passages_of
from backstory.code.serving import FIRST_BUILD_SECONDS, serve_repository
from backstory.code.source import Location, fingerprint, symbols_in
from backstory.code.status import CodeStatus, clear_index, code_status, index_repository
from backstory.core.errors import BackstoryError
from backstory.core.projects import Project
from backstory.history.filters import project_folder
from backstory.history.freshness import Freshness

__all__ = [
    "CodeMethods",
    "Mode",
    "callees_text",
    "callers_text",
    "diff_text",
    "entries_text",
    "found_text",
    "impact_text",
    "map_text",
    "outline_text",
    "path_text",
    "references_text",
    "sources_text",
    "status_text",
    "unused_text",
]

PathOrName = str | Path | None


class RepositoryMethods(Methods):
    """For the groups whose `project` is a folder or a project's name, and by default the current folder."""

    def _folder(self, project: PathOrName) -> str:
        given = os.path.expanduser(project or ".")
        if os.path.exists(given) or os.path.dirname(given):
            return given
        self._catch_up()  # names are known from history
        return project_folder(self.home, given)


class CodeMethods(RepositoryMethods):
    """Each question sees the files as they are now. A target is a name, `Class.method`, `PATH:LINE` or a file."""

    def search(
        self,
        query: str,
        *,
        project: PathOrName = None,
        mode: Mode = "both",
        limit: int = 5,
        path: str = "",
        extensions: Sequence[str] = (),
        docs: bool = False,
        tests: bool = False,
        snippets: bool = True,
        enrich: bool = True,
        branch: str | None = None,
    ) -> Found:
        """Find code by name or by what it does, with the cards about each hit."""
        # These bring numpy and the cards, which the other questions do not need.
        from backstory.code.search.hits import search
        from backstory.code.team.links import Links
        from backstory.code.team.search import search_branch, search_linked
        from backstory.recall.ties.on_code import with_cards

        listed = [extensions] if isinstance(extensions, str) else extensions
        asked = CodeQuery(query, mode, limit, path, listed, docs=docs, tests=tests, snippets=snippets, enrich=enrich)
        folder = self._folder(project)
        link = self.home.shared(Links).of(folder)
        if branch:
            found = search_branch(self.home, folder, asked, branch, self._progress)
        elif link is None:
            found = search(self.home, self._served(folder), asked, self._progress)
        else:
            found = search_linked(link, folder if link.is_warming else self._served(folder), asked)
        return with_cards(self.home, found)

    def callers(self, target: str, *, project: PathOrName = None) -> Callers:
        """List every call of a target, and what extends or overrides it."""
        return callers(self.home, self._served(project), target, self._progress)

    def callees(self, target: str, *, project: PathOrName = None) -> Callees:
        """List what a target calls or extends."""
        return callees(self.home, self._served(project), target, self._progress)

    def refs(self, target: str, *, project: PathOrName = None) -> References:
        """List every use of a type, field, constant or function."""
        return references(self.home, self._served(project), target, self._progress)

    def show(self, target: str, *, limit: int = DEFAULT_LINES, project: PathOrName = None) -> Sources:
        """Give the source of a symbol, a file or `PATH:FIRST-LAST`, in at most `limit` lines."""
        return show(self.home, self._served(project), target, limit, self._progress)

    def outline(self, path: str, *, project: PathOrName = None) -> FileOutline:
        """List a file's symbols, with their spans and signatures."""
        return outline(self.home, self._served(project), path, self._progress)

    def map(self, path: str = "", *, max_tokens: int = DEFAULT_TOKENS, project: PathOrName = None) -> CodeMap:
        """List the main parts, entry points and most used symbols of a repository, or of a folder in it."""
        return code_map(self.home, self._served(project), path, max_tokens, self._progress)

    def impact(
        self, target: str = "", *, diff: str | None = None, depth: int = DEFAULT_DEPTH, project: PathOrName = None
    ) -> Impact:
        """List what a change to a target can affect, and its tests; or with `diff`, the changes since that revision."""
        if diff is None:
            return impact(self.home, self._served(project), target, depth, self._progress)
        if target:
            raise BackstoryError("bad_argument", "An impact is of a target or of a diff.", "Give only one of them.")
        from backstory.recall.ties.on_change import with_knowledge  # it brings the cards and the history

        folder = self._served(project)
        reached = diff_impact(self.home, folder, diff, depth, self._progress)
        self._catch_up()
        return with_knowledge(self.home, tree_root(folder), reached)

    def path(self, start: str, end: str, *, project: PathOrName = None) -> CallPath:
        """Find a shortest chain of calls from one target to another."""
        return call_path(self.home, self._served(project), start, end, self._progress)

    def unused(self, *, project: PathOrName = None) -> Unused:
        """List the functions that nothing can reach."""
        return unused(self.home, self._served(project), self._progress)

    def entries(self, *, tests: bool = False, project: PathOrName = None) -> Entries:
        """List main functions and web routes."""
        return entries(self.home, self._served(project), tests=tests, progress=self._progress)

    def symbols(self, target: str, *, project: PathOrName = None) -> list[Location]:
        """List the symbols that a target means, likeliest first, with their spans."""
        return find_symbols(self.home, self._served(project), target, self._progress)

    def repository(self, project: str = "") -> Project | None:
        """Find the repository that is named, else the current folder's, else the one that was worked in last."""
        from backstory.recall.projects import find_repository

        self._catch_up()
        return find_repository(self.home, project)

    def files(self, *, project: PathOrName = None) -> list[str]:
        """List the source and other text files that the index looks at, from the repository's root."""
        return source_files(self.home, self._folder(project))

    def index(self, *, project: PathOrName = None) -> CodeStatus:
        """Bring the index up to date now, as every question does by itself."""
        return index_repository(self.home, self._folder(project), self._progress)

    def wait_for_index(self, *, project: PathOrName = None, seconds: float = FIRST_BUILD_SECONDS) -> None:
        """Index in the background, and raise `index_building` if that has not ended after `seconds`."""
        serve_repository(self.home, self._folder(project), seconds)

    def status(self, *, project: PathOrName = None) -> CodeStatus:
        """Say what the index holds and what was left out, without starting a build."""
        return code_status(self.home, self._folder(project))

    def clear(self, *, project: PathOrName = None) -> CodeStatus:
        """Empty the index, which the next question builds again."""
        return clear_index(self.home, self._folder(project))

    def symbols_in(self, path: str, text: str) -> list[Location]:
        """List the symbols of any text, in the language that `path` gives."""
        return symbols_in(path, text)

    def passages(self, path: str, text: str) -> list[Passage]:
        """Divide any text into the pieces that search ranks, each with the texts that are embedded for it."""
        return passages_of(path, text)

    def fingerprint(self, path: str, text: str, symbol: Location | None = None) -> str:
        """Give a digest of a text, or of one of its symbols, that ignores layout and comments."""
        return fingerprint(path, text, symbol)

    def _served(self, project: PathOrName) -> str:
        """A project's folder. A server first has it indexed in the background, and does not wait out a long build."""
        folder = self._folder(project)
        if self.home.shared(Freshness).in_background:
            serve_repository(self.home, folder)
        return folder
