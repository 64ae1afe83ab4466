"""Backstory in Codex's configuration."""

from backstory.agents.base.agent import Machine
from backstory.agents.base.wiring.pieces import Hook, Launcher, TomlServer, Wiring, command_hook, is_installed
from backstory.agents.codex import AGENT
from backstory.core.translation import tr


def wiring(machine: Machine, launcher: Launcher) -> Wiring | None:
    (folder,) = AGENT.roots(machine)
    if not is_installed(machine, "codex", folder):
        return None
    hooks, hook = folder / "hooks.json", command_hook(launcher, AGENT.name)
    pieces = (
        TomlServer(folder / "config.toml", launcher, "mcp_servers"),
        Hook(hooks, "SessionStart", hook),
        Hook(hooks, "PostToolUse", hook, matcher="Bash"),
        Hook(hooks, "UserPromptSubmit", hook),
        Hook(hooks, "PreToolUse", hook, matcher="apply_patch"),
    )
    return Wiring(pieces, tr("It skips a new hook until you trust it: start Codex and approve ours under /hooks."))
