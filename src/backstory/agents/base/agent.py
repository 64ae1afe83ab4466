"""What Backstory needs to know about an agent, and finding its logs.

An agent's package is imported by every command, to look for changes, so its `__init__` stays light. The rest is in
modules beside it, which `abilities` describes and imports on demand.
"""

import os
import sys
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import ClassVar, NamedTuple

from msgspec import Struct

from backstory.agents.base.records import Head
from backstory.agents.base.tool_names import ToolNames
from backstory.agents.base.wiring.hooks import HookDialect

_unreadable: ContextVar[dict[str, str]] = ContextVar("unreadable folders")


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
    """The computer whose agents are looked for."""

    home: Path
    environment: Mapping[str, str]
    project_folders: Sequence[str] = ()  # the current folder, and those that sessions have run in
    platform: str = sys.platform
    ignored_sessions: frozenset[str] = frozenset()  # ids; their logs may be left out, to save time

    @classmethod
    def here(cls, project_folders: Sequence[str] = ()) -> "Machine":
        return cls(Path.home(), os.environ, project_folders)

    def folder(self, variable: str, default: str) -> Path:
        """The folder that a variable names, else `default` below the home folder."""
        given = self.environment.get(variable, "")
        if given.startswith("~/"):
            return self.home / given[2:]
        return self.home / (given or default)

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
    """One coding agent: where its logs are, and how it differs from others.

    Subclass this in a package's `__init__`, and put an instance in its `AGENT`.
    """

    name: ClassVar[str]  # as `--source` takes it
    label: ClassVar[str]
    derived: ClassVar[tuple[str, ...]] = ()  # other sources that its reader can tell apart
    counts_tokens: ClassVar[bool] = True  # if not, a session with no usage has unknown tokens, not zero
    logs_in_projects: ClassVar[bool] = False  # so a clone may bring other people's sessions with it
    tools: ClassVar[ToolNames | None] = None  # None: every name that a built-in agent uses
    hook_dialect: ClassVar[HookDialect] = HookDialect()
    session_variable: ClassVar[str] = ""  # holds the session's id in the programs that the agent starts
    workspace_variable: ClassVar[str] = ""  # holds the open folders, between commas, in its MCP servers
    folder_variables: ClassVar[str] = ""  # a pattern for the variables that say where its files are, and hold no secret
    server_setting: ClassVar[str] = ""  # the key in [learn] that names a server to ask in place of its program
    entire_names: ClassVar[tuple[str, ...]] = ()  # what Entire calls it in a checkpoint
    entire_folder: ClassVar[str] = ""  # where below a root its reader expects such a log, if it matters

    # For guessing which session ran another agent's program.
    dispatches: ClassVar[bool] = False  # it often hands work to other agents
    is_dispatched: ClassVar[bool] = False  # it is often handed work
    originator_word: ClassVar[str] = ""  # marks it in the `Head.originator` of a session that it started

    def roots(self, machine: Machine) -> list[Path]:
        """The folders to look in. An extra root in the settings is a folder of the same kind."""
        raise NotImplementedError

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        """The logs below a root. It runs before every read, so it lists and stats files but opens no transcript."""
        raise NotImplementedError

    def logs_of_sessions(self, session_ids: Sequence[str], root: str, machine: Machine) -> Iterator[Log]:
        """At least the logs whose paths are named after these sessions. Worth writing where there are thousands."""
        return self.logs(root, machine)

    def resume(self, session_id: str, log_path: str) -> list[str] | None:
        """The command that continues a session when run in its folder, if there is one."""
        return None

    def may_be_our_fork(self, head: Head) -> bool:
        """Whether a new session could be the fork that `fork.py` is making, if that starts out among the user's."""
        return False


class ChatService(Agent):
    """A service that keeps no logs here. Its package has `export.py` in place of `reader.py`."""

    counts_tokens = False

    def roots(self, machine: Machine) -> list[Path]:
        return []


def log_at(path: str, root: str) -> Log | None:
    """The file as a log, or None if it is not there."""
    try:
        return _log(path, root, os.stat(path))
    except OSError:
        return None


def database_at(path: str, root: str) -> Log | None:
    """A SQLite database as a log, along with its write-ahead log: new rows go there, and the main file stays."""
    log = log_at(path, root)
    return log.along_with(path + "-wal") if log else None


@contextmanager
def noting_unreadable() -> Iterator[dict[str, str]]:
    """Collect the folders that cannot be read within the block, each with the reason."""
    found: dict[str, str] = {}
    token = _unreadable.set(found)
    try:
        yield found
    finally:
        _unreadable.reset(token)


def _note_unreadable(folder: str, error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        _unreadable.get({})[folder] = error.strerror or str(error)


def may_exist(path: str) -> bool:
    """Whether a file is there, or in a folder that cannot be read. Neither has been deleted."""
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return False
    except OSError as error:
        _note_unreadable(os.path.dirname(path), error)
    return True


def children(folder: str) -> list[os.DirEntry[str]]:
    """What a folder holds; nothing if it cannot be listed."""
    try:
        with os.scandir(folder) as listing:
            return list(listing)
    except OSError as error:
        _note_unreadable(folder, error)
        return []


def logs_below(
    folder: str,
    root: str,
    suffixes: str | tuple[str, ...],
    depth: int,
    skip: Container[str] = (),
    only: Callable[[str], bool] | None = None,
) -> list[Log]:
    """Files in `folder` and up to `depth` levels down, passing over the names in `skip`.

    `only` chooses among the files by name.
    """
    found = []
    for child in children(folder):
        name = child.name
        try:
            if name in skip:
                continue
            if name.endswith(suffixes) and child.is_file():
                if only is None or only(name):
                    found.append(_log(child.path, root, _status(child)))
            elif depth and child.is_dir():
                found += logs_below(child.path, root, suffixes, depth - 1, skip, only)
        except OSError as error:  # removed since it was listed, or the folder gives out names only
            _note_unreadable(folder, error)
    return found


def logs_in_folders(folder: str, root: str, name: str, companion: str, nested: str) -> Iterator[Log]:
    """For a folder a session: the log `name` in each with its `companion`, and its children's likewise in `nested`."""
    for session in children(folder):
        if log := log_at(os.path.join(session.path, name), root):
            yield log.along_with(os.path.join(session.path, companion))
            yield from logs_in_folders(os.path.join(session.path, nested), root, name, companion, nested)


def _status(file: os.DirEntry[str]) -> os.stat_result:
    """A file's size and time. NTFS leaves them stale in a folder's listing for as long as a writer holds the file."""
    return os.stat(file.path) if sys.platform == "win32" else file.stat()


def _log(path: str, root: str, status: os.stat_result) -> Log:
    return Log(path, root, status.st_size, status.st_mtime_ns, f"{status.st_size}:{status.st_mtime_ns}")
