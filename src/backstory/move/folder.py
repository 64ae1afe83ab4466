"""Moving the project's own folder, on one volume or between two. It is a step, as in agents/base/moving/steps.py."""

import errno
import os
import shutil
import stat
import sys
from collections.abc import Iterator

from msgspec import Struct

from backstory.agents.base.moving.steps import Rename, changed_meanwhile
from backstory.core.errors import BackstoryError
from backstory.core.translation import tr_later

_COARSEST_CLOCK_SECONDS = 2  # FAT's


class MoveFolder(Struct, tag=True):
    """Between volumes the source is only set aside. `finish` deletes it, once the move can no longer be rolled back."""

    rename: Rename
    token: str

    @property
    def copy(self) -> str:
        return os.path.join(os.path.dirname(self.rename.target), f".backstory-copy-{self.token}")

    @property
    def aside(self) -> str:
        return os.path.join(os.path.dirname(self.rename.path), f".backstory-original-{self.token}")

    def apply(self) -> None:
        source, target = self.rename.path, self.rename.target
        try:
            self.rename.apply()
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            before = dict(listing(source))
            shutil.copytree(source, self.copy, symlinks=True, copy_function=_copy_file)
            os.rename(source, self.aside)
            if dict(listing(self.aside)) != before:
                raise changed_meanwhile(source) from None
            os.rename(self.copy, target)

    def revert(self) -> None:
        source, target = self.rename.path, self.rename.target
        if os.path.lexists(self.aside):
            is_in_place = os.path.lexists(target) and not os.path.lexists(self.copy)
            if is_in_place and not _is_copy(target, self.aside):
                message = tr_later(
                    "{target} has changed since it was copied; the original is {aside}.",
                    target=target,
                    aside=self.aside,
                )
                raise BackstoryError(
                    "changed_meanwhile", message, "Keep the one that you want, as {source}.", source=source
                )
            if is_in_place:
                os.rename(target, self.copy)
            os.rename(self.aside, source)
        elif not os.path.lexists(self.copy):
            self.rename.revert()
        _delete(self.copy)

    def finish(self) -> None:
        if os.path.lexists(self.aside):
            if sys.platform != "win32":
                os.sync()  # the copy must be on the disk before the original leaves it
            _delete(self.aside)


def listing(path: str, below: str = "") -> Iterator[tuple[str, tuple[int, float]]]:
    """The size and time of each regular file."""
    status = os.lstat(path)
    if stat.S_ISREG(status.st_mode):
        yield below, (status.st_size, status.st_mtime)
    elif stat.S_ISDIR(status.st_mode):
        for name in sorted(os.listdir(path)):
            yield from listing(os.path.join(path, name), f"{below}/{name}")


def _is_copy(copy: str, original: str) -> bool:
    known = dict(listing(original))
    return all(
        name in known and size == known[name][0] and abs(time - known[name][1]) <= _COARSEST_CLOCK_SECONDS
        for name, (size, time) in listing(copy)
    )


def _copy_file(source: str, target: str) -> None:
    """Copy a file or a pipe. A socket means nothing without its listener, so it is skipped."""
    mode = os.lstat(source).st_mode
    if sys.platform != "win32" and stat.S_ISFIFO(mode):
        os.mkfifo(target, stat.S_IMODE(mode))
    elif not stat.S_ISSOCK(mode):
        shutil.copy2(source, target)


def _delete(folder: str) -> None:
    """Delete a tree, even its read-only parts, such as git's objects and Go's modules."""
    if os.path.lexists(folder):
        os.chmod(folder, stat.S_IRWXU)
        for parent, folders, files in os.walk(folder):
            for name in folders + files if sys.platform == "win32" else folders:
                if not os.path.islink(path := os.path.join(parent, name)):
                    os.chmod(path, stat.S_IRWXU)
        shutil.rmtree(folder)
