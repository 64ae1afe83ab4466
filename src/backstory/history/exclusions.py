"""Which folders' sessions are kept.

What a glob has once stood for is remembered for as long as it is in the settings. So an exclusion still holds when its
link is unplugged, a server is started without its variable, or a folder above it has moved.
"""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import PurePath

import msgspec
from msgspec import Struct

from backstory.agents.base.agent import children
from backstory.core.database import Database, column, rows
from backstory.core.home import Home
from backstory.core.paths import Moved, canonical, is_windows_path, is_within
from backstory.core.settings import Section
from backstory.core.translation import tr
from backstory.history.store import read_meta, write_meta

_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}|%(\w+)%")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_WILDCARD = re.compile(r"[*?[]")


class HistorySettings(Section, frozen=True):
    section = "history"
    include: list[str] = []  # globs; if any are given, only sessions in or below a matching folder are kept
    exclude: list[str] = []  # globs; sessions in or below a matching folder are left out


class Rule(Struct):
    """All that one glob has stood for."""

    patterns: set[str] = set()
    inodes: set[tuple[str, int]] = set()  # with their names: of the folders that it matched, which may be moved by hand

    def matches(self, paths: list[str]) -> bool:
        # Letter case is ignored, as macOS and Windows ignore it.
        spelled = [f"{canonical(path).casefold()}/" for path in paths]
        if any(fnmatchcase(path, f"{pattern.casefold()}/*") for pattern in self.patterns for path in spelled):
            return True
        names = {name for name, _ in self.inodes}
        folders = (folder for path in paths for folder in (PurePath(path), *PurePath(path).parents))
        return any(_inode(str(folder)) in self.inodes for folder in folders if folder.name in names)


class FolderRules(Struct):
    include: dict[str, Rule] = {}  # by glob
    exclude: dict[str, Rule] = {}

    def keeps(self, folder: str, project_root: str = "") -> bool:
        """A worktree goes with its repository, so `project_root` is judged as well."""
        if not (self.include or self.exclude):
            return True
        paths = [path for path in (folder, project_root) if path]
        paths += [os.path.realpath(path) for path in paths if os.path.isabs(path) and "\0" not in path]
        is_included = not self.include or any(rule.matches(paths) for rule in self.include.values())
        return is_included and not any(rule.matches(paths) for rule in self.exclude.values())


def folder_rules(home: Home, db: Database) -> FolderRules:
    """The rules as they are now."""
    settings, applied = home.settings.load(HistorySettings), applied_rules(db)
    if not (settings.include or settings.exclude):
        return FolderRules()
    moves = [Moved(*move) for move in rows(db, "SELECT old, new FROM followed_move ORDER BY number")]
    return FolderRules(
        _rules(settings.include, applied.include, moves), _rules(settings.exclude, applied.exclude, moves)
    )


def applied_rules(db: Database) -> FolderRules:
    """The rules by which the archive's folders were last judged."""
    saved = read_meta(db, "folder_rules")
    if isinstance(saved, str):
        return msgspec.json.decode(saved, type=FolderRules)
    is_from_format_1 = read_meta(db, "rules") is not None
    return FolderRules(exclude={"": Rule()}) if is_from_format_1 else FolderRules()


def note_applied(db: Database, rules: FolderRules) -> None:
    write_meta(db, "folder_rules", msgspec.json.encode(rules).decode())


def idle_globs(home: Home, db: Database) -> list[str]:
    """A sentence for each glob that can match nothing, as a mistyped one or one with an unset variable."""
    rules, sentences = folder_rules(home, db), []
    known = column(db, "SELECT path FROM folder WHERE path != ''")
    for setting, rules_by_glob in (("include", rules.include), ("exclude", rules.exclude)):
        for written, rule in rules_by_glob.items():
            if not (any(map(_may_match, rule.patterns)) or rule.matches(known)):
                sentences.append(
                    tr(
                        "`{written}` in history.{setting} matches no folder on this machine.",
                        written=written,
                        setting=setting,
                    )
                )
    return sentences


def _may_match(pattern: str) -> bool:
    if _VARIABLE.search(pattern) or re.search(r"[{}]|^\*/(~|\.\./)", pattern):
        return bool(_is_absolute(pattern) and _folders(pattern))
    if not _is_absolute(pattern):
        return True  # it may start anywhere
    literal, *wild = _WILDCARD.split(pattern, 1)
    return bool(_folders(pattern)) or (bool(wild) and os.path.isdir(os.path.dirname(literal)))


def _rules(globs: list[str], applied: dict[str, Rule], moves: list[Moved]) -> dict[str, Rule]:
    rules = {}
    for written in filter(str.strip, globs):
        earlier, patterns = applied.get(written, Rule()), set(_patterns(written.strip()))
        for move in moves:
            moved = Moved(glob.escape(move.old), glob.escape(move.new))
            patterns |= {canonical(moved.follow(pattern)) for pattern in patterns | earlier.patterns}
        folders = [folder for pattern in patterns if _is_absolute(pattern) for folder in _folders(pattern)]
        patterns |= set(_through_links(patterns, folders))
        inodes = {inode for folder in folders if (inode := _inode(folder))}
        rules[written] = Rule(patterns | earlier.patterns, inodes | earlier.inodes)
    return rules


def _patterns(written: str) -> Iterator[str]:
    """A glob's alternatives as `fnmatch` takes them. One that is not absolute may start anywhere."""
    expanded = _VARIABLE.sub(_value_of, written)
    for alternative in {written, *_alternatives(expanded)}:
        top, slash, rest = alternative.replace("\\", "/").partition("/")
        if top.startswith("~"):
            top = glob.escape(os.path.expanduser(top)).replace("\\", "/")
        pattern = canonical(top + slash + rest).removesuffix("/**").rstrip("/").replace("/**/", "/*")
        yield pattern if not pattern or pattern.startswith("*") or _is_absolute(pattern) else f"*/{pattern}"


def _value_of(variable: re.Match[str]) -> str:
    """An unset variable stays as it is written, so that it matches nothing rather than everything."""
    return glob.escape(os.environ.get(variable[variable.lastindex or 0], "")) or variable[0]


def _alternatives(text: str) -> list[str]:
    braces = _BRACES.search(text)
    if not braces:
        return [text]
    before, after = text[: braces.start()], text[braces.end() :]
    return [each for choice in braces[1].split(",") for each in _alternatives(before + choice.strip() + after)]


def _through_links(patterns: Iterable[str], folders: list[str]) -> Iterator[str]:
    """Agents log a folder's real path. These are the real paths of the patterns, and of the links in their folders."""
    for pattern in filter(_is_absolute, patterns):
        top = os.path.dirname(_WILDCARD.split(pattern, 1)[0])
        if os.path.isdir(top):
            yield canonical(glob.escape(os.path.realpath(top)) + "/" + pattern[len(top) :].lstrip("/"))
    links = [child.path for folder in folders for child in children(folder) if child.is_symlink()]
    # A link up to the home folder, say, must not take everything else with it.
    links = [link for link in links if not is_within(os.path.realpath(os.path.dirname(link)), os.path.realpath(link))]
    for folder in filter(os.path.isdir, [*folders, *links]):
        yield canonical(glob.escape(os.path.realpath(folder)))


def _folders(pattern: str) -> list[str]:
    return [path for path in glob.glob(pattern, include_hidden=True) if os.path.isdir(path)]


def _is_absolute(pattern: str) -> bool:
    return pattern.startswith("/") or is_windows_path(pattern)


def _inode(folder: str) -> tuple[str, int] | None:
    with suppress(OSError, ValueError):
        if number := os.stat(folder).st_ino:
            return os.path.basename(folder), number
    return None
