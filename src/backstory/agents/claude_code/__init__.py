"""Claude Code, and the products that run inside it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, log_at, logs_below
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames

_NOT_TRANSCRIPTS = ("memory", "tool-results", "journal.jsonl")


class ClaudeCode(Agent):
    name = "claude-code"
    label = "Claude Code"
    entire_names = ("Claude Code", "Agent", "Unknown", "")  # the earliest checkpoints name no agent
    derived = ("minimax", "lobsterai")
    session_variable = "CLAUDE_CODE_SESSION_ID"
    workspace_variable = "CLAUDE_PROJECT_DIR"
    folder_variables = r"CLAUDE_\w*(HOME|DIR)"
    dispatches = True
    originator_word = "claude"
    tools = ToolNames(
        COMMON_TOOLS,
        shell="Bash PowerShell",
        read="Read",
        edit="Edit MultiEdit NotebookEdit",
        write="Write",
        search="Glob Grep LS WebFetch WebSearch",
        plan="TodoWrite",
        delegate="Agent Task",
        question="AskUserQuestion",
    )

    def roots(self, machine: Machine) -> list[Path]:
        # Some 1.0 builds used the second.
        return [machine.folder("CLAUDE_CONFIG_DIR", ".claude"), machine.folder("XDG_CONFIG_HOME", ".config") / "claude"]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        ignored = machine.ignored_sessions
        skip = {*_NOT_TRANSCRIPTS, *ignored, *(f"{session_id}.jsonl" for session_id in ignored)}
        return iter(logs_below(os.path.join(root, "projects"), root, ".jsonl", depth=6, skip=skip))

    def logs_of_sessions(self, session_ids: Sequence[str], root: str, machine: Machine) -> Iterator[Log]:
        """A session's log has its name, and so has the folder of its subagents' logs."""
        for project in children(os.path.join(root, "projects")):
            for named in (project.path + os.sep + session_id for session_id in session_ids):
                yield from filter(None, [log_at(f"{named}.jsonl", root)])
                yield from logs_below(named, root, ".jsonl", depth=4, skip=_NOT_TRANSCRIPTS)

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["claude", "--resume", session_id]


def state_file(machine: Machine) -> Path:
    """It holds the MCP servers, and what was allowed in each project."""
    return machine.folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"


AGENT = ClaudeCode()
