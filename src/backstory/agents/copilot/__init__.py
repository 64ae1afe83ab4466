"""GitHub Copilot CLI."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, log_at
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames
from backstory.agents.copilot.hooks import CopilotDialect, copilot_home


class Copilot(Agent):
    name = "copilot"
    label = "GitHub Copilot CLI"
    entire_names = ("Copilot CLI",)
    session_variable = "COPILOT_AGENT_SESSION_ID"
    folder_variables = r"COPILOT_\w*(HOME|DIR)"
    hook_dialect = CopilotDialect()
    originator_word = "copilot"
    tools = ToolNames(
        COMMON_TOOLS,
        shell="bash powershell",
        read="view",
        edit="edit str_replace_editor",
        write="create",
        patch="apply_patch",
        search="glob grep rg",
        delegate="task",
        question="ask_user",
    )

    def roots(self, machine: Machine) -> list[Path]:
        return [copilot_home(machine)]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        for child in children(os.path.join(root, "session-state")):
            is_flat = child.name.endswith(".jsonl")  # as early versions wrote it
            if log := log_at(child.path if is_flat else os.path.join(child.path, "events.jsonl"), root):
                yield log

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["copilot", f"--resume={session_id}"]


AGENT = Copilot()
