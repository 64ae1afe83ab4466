"""Backstory in Qwen Code's configuration."""

import re

from backstory.agents.base.agent import Machine
from backstory.agents.base.wiring.pieces import Hook, Launcher, Server, Wiring, command_hook, is_installed


def wiring(machine: Machine, launcher: Launcher) -> Wiring | None:
    folder = machine.folder("QWEN_HOME", ".qwen")
    if not is_installed(machine, "qwen", folder):
        return None
    settings, hook = folder / "settings.json", command_hook(launcher, "qwen")
    if launcher.platform == "win32" and re.search("[\"']", hook["command"]):
        hook["shell"] = "powershell"  # under cmd, pip's launcher takes a space in its own path for the end of it
    pieces = (
        Server(settings, launcher),
        Hook(settings, "SessionStart", hook),  # also after compaction
        Hook(settings, "PostToolUseFailure", hook, matcher="run_shell_command"),
        Hook(settings, "UserPromptSubmit", hook),
        Hook(settings, "PostToolUse", hook, matcher="^(edit|write_file)$"),  # it drops what PreToolUse adds
    )
    return Wiring(pieces)
