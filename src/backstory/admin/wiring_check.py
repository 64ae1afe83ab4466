"""Proving the wiring by doing what each agent would: starting its server and running its hook, as they are written."""

import asyncio
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from backstory.admin.setup import installed_agents, read_config
from backstory.agents.base.wiring.hooks import CHECK_EVENT
from backstory.agents.base.wiring.pieces import Command, Launcher, Piece, Server, Wiring
from backstory.core.errors import Finding
from backstory.core.home import Home
from backstory.core.paths import tidy_path
from backstory.core.text import one_line
from backstory.core.translation import tr

_PATIENCE_SECONDS = 30  # after which several agents give up on a server
_MEND = "Run `backstory setup`."


def check_wiring(home: Home) -> Iterator[Finding]:
    """For each installed agent, whether it has our entries, and whether its server and its hook answer."""
    tried: dict[str, tuple[int, str]] = {}  # most agents start the same server
    for agent, wiring in installed_agents(home):
        try:
            texts = [(piece, read_config(piece.path)) for piece in wiring.pieces]
            lacking = [piece for piece, text in texts if not piece.is_current(text)]
            servers = [found for piece, text in texts if isinstance(piece, Server) and (found := piece.started(text))]
            hooks = [found for piece, text in texts if not isinstance(piece, Server) for found in piece.commands(text)]
        except (ValueError, OSError) as error:
            yield Finding(
                "warning", agent.label, tr("Its configuration cannot be read: {error}.", error=error), tr(_MEND)
            )
            continue
        if not servers:
            yield Finding("info", agent.label, tr("It is installed, but does not use Backstory."), tr(_MEND))
        elif lacking:
            yield Finding("warning", agent.label, _what_is_lacking(lacking[0], has_hooks=bool(hooks)), tr(_MEND))
        for server in servers:
            key = f"{server} {wiring.is_editor}"
            if key not in tried:
                tried[key] = _try_server(server, wiring)
            tools, failure = tried[key]
            if failure:
                yield Finding(
                    "error",
                    agent.label,
                    tr("`{command}` does not serve: {failure}.", command=" ".join(server.program), failure=failure),
                    tr(_MEND),
                )
            else:
                yield Finding(
                    "ok",
                    agent.label,
                    tr(
                        "Its Backstory server starts and lists {n} tool.",
                        "Its Backstory server starts and lists {n} tools.",
                        n=tools,
                    ),
                )
        for line, command in {_as_line(command): command for command in hooks}.items():
            if failure := _try_hook(command):
                yield Finding(
                    "error",
                    agent.label,
                    tr("Its hook `{line}` does not work: {failure}.", line=line, failure=failure),
                    tr(_MEND),
                )
            else:
                yield Finding("ok", agent.label, tr("Its hook runs and answers."))


def _what_is_lacking(piece: Piece, *, has_hooks: bool) -> str:
    path = tidy_path(str(piece.path))
    if has_hooks and not isinstance(piece, Server):
        return tr(
            "Some hooks are missing from {path}, as after an earlier setup, so it may get no reminders.", path=path
        )
    return tr("Our entry is missing from {path}.", path=path)


def _as_line(command: Command) -> str:
    return command if isinstance(command, str) else shlex.join(command)


def _try_hook(command: Command) -> str:
    """Why the hook does not answer, or nothing if it does."""
    if isinstance(command, str):
        command = _in_shell(command)
    try:
        done = subprocess.run(
            command,
            shell=isinstance(command, str),
            input=json.dumps({"hook_event_name": CHECK_EVENT}).encode(),
            capture_output=True,
            cwd=Path.home(),
            timeout=_PATIENCE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return one_line(str(error), 200)
    if CHECK_EVENT.encode() in done.stdout:
        return ""
    return one_line(done.stderr.decode(errors="replace"), 200) or tr("it gave no answer")


def _in_shell(line: str) -> Command:
    """On Windows most agents run a hook in PowerShell. A line that is left as it is goes to the system's own shell."""
    powershell = shutil.which("pwsh") or shutil.which("powershell")
    if sys.platform == "win32" and powershell:
        return [powershell, "-NoProfile", "-NonInteractive", "-Command", line]
    return line


def _try_server(server: Launcher, wiring: Wiring) -> tuple[int, str]:
    """How many tools it lists, and why it does not serve if it does not."""
    try:
        with TemporaryDirectory(prefix="project-", ignore_cleanup_errors=True) as project:
            workspace = Path(project) if wiring.is_editor else None
            return asyncio.run(asyncio.wait_for(_ask_server(server, workspace), _PATIENCE_SECONDS))
    except Exception as error:  # the SDK wraps whatever happened in groups
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        return 0, one_line(str(error), 200) or tr("it did not answer")


async def _ask_server(server: Launcher, workspace: Path | None) -> tuple[int, str]:
    """An editor starts it in the home folder, and names the open `workspace` only when asked for roots."""
    from mcp import Client, StdioServerParameters, stdio_client
    from mcp_types import ListRootsResult

    async def list_roots(context: object) -> ListRootsResult:
        return ListRootsResult.model_validate({"roots": [{"uri": workspace.as_uri()}] if workspace else []})

    # The SDK passes on as little of the environment as the strictest agent does.
    program, *words = server.program
    folder = Path.home() if workspace else None
    parameters = StdioServerParameters(command=program, args=words, env=server.environment, cwd=folder)
    with open(os.devnull, "w") as ignored:
        connection = stdio_client(parameters, errlog=ignored)
        async with Client(connection, mode="legacy", list_roots_callback=list_roots) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            if "get_context" not in tools:
                return 0, tr("it lists none of our tools")
            if workspace:
                briefing = await client.call_tool("get_context", {"detail": "abstract"})
                if workspace.name not in str(briefing.content):
                    return 0, tr("it does not find the project that the editor has open")
            return len(tools), ""
