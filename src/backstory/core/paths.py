"""Paths as logs record them, and where a path is after a folder has moved."""

import ntpath
import os
import posixpath
import re
import sys
import unicodedata
from pathlib import PurePath
from typing import NamedTuple

WSL_DRIVES = "/mnt"

# How Git Bash, Cygwin and WSL name a Windows drive.
_MOUNTED_DRIVE = re.compile(r"(?:/mnt|/cygdrive)?/([A-Za-z])(?=/|$)")
_VERBATIM = "\\\\?\\"  # lifts Windows's limit on a path's length


def is_windows_path(path: str) -> bool:
    return path.startswith("\\\\") or (path[1:2] == ":" and path[0].isalpha())


def canonical(path: str) -> str:
    """One spelling for comparing: forward slashes, no trailing one, composed Unicode, lower case on Windows."""
    if is_windows_path(path):
        path = ntpath.normcase(ntpath.normpath(path.removeprefix(_VERBATIM))).replace("\\", "/")
    elif path:
        path = posixpath.normpath(path)
    return path if path.isascii() else unicodedata.normalize("NFC", path)


def on_its_drive(path: str) -> str:
    """`/c/work` and `/mnt/c/work` as Windows writes them. Any other path stays as it is."""
    drive = _MOUNTED_DRIVE.match(path)
    return ntpath.normpath(f"{drive[1].upper()}:/{path[drive.end() :]}") if drive else path


def on_this_system(path: str) -> str:
    """A path that was logged on the other side of WSL, as this side reaches it. Any other stays as it is."""
    if sys.platform == "win32":
        return on_its_drive(path)
    plain = path.removeprefix(_VERBATIM)
    if is_windows_path(plain) and os.path.isdir(drive := f"{WSL_DRIVES}/{plain[0].lower()}"):
        return posixpath.normpath(drive + plain[2:].replace("\\", "/"))
    return path


def absolute(path: str, folder: str) -> str:
    """`path` as seen from `folder`."""
    if is_windows_path(folder):
        path = on_its_drive(path)
    if path.startswith("/") or is_windows_path(path) or not folder:
        return path
    flavour = ntpath if is_windows_path(folder) else posixpath
    joined: str = flavour.normpath(flavour.join(folder, path))
    return joined


def relative(path: str, folder: str) -> str | None:
    """The part of `path` below `folder` ("" for the folder itself), or None if it lies elsewhere."""
    if is_windows_path(path) != is_windows_path(folder):
        path, folder = on_its_drive(path), on_its_drive(folder)
    return _below(path, folder)


def _below(path: str, folder: str) -> str | None:
    if not folder or not path:
        return None
    inner, outer = canonical(path) + "/", canonical(folder).rstrip("/") + "/"
    if not inner.startswith(outer):
        return None
    depth = inner[len(outer) :].count("/") if inner != "//" else 0
    if is_windows_path(path) and depth:  # keep the letter case that canonical() drops
        return "/".join(ntpath.normpath(path).split("\\")[-depth:])
    return inner[len(outer) :].rstrip("/")


def is_within(path: str, folder: str) -> bool:
    return relative(path, folder) is not None


def as_on_disk(path: str) -> str:
    """The path in the letter case that it has on disk, which agents log. macOS and Windows open it under any."""
    if not PurePath(path).is_absolute():  # as `/srv/shop` is not on Windows
        return path
    found, *names = PurePath(path).parts
    for name in names:
        found = os.path.join(found, _name_on_disk(found, name))
    return found


def _name_on_disk(folder: str, name: str) -> str:
    may_differ = not name.isascii() or os.path.lexists(os.path.join(folder, name.swapcase()))
    if not may_differ or not os.path.lexists(os.path.join(folder, name)):
        return name
    try:
        names = os.listdir(folder)
    except OSError:
        return name
    if name in names:
        return name
    return next((other for other in names if canonical(other).casefold() == canonical(name).casefold()), name)


def base_name(path: str) -> str:
    return (ntpath if is_windows_path(path) else posixpath).basename(path.rstrip("/\\")) or path


def typed_path(path: str) -> str:
    """A path of this machine as a person gives it, in full."""
    return os.path.abspath(os.path.expanduser(path))


def typed_project_path(path: str) -> str:
    """`typed_path`, for a folder that logs may name. On Windows, one of WSL or of another system gains no drive."""
    if sys.platform == "win32" and path.startswith("/") and not os.path.exists(path):
        return on_its_drive(path)
    return typed_path(path)


def tidy_path(path: str) -> str:
    """A path for showing: from the home folder, if it lies there."""
    below_home = relative(path, os.path.expanduser("~"))
    return path if below_home is None else f"~/{below_home}"


class Moved(NamedTuple):
    old: str
    new: str

    def holds(self, path: str) -> bool:
        return _below(path, self.old) is not None

    def follow(self, path: str) -> str:
        """Where a path is after the move. The part below the folder keeps its spelling."""
        if not self.holds(path):
            return path
        below = canonical(path).count("/") - canonical(self.old).count("/")
        separators = r"\\/" if is_windows_path(path) else "/"
        tail = re.search(rf"(?:[{separators}]+[^{separators}]+){{{below}}}[{separators}]*\Z", path)
        new = _spelled_like(self.new, path) if is_windows_path(path) and is_windows_path(self.new) else self.new
        return new + (tail[0] if tail else "")


def _spelled_like(path: str, model: str) -> str:
    """A Windows path with another's slashes, prefix and case of drive letter, since agents compare them as text."""
    path, plain = path.removeprefix(_VERBATIM), model.removeprefix(_VERBATIM)
    if path[1] == ":" and plain[1] == ":":
        path = (path[0].lower() if plain[0].islower() else path[0].upper()) + path[1:]
    if "\\" not in model:
        return path.replace("\\", "/")
    return _VERBATIM + path if plain != model and path[1] == ":" else path


def follow_all(path: str, moves: list[Moved]) -> str:
    for move in moves:
        path = move.follow(path)
    return path
