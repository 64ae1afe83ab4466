"""Moving sessions that are kept in a folder named after the project, where several projects may get one name."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from backstory.agents.base.agent import children
from backstory.agents.base.folders import Encoding
from backstory.agents.base.moving.site import JSON_STRING, Site, decoded, spellings
from backstory.agents.base.moving.steps import is_same, mapped
from backstory.core.errors import BackstoryError
from backstory.core.translation import tr, tr_later

LONGEST_NAME = 200
_CWD = re.compile(rb'"cwd"\s*:\s*(%s)' % JSON_STRING)


class MovingLog(NamedTuple):
    path: str
    folder: str  # the agent's folder that holds it
    target: str  # the one that will

    @property
    def new_path(self) -> str:
        return self.target + self.path[len(self.folder) :]


def dashed(folder: str) -> str:
    """The path with a dash for each UTF-16 unit that is not an ASCII letter or digit."""
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", folder)


def shortened(folder: str, seed: int, mix: Callable[[int, int], int]) -> str:
    """The dashed name. A long one is cut, and ends in a signed 32-bit hash of the path, in base 36."""
    if len(name := dashed(folder)) <= LONGEST_NAME:
        return name
    for unit in memoryview(folder.encode("utf-16", "surrogatepass")[2:]).cast("H"):
        seed = (mix(seed, unit) + 2**31) % 2**32 - 2**31
    number, digits = abs(seed), ""
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:LONGEST_NAME]}-{digits}"


def move_sessions(site: Site, parent: str, encode: Encoding, inner: tuple[str, ...] = ("",)) -> list[MovingLog]:
    """Plan the renames below `parent`. A folder's logs are in its `inner` folders, and are named after their sessions.

    A name is never decoded: it only says which folders to look into. The logs say whose they are.
    """
    starts = tuple(encode(old).rstrip("-")[:LONGEST_NAME] for old in spellings(site.moved.old))
    indexed = {os.path.relpath(log, parent).partition(os.sep)[0] for log in site.logs}
    folders = [child for child in children(parent) if child.name.startswith(starts) or child.name in indexed]
    plans = [
        (child.path, *_sort_out(site, child.path, encode, inner))
        for child in sorted(folders, key=lambda child: child.name)
        if child.is_dir() or child.is_symlink()
    ]
    arriving = {log.target for folder, logs, _ in plans for log in logs if log.target != folder}
    for folder, logs, whole in plans:
        for log in logs:
            site.sessions.add(_session(log.path))
            if os.path.lexists(log.new_path) and not is_same(log.new_path, log.path):
                message = tr_later("The session {path} is also at {new_path}.", path=log.path, new_path=log.new_path)
                raise BackstoryError("target_exists", message, "Remove the copy that you do not need.")
        if whole and folder not in arriving:
            site.rename(folder, whole)
        else:
            _move_singly(site, folder, logs)
    site.mend_links(parent)
    return [log for _, logs, _ in plans for log in logs]


def _sort_out(site: Site, folder: str, encode: Encoding, inner: tuple[str, ...]) -> tuple[list[MovingLog], str]:
    """The logs that move, and the folder's new path if all of it does."""
    parent, name = os.path.split(folder)
    # A link into a project that was moved by hand leads nowhere, but its logs are at the project's new place.
    held = folder if os.path.isdir(folder) else site.follow(os.path.realpath(folder))
    files = (child for below in inner for child in children(os.path.join(held, below)))
    logs = [child.path for child in files if child.name.endswith(".jsonl") and child.is_file()]
    homes = {folder + log[len(held) :]: site.locate(_session(log), _logged_folder(log)) for log in sorted(logs)}
    owners = {home for home in homes.values() if home and name in map(encode, spellings(home))}
    # With no log to say, the name must fit a folder that moves, as for a project that has only a memory folder left.
    owners = owners or {known for known in site.folders if encode(known) == name}
    targets = {owner: os.path.join(parent, encode(site.follow(owner))) for owner in owners if site.moved.holds(owner)}
    if not owners and any(map(site.moved.holds, homes.values())):
        site.notes.append(tr("{folder} stays: its name does not follow the rule that Backstory knows.", folder=folder))
    if len(targets) == len(owners) and len(set(targets.values())) == 1:
        (whole,) = set(targets.values())
        # A linked folder may hold other projects' logs too. Its name can change, but it must not be emptied.
        has_guests = any(home and not site.moved.holds(home) for home in homes.values())
        if not (has_guests and site.is_taken(whole) and _is_linked(folder)):
            return [MovingLog(log, folder, whole) for log in homes], whole
    if targets:
        site.notes.append(tr("{folder} serves several folders, so only sessions were moved out of it.", folder=folder))
    return [MovingLog(log, folder, targets[home]) for log, home in homes.items() if home in targets], ""


def _is_linked(folder: str) -> bool:
    """Whether it is a link, or one beside it leads to it."""
    links = (child.path for child in children(os.path.dirname(folder)) if child.is_symlink())
    return os.path.realpath(folder) in map(os.path.realpath, links)


def _move_singly(site: Site, folder: str, logs: list[MovingLog]) -> None:
    """Move each session with what is named after it, at most three levels down."""
    targets = {_session(log.path): log.target for log in logs}

    def visit(below: str, depth: int) -> None:
        for child in children(below):
            if target := targets.get(_session(child.path)):
                site.rename(child.path, target + child.path[len(folder) :])
            elif depth and child.is_dir():
                visit(child.path, depth - 1)

    if targets:
        visit(folder, 2)


def _session(path: str) -> str:
    return os.path.basename(path).partition(".")[0].removesuffix("-session")


def _logged_folder(log: str) -> str:
    """The first working folder in a log. Later ones follow the shell's `cd`."""
    with mapped(log) as content:
        return next((decoded(found[1]) for found in _CWD.finditer(content)), "")


def is_name_known(site: Site, simple_path: str) -> bool:
    """Whether the new path matches the pattern for which the agent's naming rule is confirmed. If not, give up."""
    is_known = bool(re.fullmatch(simple_path, site.moved.new))
    if site.logs and not is_known:
        site.give_up(
            tr("The name that it gives to the new path is not known, so it will not list these sessions there.")
        )
    return is_known
