"""Backstory in Claude Code's configuration."""

from backstory.agents.base.agent import Machine
from backstory.agents.base.wiring.pieces import Hook, Launcher, Server, Wiring, command_hook, is_installed
from backstory.agents.claude_code import state_file
from backstory.core.translation import tr


def wiring(machine: Machine, launcher: Launcher) -> Wiring | None:
    folder, state = machine.folder("CLAUDE_CONFIG_DIR", ".claude"), state_file(machine)
    if not is_installed(machine, "claude", folder, state):
        return None
    settings, hook = folder / "settings.json", command_hook(launcher, "claude-code")
    pieces = (
        Server(state, launcher, defaults={"type": "stdio"}),
        Hook(settings, "SessionStart", hook),  # also after compaction
        Hook(settings, "PostToolUseFailure", hook, matcher="Bash|PowerShell"),
        Hook(settings, "UserPromptSubmit", hook),
        Hook(settings, "PreToolUse", hook, matcher="Edit|MultiEdit|Write|NotebookEdit"),
    )
    return Wiring(
        pieces, tr("It asks before it calls each tool, unless you allow `mcp__backstory` under /permissions.")
    )
