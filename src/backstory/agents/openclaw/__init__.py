"""OpenClaw, which is built on pi."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, database_at, log_at
from backstory.agents.base.tool_names import ToolNames
from backstory.agents.pi import Pi

_COPIES = (".trajectory.", ".checkpoint.")


class OpenClaw(Agent):
    name = "openclaw"
    label = "OpenClaw"
    folder_variables = "OPENCLAW_STATE_DIR"
    tools = ToolNames(Pi.tools, shell="exec", search="memory_search", delegate="sessions_spawn")

    def roots(self, machine: Machine) -> list[Path]:
        return [machine.folder("OPENCLAW_STATE_DIR", ".openclaw"), machine.home / ".clawdbot"]  # its earlier name

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        for agent in children(os.path.join(root, "agents")):
            files = [file for file in children(os.path.join(agent.path, "sessions")) if _is_transcript(file.name)]
            database = database_at(os.path.join(agent.path, "agent", "openclaw-agent.sqlite"), root)
            yield from filter(None, [database, *(log_at(file.path, root) for file in files)])


def _is_transcript(name: str) -> bool:
    """A session that is reset or deleted keeps its file, with the reason and the time after its name."""
    if any(mark in name for mark in _COPIES):
        return False
    return name.endswith(".jsonl") or ".jsonl.reset." in name or ".jsonl.deleted." in name


AGENT = OpenClaw()
