"""Agents on the other side of WSL. Their logs are offered, and not read unasked: a drive may hold several users'."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Machine, children
from backstory.agents.registry import enabled_agents, extra_roots
from backstory.core import paths
from backstory.core.errors import Finding
from backstory.core.home import Home
from backstory.core.programs import command_line
from backstory.core.translation import tr

_LISTING_SECONDS = 5


def offer_other_side(home: Home) -> Iterator[Finding]:
    """Name each folder of logs across WSL that the settings do not name yet."""
    agents, known = enabled_agents(home), extra_roots(home, Machine.here())
    for other in _other_sides():
        for agent in agents:
            for root in agent.roots(other):
                is_new = root.is_relative_to(other.home) and root not in known.get(agent.name, ())
                if is_new and any(agent.logs(str(root), other)):
                    setting = f"roots.{agent.name} = ['{root}']"
                    remedy = tr(
                        "To read them, add this under [sources] in {path}: {setting}",
                        path=home.settings.path,
                        setting=setting,
                    )
                    yield Finding("info", agent.label, tr("There are logs on the other side of WSL."), remedy)


def _other_sides() -> list[Machine]:
    """The home folders of running Linux distributions, or from inside one those of Windows."""
    if sys.platform == "win32":
        folders = [rf"\\wsl.localhost\{name}\home" for name in _running_distributions()]
        platform = "linux"
    else:
        folders, platform = [f"{paths.WSL_DRIVES}/c/Users"], "win32"
    users = [user for folder in folders for user in children(folder) if user.is_dir(follow_symlinks=False)]
    return [Machine(Path(user.path), {}, platform=platform) for user in users]


def _running_distributions() -> list[str]:
    """Only those that run already, since looking into another would start it."""
    command = command_line("wsl", ["--list", "--running", "--quiet"])
    if not command:
        return []
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_LISTING_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return []
    # It prints UTF-16 unless WSL_UTF8 is set, and the names are ASCII.
    return [] if done.returncode else done.stdout.replace(b"\0", b"").decode("ascii", "ignore").split()
