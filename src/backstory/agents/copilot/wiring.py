"""Backstory in Copilot CLI's configuration."""

import json
from pathlib import Path

from backstory.agents.base.agent import Machine, children
from backstory.agents.base.wiring.pieces import HOOK_SECONDS, Launcher, OwnFile, Server, Wiring, is_installed
from backstory.agents.copilot import AGENT


def wiring(machine: Machine, launcher: Launcher) -> Wiring | None:
    (folder,) = AGENT.roots(machine)
    traces = [folder / child.name for child in children(str(folder)) if child.name != "hooks"]  # VS Code's too
    if not is_installed(machine, "copilot", *traces):
        return None
    server = Server(folder / "mcp-config.json", launcher, defaults={"type": "local", "tools": ["*"]})
    return Wiring((server, copilot_hooks(folder, launcher)))


def copilot_hooks(folder: Path, launcher: Launcher) -> OwnFile:
    """Our hooks file in Copilot's folder, which Copilot CLI and VS Code both read."""
    line = launcher.hook_line(AGENT.name)
    entry = {"type": "command", "bash": line, "powershell": line, "timeoutSec": HOOK_SECONDS}
    hooks = {
        "sessionStart": [entry],
        # An edit's reminder comes with its result, since preToolUse takes part in deciding whether a call may run.
        "postToolUse": [{**entry, "matcher": "bash|powershell|edit|create|apply_patch|str_replace_editor"}],
        "userPromptSubmitted": [entry],
    }
    content = json.dumps({"version": 1, "hooks": hooks}, indent=2, ensure_ascii=False)
    return OwnFile(
        folder / "hooks/backstory.json", content + "\n", r'"(?:bash|powershell)": (".*")', mark=" hook copilot"
    )
