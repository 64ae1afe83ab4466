"""Proving the wiring: the server is started with the very command that each agent has."""

import asyncio
import os
from collections.abc import Iterator

from backstory.admin.setup import installed_agents, read_config
from backstory.agents.base.wiring.pieces import Launcher, Server
from backstory.core.errors import Finding
from backstory.core.home import Home
from backstory.core.paths import tidy_path
from backstory.core.text import one_line, plural

_PATIENCE_SECONDS = 30  # after which several agents give up on a server
_MEND = "Run `backstory setup`."


def check_wiring(home: Home) -> Iterator[Finding]:
    """For each installed agent, whether it has our entries and whether its server answers."""
    tried: dict[str, tuple[list[str], str]] = {}
    for agent, wiring in installed_agents(home):
        try:
            texts = [(piece, read_config(piece.path)) for piece in wiring.pieces]
            absent = [piece for piece, text in texts if piece.remove(text) == text]
            servers = [found for piece, text in texts if isinstance(piece, Server) and (found := piece.started(text))]
        except (ValueError, OSError) as error:
            yield Finding("warning", agent.label, f"Its configuration cannot be read: {error}.", _MEND)
            continue
        if not servers:
            yield Finding("info", agent.label, "It is installed, but does not use Backstory.", _MEND)
        elif absent:
            yield Finding("warning", agent.label, f"Our entry is missing from {tidy_path(str(absent[0].path))}.", _MEND)
        for server in servers:
            if repr(server) not in tried:
                tried[repr(server)] = _try(server)
            tools, failure = tried[repr(server)]
            if "get_context" in tools:
                yield Finding("ok", agent.label, f"Its Backstory server starts and lists {plural(len(tools), 'tool')}.")
            else:
                yield Finding("error", agent.label, f"`{' '.join(server.program)}` does not serve: {failure}.", _MEND)


def _try(server: Launcher) -> tuple[list[str], str]:
    """The tools that it lists, or why it does not."""
    try:
        return asyncio.run(asyncio.wait_for(_list_tools(server), _PATIENCE_SECONDS)), "it lists none of our tools"
    except Exception as error:  # the SDK wraps whatever happened in groups
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        return [], one_line(str(error), 200) or "it did not answer"


async def _list_tools(server: Launcher) -> list[str]:
    from mcp import Client, StdioServerParameters, stdio_client

    # The SDK passes on as little of the environment as the strictest agent does.
    parameters = StdioServerParameters(command=server.program[0], args=server.program[1:], env=server.environment)
    with open(os.devnull, "w") as ignored:
        async with Client(stdio_client(parameters, errlog=ignored)) as client:
            return [tool.name for tool in (await client.list_tools()).tools]
