"""Whether an agent is at work in a project."""

import os
import re
from contextlib import suppress

import psutil

from backstory.agents.base.agent import Agent
from backstory.agents.registry import all_agents
from backstory.core.errors import BackstoryError
from backstory.core.paths import Moved, is_within

_INTERPRETER = re.compile(r"node|bun|deno|python")


def check_not_in_use(moved: Moved, appended: dict[str, set[str]]) -> None:
    """An agent that is running in the project would go on writing under the old path.

    `appended` has the logs that will grow, by agent: a desktop app holds them open from any folder.
    """
    for process in psutil.process_iter(["name", "cwd"]):
        with suppress(psutil.Error):
            agent = None
            if any(is_within(process.info["cwd"] or "", folder) for folder in moved):
                agent = _agent_behind(process.info["name"] or "", process.cmdline())
            elif logs := appended.get(name := _first_word(process.info["name"] or "")):
                agent = all_agents()[name] if any(file.path in logs for file in process.open_files()) else None
            if agent:
                message = f"{agent.label} (process {process.pid}) is using this project."
                raise BackstoryError("in_use", message, "Close it, then run the move from a plain terminal.")


def _agent_behind(name: str, words: list[str]) -> Agent | None:
    programs, script = {_first_word(name), *map(_first_word, words[:1])}, ""
    if any(map(_INTERPRETER.match, programs)):
        script = next((word for word in words[1:] if not word.startswith("-")), "").replace("\\", "/")
        programs.add(os.path.basename(script))
    for agent in all_agents().values():
        program = _first_word((agent.resume("", "") or [agent.name])[0])
        if program in programs or re.search(rf"/node_modules/(?:@[^/]+/)?{re.escape(program)}[-/]", script):
            return agent
    return None


def _first_word(program: str) -> str:
    return re.split(r"[-. ]", os.path.basename(program).lower())[0]
