"""What Backstory needs to know about an agent, and finding its logs.

An agent's package is imported by every command, to look for changes, so its `__init__` stays light. The rest is in
modules beside it, imported on demand: `reader.py`, with `read(reading)`, and whatever else the agent supports.
"""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import ClassVar, NamedTuple

from msgspec import Struct


class Log(Struct, frozen=True, gc=False):
    """A file or database that is read as a unit. It may hold several sessions, and a session may be in several."""

    path: str
    root: str
    size: int
    modified: int  # nanoseconds
    stamp: str  # changes whenever there is something new to read
    companions: tuple[str, ...] = ()  # other files that the stamp covers

    def along_with(self, *paths: str) -> "Log":
        """The same log, changing also when any of these files does. Those absent or empty are left out."""
        log = self
        for other in (log_at(path, self.root) for path in paths):
            if other and other.size:
                stamp, companions = f"{log.stamp} {other.stamp}", (*log.companions, other.path)
                size, modified = log.size + other.size, max(log.modified, other.modified)
                log = Log(log.path, log.root, size, modified, stamp, companions)
        return log


class Machine(NamedTuple):
    home: Path
    environment: Mapping[str, str]
    project_folders: Sequence[str] = ()  # the current folder, and those that sessions have run in
    platform: str = sys.platform

    @classmethod
    def here(cls, project_folders: Sequence[str] = ()) -> "Machine":
        return cls(Path.home(), os.environ, project_folders)

    def folder(self, variable: str, default: str) -> Path:
        """The folder that a variable names, else `default` below the home folder."""
        given = self.environment.get(variable, "")
        return self.home / (given[2:] if given.startswith("~/") else given or default)

    def app_folders(self, name: str, *, data: bool = False) -> list[Path]:
        """Where a desktop program keeps settings or `data` here, and on other platforms if that exists here too."""
        linux = ("XDG_DATA_HOME", ".local/share") if data else ("XDG_CONFIG_HOME", ".config")
        windows = ("LOCALAPPDATA", "AppData/Local") if data else ("APPDATA", "AppData/Roaming")
        folders = {
            "linux": self.folder(*linux) / name,
            "darwin": self.home / "Library/Application Support" / name,
            "win32": self.folder(*windows) / name,
        }
        native = folders.pop(self.platform if self.platform in folders else "linux")
        return [native, *filter(os.path.isdir, folders.values())]


class Agent:
    """Subclass this in a package's `__init__`, and put an instance in its `AGENT`."""

    name: ClassVar[str]  # as `--source` takes it
    label: ClassVar[str]
    derived: ClassVar[tuple[str, ...]] = ()  # other sources that its reader can tell apart
    counts_tokens: ClassVar[bool] = True  # if not, a session with no usage has unknown tokens, not zero
    session_variable: ClassVar[str] = ""  # holds the session's id in the programs that the agent starts

    def roots(self, machine: Machine) -> list[Path]:
        """The folders to look in. An extra root in the settings is a folder of the same kind."""
        raise NotImplementedError

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        """Runs before every read, so it lists and stats files but opens no transcript."""
        raise NotImplementedError

    def resume(self, session_id: str, log_path: str) -> list[str] | None:
        """The command that continues a session when run in its folder, if there is one."""
        return None

    def part(self, name: str) -> ModuleType | None:
        """One of the modules in this agent's package."""
        module = f"{type(self).__module__}.{name}"
        return import_module(module) if module in sys.modules or find_spec(module) else None


def log_at(path: str, root: str) -> Log | None:
    try:
        return _log(path, root, os.stat(path))
    except OSError:
        return None


def database_at(path: str, root: str) -> Log | None:
    """A live SQLite database takes new rows in its write-ahead log, while the main file stays as it was."""
    log = log_at(path, root)
    return log and log.along_with(path + "-wal")


def children(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return list(listing)
    except OSError:
        return []


def logs_below(
    folder: str, root: str, suffixes: str | tuple[str, ...], depth: int, skip: Sequence[str] = ()
) -> list[Log]:
    """Files in `folder` and up to `depth` levels down, passing over the names in `skip`."""
    found = []
    for child in children(folder):
        name = child.name
        try:
            if name in skip:
                continue
            if name.endswith(suffixes) and child.is_file():
                found.append(_log(child.path, root, child.stat()))
            elif depth and child.is_dir():
                found += logs_below(child.path, root, suffixes, depth - 1, skip)
        except OSError:
            continue  # removed since it was listed
    return found


def _log(path: str, root: str, status: os.stat_result) -> Log:
    return Log(path, root, status.st_size, status.st_mtime_ns, f"{status.st_size}:{status.st_mtime_ns}")
