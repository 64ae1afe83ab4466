"""The edits that wrote some lines, among those of the file in any checkout and of the files that once held them."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from backstory.core.home import Home
from backstory.core.paths import canonical, is_windows_path, relative
from backstory.core.projects import Project, with_aliases
from backstory.core.terms import words
from backstory.history.edits import Edits, PastEdit, project_folders
from backstory.history.store import reader
from backstory.recall.why.tracing import Hunk, squeezed_lines, trace

_PROBE_BYTES = 18  # a shorter line says too little about where it came from
_PROBE_WORDS = 4
_MOST_PROBES = 8
_WORKTREE = re.compile(r"(?:^|/)\.?worktrees/")


class Lineage:
    """Follows a project's lines through its recorded edits. Use it within one snapshot.

    Paths are from the root of the working tree.
    """

    def __init__(self, home: Home, project: Project) -> None:
        self.db, self.edits = reader(home), Edits(home)
        self.project, self.tree = project, project.tree or project.root

    def credits(self, path: str, text: str, wanted: range) -> dict[int, list[PastEdit]]:
        """For each wanted line of a file, the edits that wrote it."""
        own = self._edits_of(path)
        renamed = {name for past in own if past.edit.moved_to and (name := self._inside(past.edit.path))} - {path}
        credits = trace(text, wanted, self._hunks(own, renamed))
        if former := self._former_files(path, text.split("\n"), wanted, credits) - renamed:
            return trace(text, wanted, self._hunks(own, renamed | former))
        return credits

    def _hunks(self, own: list[PastEdit], others: set[str]) -> list[Hunk]:
        """The edits to a file and to other files that held its lines, oldest first."""
        hunks = [Hunk(past) for past in own]
        for other in sorted(others):
            # A file that is gone was probably renamed, so all of its edits bear on this one.
            is_foreign = os.path.exists(os.path.join(self.tree, other))
            hunks += [Hunk(past, is_foreign=is_foreign) for past in self._edits_of(other) if past not in own]
        return sorted(hunks, key=lambda hunk: (hunk.past.time, hunk.past.session, hunk.past.message))

    def _edits_of(self, path: str) -> list[PastEdit]:
        spellings = {logged for logged in self.edits.paths_like(path) if _same(self._inside(logged), path, logged)}
        return self.edits.of_paths(spellings)

    def _former_files(self, path: str, lines: list[str], wanted: range, credits: dict[int, list[PastEdit]]) -> set[str]:
        """Other files that held one of the lines, and no longer do.

        Searching all history is slow. So a line that an edit put here is looked for only in the edits beside that one:
        if it was moved, that is where it was taken out.
        """
        inserted = {line: past for line, (past, *_) in credits.items() if past.edit.kind != "write"}
        unexplained = _probes(
            [line for number in wanted if number not in inserted for line in lines[number - 1 : number]]
        )
        sought = unexplained.keys() | _probes([lines[number - 1] for number in sorted(inserted)]).keys()
        held: dict[str, set[bytes]] = {}
        written = self.edits.where_first_seen(unexplained.values(), self.tree)  # a line is first seen when written
        for past in (*written, *self.edits.near(inserted.values())):
            found = sought.intersection(squeezed_lines(f"{past.edit.old}\n{past.edit.new}"))
            if found and (other := self._inside(past.edit.path)) and other != path:
                held.setdefault(other, set()).update(found)
        return {other for other, found in held.items() if not self._holds(other, found)}

    def _holds(self, path: str, lines: Iterable[bytes]) -> bool:
        try:
            text = b"".join(squeezed_lines(Path(self.tree, path).read_text("utf-8", "replace")))
        except OSError:
            return False
        return all(line in text for line in lines)

    def _inside(self, logged: str) -> str | None:
        """A logged path from the root of whichever of the project's checkouts it lay in."""
        found = (relative(logged, top) for top in self._checkouts)
        return next((path for path in found if path), None)

    @cached_property
    def _checkouts(self) -> list[str]:
        """The project's checkouts, past and present. The innermost come first: a worktree may lie inside another."""
        roots = {self.tree, self.project.root, *filter(_is_rooted, with_aliases(self.db, self.project.keys))}
        folders = project_folders(self.db, self.tree)
        roots |= {root for path, root in folders if root != path or not any(relative(path, top) for top in roots)}
        tops = {canonical(root) for root in roots}
        for path in sorted((canonical(path) for path, _ in folders), key=len):
            below = min((inner for top in tops if (inner := relative(path, top)) is not None), key=len, default=None)
            if below is None or _WORKTREE.search(below) or os.path.isfile(f"{path}/.git"):
                tops.add(_top_of(path))
        return sorted(tops, key=len, reverse=True)


def _top_of(folder: str) -> str:
    """The checkout that holds a folder, spelled as the folder is, links and all; the folder itself if it is gone."""
    above = (Path(folder), *Path(folder).parents) if os.path.isdir(folder) else ()
    return next((canonical(str(top)) for top in above if os.path.exists(top / ".git")), folder)


def _is_rooted(key: str) -> bool:
    return key.startswith("/") or is_windows_path(key)


def _same(inside: str | None, path: str, logged: str) -> bool:
    return inside == canonical(path) or (is_windows_path(logged) and (inside or "").casefold() == path.casefold())


def _probes(lines: list[str]) -> dict[bytes, str]:
    """The longest line of each stretch, squeezed, with a full-text query for it."""
    pairs = zip(squeezed_lines("\n".join(lines)), lines, strict=False)
    telling = [(squeezed, line) for squeezed, line in pairs if len(squeezed) >= _PROBE_BYTES]
    step = -(-len(telling) // _MOST_PROBES) or 1
    chosen = (max(telling[at : at + step], key=lambda pair: len(pair[0])) for at in range(0, len(telling), step))
    return {squeezed: _phrase(run) for squeezed, line in chosen if (run := words(line))}


def _phrase(run: list[str]) -> str:
    """Of the longest words, which tend to be the rarest: common ones make the query slow."""
    options = (" ".join(run[at : at + _PROBE_WORDS]) for at in range(len(run)))
    return f'"{max(options, key=len)}"'
