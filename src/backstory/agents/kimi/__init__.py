"""Kimi CLI and its successor Kimi Code, which share a command and a file name but not a format."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, log_at
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames

_CONTEXT = re.compile(r"context(_sub_\d+)?\.jsonl")  # the session's own, or a child's


class Kimi(Agent):
    name = "kimi"
    label = "Kimi"
    folder_variables = r"KIMI_\w*(HOME|DIR)"
    tools = ToolNames(
        COMMON_TOOLS,
        shell="Bash Shell",
        read="Read ReadFile",
        edit="Edit StrReplaceFile",
        write="Write WriteFile",
        search="FetchURL Glob Grep SearchWeb",
        plan="SetTodoList TodoList",
        delegate="Agent Task",
        question="AskUserQuestion",
    )

    def roots(self, machine: Machine) -> list[Path]:
        return [machine.folder("KIMI_SHARE_DIR", ".kimi"), machine.folder("KIMI_CODE_HOME", ".kimi-code")]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        for project in children(os.path.join(root, "sessions")):
            for session in children(project.path):
                if session.name.endswith(".jsonl"):  # at first a session was just its context
                    yield from filter(None, [log_at(session.path, root)])
                    continue
                nested = children(os.path.join(session.path, "agents")) or [
                    session,
                    *children(os.path.join(session.path, "subagents")),
                ]
                for folder in nested:
                    if (wire := log_at(os.path.join(folder.path, "wire.jsonl"), root)) and wire.size:
                        yield wire  # it has the events of children too
                        continue
                    contexts = [child for child in children(folder.path) if _CONTEXT.fullmatch(child.name)]
                    yield from filter(None, (log_at(context.path, root) for context in contexts))

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["kimi", "--session", session_id]


AGENT = Kimi()
