"""Reasons to refuse a move, found before anything is touched."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from backstory.agents.base.agent import Agent
from backstory.agents.base.moving.steps import is_same
from backstory.agents.registry import all_agents
from backstory.core.errors import BackstoryError
from backstory.core.git import run_git
from backstory.core.home import Home
from backstory.core.paths import Moved, as_on_disk, canonical, is_within
from backstory.core.projects import working_tree
from backstory.core.translation import tr

_KEY_FOLDERS = {".ssh", ".aws", ".gnupg", ".kube", ".docker", "keychains", "keyrings"}
_SYSTEM_TREES = "/bin /boot /dev /etc /lib /lib64 /proc /sbin /sys /System /Library /usr/bin /usr/lib /usr/sbin"
# Projects may lie below these.
_SYSTEM_FOLDERS = "/Applications /Users /Volumes /home /media /mnt /opt /root /run /srv /tmp /usr/local /var/lib"
_WINDOWS_TREES = ("SystemRoot", "ProgramFiles", "ProgramFiles(x86)", "ProgramData")
_GIT_SECONDS = 120
_INTERPRETER = re.compile(r"node|bun|deno|python")


def full_path(given: str) -> str:
    """Check a path, and resolve the links above its last name, as they are in the folder that an agent logs."""
    path = os.path.expanduser(given)
    if not os.path.isabs(path) or re.search(r"[\0-\x1f\ud800-\udfff]", path):
        raise BackstoryError(
            "bad_path", "{given!r} is not a usable absolute path.", "Give the folder's full path.", given=given
        )
    parent, name = os.path.split(os.path.normpath(path))
    return os.path.join(as_on_disk(os.path.realpath(parent)), name)


def check_places(home: Home, moved: Moved, agent_roots: Iterable[str]) -> None:
    old, new = moved
    kept = [*agent_roots, *map(str, (home.data, home.cache, home.settings.path))]
    trees = [*_SYSTEM_TREES.split(), *filter(None, map(os.environ.get, _WINDOWS_TREES))]
    for path in moved:
        folded = path.casefold()
        clash = next((place for place in kept if _holds(folded, place) or _lies_in(folded, place)), None)
        if _holds(folded, Path.home()) or os.path.ismount(path):
            why = "{path} is your home folder, a folder above it, or a whole volume."
        elif any(_lies_in(folded, tree) for tree in trees) or any(_holds(folded, f) for f in _SYSTEM_FOLDERS.split()):
            why = "{path} is a system folder."
        elif _KEY_FOLDERS.intersection(Path(folded).parts):
            why = "{path} is in a folder of keys or credentials."
        elif clash:
            why = "{path} is part of, or above, the data of an agent or of Backstory ({data})."
        else:
            continue
        raise BackstoryError("protected_path", why, "Only a project's folder can be moved.", path=path, data=clash)
    if old == new or (canonical(old) != canonical(new) and (is_within(old, new) or is_within(new, old))):
        raise BackstoryError(
            "nested_paths", "{old} and {new} are one folder, or one lies in the other.", old=old, new=new
        )


def _holds(folded: str, place: str | Path) -> bool:
    return is_within(os.path.realpath(place).casefold(), folded)


def _lies_in(folded: str, place: str | Path) -> bool:
    return is_within(folded, os.path.realpath(place).casefold())


def must_move_folder(moved: Moved, make_parents: bool) -> bool:
    """Whether the folder has yet to move. It may have been moved by hand, be it only to another letter case."""
    old, new = moved
    if os.path.islink(old):
        raise BackstoryError("symlink", "{old} is a symbolic link.", "Give the folder that it points to.", old=old)
    if os.path.isdir(new) and (not os.path.lexists(old) or as_on_disk(old) == new):
        return False
    if not os.path.isdir(old):
        raise BackstoryError(
            "no_source", "There is no folder {old}.", "If it was moved by hand, give its place now.", old=old
        )
    if os.path.lexists(new) and not (is_same(old, new) and as_on_disk(new) == old):
        raise BackstoryError("destination_exists", "{new} exists.", "Give the project's full new path.", new=new)
    if not (make_parents or os.path.isdir(os.path.dirname(new))):
        raise BackstoryError("no_parent", "There is no folder {path}.", "Create it first.", path=os.path.dirname(new))
    return True


def git_state(folder: str, force: bool) -> str:
    """Describe git's status. Unless `force`, refuse uncommitted changes; untracked files alone pass."""
    if not working_tree(Path(folder)):
        return tr("not a repository")
    try:
        if not run_git(folder, "status", "--porcelain", "-uno", "--", ".", seconds=_GIT_SECONDS):
            return tr("clean")
        state = tr("uncommitted changes")
    except BackstoryError as error:
        state = tr("unreadable ({cause})", cause=error.message)
    if not force:
        raise BackstoryError(
            "git_not_clean",
            "Git's status in {folder}: {state}.",
            "Commit first, or use --force.",
            folder=folder,
            state=state,
        )
    return state


def check_not_in_use(moved: Moved, appended: dict[str, set[str]]) -> None:
    """Refuse while an agent is running in the project, since it would go on writing under the old path.

    `appended` has the logs that will grow, by agent: a desktop app holds them open from any folder.
    """
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):  # Windows has errors of its own for a process that cannot be looked into
            agent, about = None, process.as_dict(["name", "cwd"])
            if any(is_within(about["cwd"] or "", folder) for folder in moved):
                agent = _agent_behind(about["name"] or "", process.cmdline())
            elif logs := appended.get(name := _first_word(about["name"] or "")):
                agent = all_agents()[name] if any(file.path in logs for file in process.open_files()) else None
            if agent:
                raise BackstoryError(
                    "in_use",
                    "{agent} (process {pid}) is using this project.",
                    "Close it, then run the move from a plain terminal.",
                    agent=agent.label,
                    pid=process.pid,
                )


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
