"""Backstory in Gemini CLI's configuration."""

from backstory.agents.base.agent import Machine
from backstory.agents.base.wiring.pieces import HOOK_SECONDS, Hook, Launcher, Server, Wiring, command_hook, is_installed
from backstory.agents.gemini_cli import AGENT
from backstory.core.translation import tr


def wiring(machine: Machine, launcher: Launcher) -> Wiring | None:
    (folder,) = AGENT.roots(machine)
    settings = folder / "settings.json"
    if not is_installed(machine, "gemini", settings, folder / "tmp"):  # Antigravity uses the folder too
        return None
    hook = command_hook(launcher, AGENT.name, timeout=HOOK_SECONDS * 1000)
    pieces = (
        Server(settings, launcher),
        # SessionStart's text goes in front of a headless prompt, and a resumed session then drops that whole prompt.
        Hook(settings, "BeforeAgent", hook),
        # BeforeTool can only refuse or rewrite a call, so an edit's reminder comes with its result.
        Hook(
            settings, "AfterTool", hook, "^(run_shell_command|replace|write_file)$", former_matcher="run_shell_command"
        ),
    )
    return Wiring(pieces, tr("It starts servers only in folders that you trust, and asks before the first call."))
