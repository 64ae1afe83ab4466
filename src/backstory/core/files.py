"""Replacing a file so that a crash leaves either the old one or the new one, and a place for passing files."""

import atexit
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

UNFINISHED = ".backstory-part"


@contextmanager
def replacing(path: Path, *, keep_times: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, with its mode and owner, when the block ends. A new file is private."""
    unfinished = path.with_name(path.name + UNFINISHED)
    unfinished.unlink(missing_ok=True)
    try:
        with open(unfinished, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            _copy_status(path.stat(), unfinished, keep_times)
        os.replace(unfinished, path)
    finally:
        unfinished.unlink(missing_ok=True)


def _copy_status(status: os.stat_result, path: Path, keep_times: bool) -> None:
    if chown := getattr(os, "chown", None):
        with suppress(PermissionError):
            chown(path, status.st_uid, status.st_gid)
    path.chmod(stat.S_IMODE(status.st_mode))
    if keep_times:
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def save_text(path: Path, text: str) -> None:
    """Write a file whole or not at all, with its line ends as given. A symbolic link stays one."""
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(text.encode())


@cache
def temporary_folder() -> Path:
    """A private folder that lasts as long as this process."""
    import shutil
    import tempfile  # both are slow to import, and seldom needed

    folder = tempfile.mkdtemp(prefix="backstory-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
