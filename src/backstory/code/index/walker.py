"""The one file walker: which files of a working tree are indexed."""

import os
import re
import stat
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

from msgspec import Struct

from backstory.code.index.exclusions import TOO_LARGE, reason_by_content, reason_by_name
from backstory.code.settings import CodeSettings
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import as_on_disk
from backstory.core.projects import working_tree
from backstory.core.translation import tr_later

IGNORE_FILE = ".contextignore"
SPECIAL = "link or special file"

# Installed packages, which are never the repository's own code.
_INSTALLED = ("node_modules", "site-packages", "__pycache__")
_WANTED_HIDDEN = Path(__file__).with_name("hidden.ignore")
_LONGEST_EXTENSION = 12
_NOT_PLAIN_LINES = re.compile(r"\r[^\r\n]|[\0\ufffd]")  # lines that end in CR alone, UTF-16, or another encoding


class Walk(Struct):
    files: list[str]  # from the root, with forward slashes
    folders: list[str]  # absolute
    others: Counter[str]  # what was passed over, by reason


def tree_root(folder: str | Path) -> Path:
    """The working tree that holds a folder, or else the folder itself."""
    path = Path(as_on_disk(os.path.realpath(folder)))
    if not path.is_dir():
        raise BackstoryError("no_folder", "{folder} is not a folder.", "Give the path of a repository.", folder=folder)
    home = Path(os.path.realpath(Path.home()))
    for root in (working_tree(path), path):
        if root and root != root.parent and not home.is_relative_to(root):
            return root
    message = tr_later("{path} holds far more than one project, so its code is not indexed.", path=path)
    raise BackstoryError("not_a_project", message, "Work in a repository, or give its path as the project.")


def walk(home: Home, root: Path) -> Walk:
    """List a tree's files and folders. Ignored ones, most hidden ones and installed packages are passed over."""
    found, limit = Walk([], [], Counter()), home.settings.load(CodeSettings).max_files
    prefix = len(os.path.join(root, ""))
    entries = chain(_entries(root, found.others), [("", 0)])
    # The walk is depth first and gives no file types: a folder shows by the entry after it, unless it is empty.
    for (path, depth), (_, next_depth) in pairwise(entries):
        inside = path[prefix:].replace(os.sep, "/")
        has_extension = "." in inside[-_LONGEST_EXTENSION:]
        if next_depth > depth or (not has_extension and os.path.isdir(path)):
            found.folders.append(path)
        elif reason := reason_by_name(inside):
            found.others[reason] += 1
        elif path.isascii() or path.isprintable():
            found.files.append(inside)
        else:
            found.others["unreadable"] += 1
        if len(found.files) > limit:
            remedy = tr_later(
                "List folders to leave out in {ignore_file}, or raise `max_files` under [code].",
                ignore_file=IGNORE_FILE,
            )
            raise BackstoryError(
                "too_many_files", "{root} has over {limit:,} text files.", remedy, root=root, limit=limit
            )
    for folder in found.folders:
        _check_ignore_file(os.path.join(folder, IGNORE_FILE))
    return found


def _check_ignore_file(path: str) -> None:
    """Refuse a file whose lines would match nothing, since what it lists may be private.

    Git reads no such `.gitignore` either, so there the files are the repository's own, and are indexed.
    """
    if os.path.isfile(path) and _NOT_PLAIN_LINES.search(Path(path).read_bytes().decode(errors="replace")):
        raise BackstoryError(
            "bad_ignore_file",
            "{path} cannot be read, so no code is indexed.",
            "Save it as UTF-8, with LF or CRLF line ends.",
            path=path,
        )


def source_files(home: Home, folder: str | Path) -> list[str]:
    """The source and other text files of the working tree that holds a folder, in order."""
    return sorted(walk(home, tree_root(folder)).files)


def _entries(root: Path, others: Counter[str]) -> Iterator[tuple[str, int]]:
    """The path and depth of all that `.gitignore` and `.contextignore` allow. Failures are counted in `others`."""
    import ignore
    from ignore.overrides import OverrideBuilder

    installed = OverrideBuilder(root)
    for name in _INSTALLED:
        installed.add(f"!{name}/")
    builder = ignore.WalkBuilder(root).parents(False).ignore(False).require_git(False).overrides(installed.build())
    builder.add_ignore(_WANTED_HIDDEN)
    entries = iter(builder.add_custom_ignore_filename(IGNORE_FILE).build())
    while True:
        try:
            entry = next(entries)
        except StopIteration:
            return
        except (ignore.Error, ignore.IOError):
            others["unreadable"] += 1
        else:
            yield str(entry.path()), entry.depth()


def read_source(root: Path, path: str, max_bytes: int) -> tuple[bytes, str]:
    """A file's content, and why it is not to be indexed: empty if it is."""
    whole = os.path.join(root, path)
    try:
        status = os.lstat(whole)
        if not stat.S_ISREG(status.st_mode):
            return b"", SPECIAL
        if status.st_size > max_bytes:
            return b"", TOO_LARGE
        with open(whole, "rb") as file:
            content = file.read()
    except OSError:
        return b"", "unreadable"
    return content, reason_by_content(path, content)
