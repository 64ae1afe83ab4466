"""What setup would change in each agent's files, and changing it."""

import difflib
import os
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal

from msgspec import Struct

from backstory.agents.base.agent import Agent, Machine
from backstory.agents.base.wiring.pieces import Piece, Server, Wiring
from backstory.agents.registry import agent_for, all_agents
from backstory.core.errors import BackstoryError
from backstory.core.files import save_text
from backstory.core.folders import data_folder
from backstory.core.redaction import redact
from backstory.core.times import local, now
from backstory.setup.launcher import is_temporary, this_launcher

_ABSENT = ".absent"
_MADE_FOLDERS = "made-folders"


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


def installed_agents(names: Sequence[str] = ()) -> Iterator[tuple[Agent, Wiring]]:
    machine, launcher = Machine.here(), this_launcher()
    for agent in dict.fromkeys(map(agent_for, names)) or all_agents().values():
        if (part := agent.part("wiring")) and (wiring := part.wiring(machine, launcher)):
            yield agent, wiring
        elif names:
            reason = "is not installed here" if part else "is not one that Backstory can set up"
            raise BackstoryError("no_wiring", f"{agent.label} {reason}.", "`backstory setup` lists those that are.")


def set_up(names: Sequence[str] = (), *, remove: bool = False, dry_run: bool = False) -> list[AgentSetup]:
    """Add or remove our entries, for these agents or all. An agent with a file that is refused is left wholly alone."""
    if is_temporary() and not remove:
        message = "This copy of Backstory runs from a cache that may be cleared, and agents could then not start it."
        raise BackstoryError("temporary_install", message, "Install it with `uv tool install` or `pipx install` first.")
    chosen = dict(installed_agents(names))
    shared = _files_of_other_agents(chosen) if remove else set()
    return [_set_up(agent, wiring, remove, dry_run, shared) for agent, wiring in chosen.items()]


def _files_of_other_agents(chosen: Container[Agent]) -> set[Path]:
    """Of those that stay set up. Copilot CLI and VS Code share a file of hooks."""
    paths: set[Path] = set()
    for agent, wiring in installed_agents():
        servers = [piece for piece in wiring.pieces if isinstance(piece, Server) and agent not in chosen]
        with suppress(ValueError, OSError):  # it is not being changed, so it is not refused either
            if any(server.started(read_config(server.path)) for server in servers):
                paths.update(piece.path for piece in wiring.pieces)
    return paths


def _set_up(agent: Agent, wiring: Wiring, remove: bool, dry_run: bool, shared: set[Path]) -> AgentSetup:
    edits = []
    for path in dict.fromkeys(piece.path for piece in wiring.pieces if piece.path not in shared):
        pieces = [piece for piece in wiring.pieces if piece.path == path]
        try:
            before = read_config(path)
            after = _without(path, before, pieces) if remove else _with(before, pieces)
            if after != before and path.exists() and not os.access(path, os.W_OK):
                raise ValueError("it is read-only")
        except (ValueError, OSError) as error:
            problem = f"{path} was left alone: {error}. Correct it and run `backstory setup` again."
            return AgentSetup(agent.name, agent.label, "refused", problem=problem)
        if after != before:
            edits.append((path, before, after))
    changes = [
        FileChange(str(path), _diff(before, after), None if dry_run else _save(path, before, after))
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


def _without(path: Path, text: str, pieces: list[Piece]) -> str:
    """If nothing else has changed since setup, the file goes back to the byte, or goes if setup made it."""
    stripped = _stripped(text, pieces)
    if stripped == text:
        return text
    for earlier in map(read_config, sorted(_backups(path).glob("*"), reverse=True)):
        if _stripped(earlier, pieces) == earlier:
            return earlier if _with(earlier, pieces) == text else stripped
    return stripped


def _stripped(text: str, pieces: list[Piece]) -> str:
    for piece in pieces:
        text = piece.remove(text)
    return text


def backups_folder() -> Path:
    return data_folder() / "setup-backups"


def _backups(path: Path) -> Path:
    return backups_folder() / f"{path.name}-{sha256(os.fsencode(path)).hexdigest()[:8]}"


def _save(path: Path, before: str, after: str) -> str | None:
    """Returns the backup. An empty one with a suffix of its own records that there was no file."""
    suffix = path.suffix if os.path.lexists(path) else _ABSENT
    backup = _backups(path) / f"{local(moment := now()):%Y%m%d-%H%M%S}.{moment % 1000:03}{suffix}"
    save_text(backup, before)
    was_empty = any(old.suffix != _ABSENT and not old.stat().st_size for old in backup.parent.iterdir())
    if after or was_empty:
        for folder in path.parents:
            if not folder.exists():
                save_text(_mark_of_made(folder), "")
        save_text(path, after)
    else:
        path.unlink()
        _remove_made_folders(path)
    return str(backup) if before else None


def _mark_of_made(folder: Path) -> Path:
    return backups_folder() / _MADE_FOLDERS / _backups(folder).name


def _remove_made_folders(path: Path) -> None:
    """Left behind, one would pass for an installed agent."""
    with suppress(OSError):  # it holds other files by now
        for folder in path.parents:
            if _mark_of_made(folder).exists():
                folder.rmdir()
                _mark_of_made(folder).unlink()


def _diff(before: str, after: str) -> str:
    lines = difflib.unified_diff(redact(before).splitlines(), redact(after).splitlines(), n=1, lineterm="")
    return "\n".join(list(lines)[2:])
