"""Wiring agents: what setup would change in each one's files, and changing it."""

import difflib
import filecmp
import os
import sys
import sysconfig
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal

from msgspec import Struct

from backstory.agents.base.abilities import wirer_of
from backstory.agents.base.agent import Agent, Machine
from backstory.agents.base.wiring.pieces import Launcher, Piece, Server, Wiring
from backstory.agents.registry import agent_for, all_agents
from backstory.core.embedding import install_embedder, model_name
from backstory.core.errors import BackstoryError
from backstory.core.files import save_text
from backstory.core.home import Home
from backstory.core.paths import typed_path
from backstory.core.redaction import redact
from backstory.core.times import local, now
from backstory.core.translation import tr
from backstory.importing.run import Importable

_PLACE_VARIABLES = ("BACKSTORY_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
_ABSENT = ".absent"
_MADE_FOLDERS = "made-folders"

Offer = Literal["model", "distil"]  # what setup can do besides wiring, if the user agrees


def this_launcher(home: Home) -> Launcher:
    """How an agent starts this installation: by its full path, since one started from a desktop has another PATH."""
    environment = home.environment()
    given = {name: typed_path(environment[name]) for name in _PLACE_VARIABLES if environment.get(name)}
    return Launcher(_program(), given, sys.platform)


def _program() -> list[str]:
    """The command that runs Backstory.

    uv, pipx and Homebrew put a link or a copy on PATH, which stays while the environment behind it is replaced.
    """
    name = "backstory.exe" if sys.platform == "win32" else "backstory"
    scripts = [Path(sysconfig.get_path("scripts", scheme), name) for scheme in _schemes()]
    if not (own := next(filter(Path.is_file, scripts), None)):
        return [sys.executable, "-m", "backstory"]
    for folder in filter(os.path.isabs, os.get_exec_path()):
        published = Path(folder, name)
        if published != own and os.path.isfile(published) and filecmp.cmp(published, own, shallow=False):
            return [str(published)]
    return [str(own)]


def _schemes() -> list[str]:
    in_environment = sys.prefix != sys.base_prefix
    return [sysconfig.get_default_scheme(), *([] if in_environment else [sysconfig.get_preferred_scheme("user")])]


def is_temporary() -> bool:
    """Whether this copy runs from a cache that gets cleared, as under `uvx` and `pipx run`."""
    parts = [part.lower() for part in Path(sys.prefix).parts]
    in_cache = any(part in (".cache", "cache", "caches") for part in parts)
    return any(part.startswith("archive-v") for part in parts) or (in_cache and "pipx" in parts)


class FileChange(Struct):
    path: str
    diff: str  # secrets are masked
    backup: str | None = None


class AgentSetup(Struct):
    agent: str
    label: str
    state: Literal["unchanged", "planned", "changed", "refused"]
    changes: list[FileChange] = []
    problem: str = ""
    advice: str = ""  # what the user must still do


class Setup(Struct):
    agents: list[AgentSetup]
    backup_folder: str  # for copies of the agents' files as they were
    model: str | None = None
    distil: bool | None = None  # the answer that was saved, if one was
    importable: list[Importable] = []  # what `import` could bring in


def settle_offers(
    home: Home,
    model: bool | None,
    distil: bool | None,
    ask: Callable[[Offer], bool] | None,
    warn: Callable[[str], None],
) -> tuple[str | None, bool | None]:
    """Download the model and save the answer on distilling, as given or asked. Returns the model and that answer."""
    if ask and model is None and not model_name(home):
        model = ask("model")
    if ask and distil is None and not home.settings.is_set("learn", "enabled"):
        distil = ask("distil")
    if distil is not None:
        home.settings.save("learn", "enabled", distil)
    if model:
        try:
            install_embedder(home)
        except BackstoryError as error:  # the agents are wired all the same
            warn(str(error))
    return model_name(home), distil


def installed_agents(home: Home, names: Sequence[str] = ()) -> Iterator[tuple[Agent, Wiring]]:
    machine, launcher = Machine.here(), this_launcher(home)
    for agent in dict.fromkeys(map(agent_for, names)) or all_agents().values():
        wirer = wirer_of(agent)
        if wirer and (wiring := wirer.wiring(machine, launcher)):
            yield agent, wiring
        elif names:
            message = "{agent} is not installed here." if wirer else "{agent} is not one that Backstory can set up."
            raise BackstoryError("no_wiring", message, "`backstory setup` lists those that are.", agent=agent.label)


def set_up(home: Home, names: Sequence[str] = (), *, remove: bool = False, dry_run: bool = False) -> list[AgentSetup]:
    """Add or remove our entries, for these agents or all. An agent with a file that is refused is left wholly alone."""
    if is_temporary() and not remove:
        message = "This copy of Backstory runs from a cache that may be cleared, and agents could then not start it."
        raise BackstoryError("temporary_install", message, "Install it with `uv tool install` or `pipx install` first.")
    chosen = dict(installed_agents(home, names))
    shared = _files_of_other_agents(home, chosen) if remove else set()
    return [_set_up(home, agent, wiring, remove, dry_run, shared) for agent, wiring in chosen.items()]


def _files_of_other_agents(home: Home, chosen: Container[Agent]) -> set[Path]:
    """The files of the agents that stay set up. Copilot CLI and VS Code share a file of hooks."""
    paths: set[Path] = set()
    for agent, wiring in installed_agents(home):
        servers = [piece for piece in wiring.pieces if isinstance(piece, Server) and agent not in chosen]
        with suppress(ValueError, OSError):  # it is not being changed, so it is not refused either
            if any(server.started(read_config(server.path)) for server in servers):
                paths.update(piece.path for piece in wiring.pieces)
    return paths


def _set_up(home: Home, agent: Agent, wiring: Wiring, remove: bool, dry_run: bool, shared: set[Path]) -> AgentSetup:
    edits = []
    for path in dict.fromkeys(piece.path for piece in wiring.pieces if piece.path not in shared):
        pieces = [piece for piece in wiring.pieces if piece.path == path]
        try:
            before = read_config(path)
            after = _without(home, path, before, pieces) if remove else _with(before, pieces)
            if after != before and path.exists() and not os.access(path, os.W_OK):
                raise ValueError(tr("it is read-only"))
        except (ValueError, OSError) as error:
            problem = tr(
                "{path} was left alone: {error}. Correct it and run `backstory setup` again.", path=path, error=error
            )
            return AgentSetup(agent.name, agent.label, "refused", problem=problem)
        if after != before:
            edits.append((path, before, after))
    changes = [
        FileChange(str(path), _diff(before, after), None if dry_run else _save(home, path, before, after))
        for path, before, after in edits
    ]
    if not changes:
        return AgentSetup(agent.name, agent.label, "unchanged")
    advice = "" if remove else wiring.advice
    return AgentSetup(agent.name, agent.label, "planned" if dry_run else "changed", changes, advice=advice)


def read_config(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8") from None


def _with(text: str, pieces: list[Piece]) -> str:
    for piece in pieces:
        text = piece.add(text)
    return text


def _without(home: Home, path: Path, text: str, pieces: list[Piece]) -> str:
    """The text without our entries. If nothing else has changed since setup, it is the earlier text to the byte."""
    stripped = _stripped(text, pieces)
    if stripped == text:
        return text
    for earlier in map(read_config, sorted(_backups(home, path).glob("*"), reverse=True)):
        if _stripped(earlier, pieces) == earlier:
            # Compared without our entries, which another version may have written differently.
            return earlier if _stripped(_with(earlier, pieces), pieces) == stripped else stripped
    return stripped


def _stripped(text: str, pieces: list[Piece]) -> str:
    for piece in pieces:
        text = piece.remove(text)
    return text


def backups_folder(home: Home) -> Path:
    return home.data / "setup-backups"


def _backups(home: Home, path: Path) -> Path:
    return backups_folder(home) / f"{path.name}-{sha256(os.fsencode(path)).hexdigest()[:8]}"


def _save(home: Home, path: Path, before: str, after: str) -> str | None:
    """Write or remove a file, and return its backup. An empty one with its own suffix records that there was none."""
    suffix = path.suffix if os.path.lexists(path) else _ABSENT
    moment = now()
    backup = _backups(home, path) / f"{local(moment):%Y%m%d-%H%M%S}.{moment % 1000:03}{suffix}"
    save_text(backup, before)
    was_empty = any(old.suffix != _ABSENT and not old.stat().st_size for old in backup.parent.iterdir())
    if after or was_empty:
        for folder in path.parents:
            if not folder.exists():
                save_text(_mark_of_made(home, folder), "")
        save_text(path, after)
    else:
        path.unlink()
        _remove_made_folders(home, path)
    return str(backup) if before else None


def _mark_of_made(home: Home, folder: Path) -> Path:
    return backups_folder(home) / _MADE_FOLDERS / _backups(home, folder).name


def _remove_made_folders(home: Home, path: Path) -> None:
    """Remove the empty folders that setup made for a file. Left behind, one would pass for an installed agent."""
    with suppress(OSError):  # it holds other files by now
        for folder in path.parents:
            if _mark_of_made(home, folder).exists():
                folder.rmdir()
                _mark_of_made(home, folder).unlink()


def _diff(before: str, after: str) -> str:
    lines = difflib.unified_diff(redact(before).splitlines(), redact(after).splitlines(), n=1, lineterm="")
    return "\n".join(list(lines)[2:])
