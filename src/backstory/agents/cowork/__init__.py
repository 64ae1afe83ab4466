"""Cowork, in Claude Desktop. It runs Claude Code, with a settings folder for each session."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children
from backstory.agents.base.tool_names import ToolNames
from backstory.agents.claude_code import AGENT as CLAUDE_CODE

_STORE_APP = "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"  # where Windows puts a packaged app's files


class Cowork(Agent):
    name = "cowork"
    label = "Claude Cowork"
    tools = ToolNames(CLAUDE_CODE.tools, shell="mcp__workspace__bash", search="mcp__workspace__web_fetch")

    def roots(self, machine: Machine) -> list[Path]:
        folders = machine.app_folders("Claude")
        if machine.platform == "win32":
            folders.append(machine.folder("LOCALAPPDATA", "AppData/Local") / _STORE_APP)
        return [folder / "local-agent-mode-sessions" for folder in folders]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        for session in _session_folders(root, depth=3):
            for log in CLAUDE_CODE.logs(os.path.join(session, ".claude"), machine):
                yield log.along_with(session + ".json")


def _session_folders(folder: str, depth: int) -> Iterator[str]:
    """They lie below folders for the account and the organisation."""
    for child in children(folder):
        if child.name == "skills-plugin" or not child.is_dir():
            continue
        if child.name.startswith("local_"):
            yield child.path
        elif depth:
            yield from _session_folders(child.path, depth - 1)


AGENT = Cowork()
