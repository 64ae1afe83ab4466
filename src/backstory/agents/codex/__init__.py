"""OpenAI Codex: the CLI, the IDE extension and the desktop app share one folder."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, logs_below
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames
from backstory.agents.codex.hooks import CodexDialect

_TIME_PREFIX = len("rollout-2026-01-01T00-00-00-")


class Codex(Agent):
    name = "codex"
    label = "Codex"
    entire_names = ("Codex",)
    folder_variables = r"CODEX_\w*(HOME|DIR)"
    hook_dialect = CodexDialect()
    is_dispatched = True
    tools = ToolNames(
        COMMON_TOOLS,
        shell="exec_command local_shell shell shell_command",
        patch="apply_patch",
        search="web_search",
        plan="update_plan",
        delegate="spawn_agent",
        question="request_user_input",
    )

    def roots(self, machine: Machine) -> list[Path]:
        return [machine.folder("CODEX_HOME", ".codex")]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        return _threads(root, lambda name: _thread_of(name) not in machine.ignored_sessions)

    def logs_of_sessions(self, session_ids: Sequence[str], root: str, machine: Machine) -> Iterator[Log]:
        return _threads(root, lambda name: name.startswith(tuple(session_ids), _TIME_PREFIX))

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["codex", "resume", session_id]


def _threads(root: str, is_wanted: Callable[[str], bool]) -> Iterator[Log]:
    """A log for each thread, of the files whose names are wanted."""
    threads: defaultdict[str, dict[str, Log]] = defaultdict(dict)
    for folder in ("sessions", "archived_sessions"):
        for log in logs_below(os.path.join(root, folder), root, (".jsonl", ".jsonl.zst"), depth=4, only=is_wanted):
            name = log.path.rpartition(os.sep)[2].partition(".")[0]
            files = threads[_thread_of(name)]
            if name not in files or files[name].path.endswith(".zst"):  # of two copies, the plain one counts
                files[name] = log
    for files in threads.values():
        first, *later = (files[name] for name in sorted(files))
        yield first.along_with(*(log.path for log in later)) if later else first


def _thread_of(name: str) -> str:
    """The id in a file's name. Reverting a thread adds a file, named `<thread id>_<rollout id>`."""
    stem = name.partition(".")[0]
    return stem[_TIME_PREFIX:].partition("_")[0] or stem


AGENT = Codex()
