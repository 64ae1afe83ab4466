"""Starting the daemon at login, with systemd or launchd."""

import os
import plistlib
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from msgspec import Struct

from backstory.agents.base.agent import Machine
from backstory.agents.registry import is_folder_variable
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.text import one_line
from backstory.core.translation import tr_later
from backstory.daemon.control import foreground_command, stop_daemon

_LABEL, _UNIT = "local.backstory.daemon", "backstory.service"
_BOOTSTRAP_RETRIES = 25  # a second apart; launchd gives a job 20 seconds to end
# A service starts with a bare environment. It gets the variables that say where things are, and none that holds a key.
_PLACES = re.compile(r"PATH|LANG|HF_HOME|(FLATPAK_)?XDG_(CONFIG|DATA|CACHE|STATE)_HOME")


class Service(Struct):
    path: str
    text: str
    commands: list[list[str]]
    done: bool = False


def install_service(
    home: Home, *, ui: bool = False, remove: bool = False, dry_run: bool = False, platform: str = sys.platform
) -> Service:
    """Write the service's file and start it, or with `remove` stop it and delete the file."""
    service = _plan(home, platform, ui, remove)
    path = Path(service.path)
    if dry_run or (remove and not path.exists()):
        return service
    if not shutil.which(manager := service.commands[0][0]):
        raise BackstoryError(
            "no_service", "`{manager}` is not on this machine.", "Use `backstory daemon start`.", manager=manager
        )
    if not remove:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(service.text, "utf-8")
    for command in service.commands:
        if command == service.commands[-1] and not remove:
            stop_daemon(home)  # one that was started by hand would keep the service out
        done = _run(command)
        if done.returncode and command[1] != "bootout":  # which fails when the service is not loaded
            message = tr_later(
                "`{command}` failed: {stderr}", command=" ".join(command), stderr=one_line(done.stderr, 300)
            )
            raise BackstoryError("service_failed", message, "The service's file is {path}.", path=path)
    if remove:
        path.unlink()
    service.done = True
    return service


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    """Run a service manager's command. `bootout` returns before the job is gone, and until then `bootstrap` fails."""
    retries = _BOOTSTRAP_RETRIES if command[1] == "bootstrap" else 0
    while True:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
        if not done.returncode or not retries:
            return done
        retries -= 1
        time.sleep(1)


def _plan(home: Home, platform: str, ui: bool, remove: bool) -> Service:
    command = foreground_command(ui=ui)
    variables = {name: text for name, text in sorted(os.environ.items()) if _is_place(name)}
    if home.folder:
        variables["BACKSTORY_HOME"] = str(home.folder)
    if platform == "darwin":
        path, domain = Path.home() / f"Library/LaunchAgents/{_LABEL}.plist", f"gui/{Path.home().stat().st_uid}"
        commands = [["launchctl", "bootout", f"{domain}/{_LABEL}"], ["launchctl", "bootstrap", domain, str(path)]]
        return Service(str(path), _launchd(command, variables), commands[:1] if remove else commands)
    if platform == "linux":
        path = Machine.here().folder("XDG_CONFIG_HOME", ".config") / "systemd/user" / _UNIT
        steps = [["disable", "--now", _UNIT]] if remove else [["daemon-reload"], ["enable", _UNIT], ["restart", _UNIT]]
        return Service(str(path), _systemd(command, variables), [["systemctl", "--user", *step] for step in steps])
    remedy = "Have your system run `backstory daemon start` at login."
    raise BackstoryError("no_service", "Only systemd and launchd are supported.", remedy)


def _launchd(command: list[str], variables: dict[str, str]) -> str:
    job = {
        "Label": _LABEL,
        "ProgramArguments": command,
        "EnvironmentVariables": variables,
        "WorkingDirectory": str(Path.home()),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
    }
    return plistlib.dumps(job).decode()


def _systemd(command: list[str], variables: dict[str, str]) -> str:
    lines = [
        "[Unit]",
        "Description=Backstory",
        "",
        "[Service]",
        f"ExecStart={' '.join(map(_quoted, command)).replace('$', '$$')}",
        *(f"Environment={_quoted(f'{name}={text}')}" for name, text in variables.items()),
        "Restart=on-failure",
        "RestartSec=30",
        "KillMode=mixed",  # the daemon is told first, and ends its own children in order
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "\n".join(lines) + "\n"


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%") + '"'


def _is_place(variable: str) -> bool:
    return bool(_PLACES.fullmatch(variable)) or is_folder_variable(variable)
