"""Google's Gemini CLI."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, logs_below
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames
from backstory.agents.gemini_cli.hooks import GeminiDialect


class GeminiCli(Agent):
    name = "gemini-cli"
    label = "Gemini CLI"
    entire_names = ("Gemini CLI",)
    entire_folder = "tmp/project/chats"
    folder_variables = r"GEMINI_\w*(HOME|DIR)"
    hook_dialect = GeminiDialect()
    is_dispatched = True
    tools = ToolNames(
        COMMON_TOOLS,
        shell="run_shell_command",
        read="read_file read_many_files",
        edit="replace",
        write="write_file",
        search="glob google_web_search grep_search list_directory search_file_content web_fetch",
        plan="write_todos",
        delegate="invoke_agent",
        question="ask_user",
    )

    def roots(self, machine: Machine) -> list[Path]:
        return [machine.folder("GEMINI_CLI_HOME", "") / ".gemini"]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        for project in children(os.path.join(root, "tmp")):
            yield from logs_below(os.path.join(project.path, "chats"), root, (".json", ".jsonl"), depth=1)

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["gemini", "--resume", session_id]


AGENT = GeminiCli()
