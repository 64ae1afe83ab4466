"""Factory's Droid."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, logs_below
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class Droid(Agent):
    name = "droid"
    label = "Droid"
    entire_names = ("Factory AI Droid",)
    counts_tokens = False
    folder_variables = "FACTORY_HOME_OVERRIDE"
    tools = ToolNames(
        COMMON_TOOLS,
        shell="Execute",
        read="Read",
        edit="Edit MultiEdit",
        write="Create",
        patch="ApplyPatch",
        search="FetchUrl Glob Grep LS WebSearch",
        plan="TodoWrite",
        delegate="Task",
        question="AskUser",
    )

    def roots(self, machine: Machine) -> list[Path]:
        return [machine.folder("FACTORY_HOME_OVERRIDE", "") / ".factory"]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        for log in logs_below(os.path.join(root, "sessions"), root, ".jsonl", depth=1):
            yield log.along_with(log.path.removesuffix(".jsonl") + ".settings.json")

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["droid", "--resume", session_id]


def folder_name(folder: str) -> str:
    return folder.replace("/", "-")


AGENT = Droid()
