"""After a crash: what is on disk, what to do about it, and doing it."""

import os
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from backstory.agents.base.moving.steps import Splice
from backstory.core.errors import Finding
from backstory.core.files import UNFINISHED
from backstory.core.home import Home
from backstory.core.locks import is_held
from backstory.core.translation import tr
from backstory.history.freshness import catch_up
from backstory.move import journal
from backstory.move.execute import finish, indexing_paused, roll_back
from backstory.move.folder import MoveFolder
from backstory.move.records import Move

Presence = Literal["present", "absent", "unknown"]


class Diagnosis(Struct):
    move: Move
    old: Presence
    new: Presence
    leftovers: list[str]
    advice: str
    command: str = ""  # that ends it, wholly done or wholly undone


class Recovery(Struct):
    moves: list[Diagnosis]

    def describe(self) -> str:
        lines = []
        for found in self.moves:
            lines.append(found.move.describe())
            lines.append(f"  The old path is {found.old}, the new one {found.new}. {found.advice}")
            lines += [f"  Left over: {path}" for path in found.leftovers]
            if found.command:
                lines.append(f"  Run: {found.command}")
        return "\n".join(lines) or "No move needs attention."


def diagnose(home: Home, *, since: str | None = None, include_committed: bool = False) -> Recovery:
    """Say what each failed or interrupted move left on disk, and change nothing."""
    moves = [
        move for move in journal.list_moves(home, since=since).moves if include_committed or move.state != "committed"
    ]
    unsettled = {move.id for move in journal.unsettled(home)}
    return Recovery([_diagnosis(home, move, move.id in unsettled) for move in moves])


def settle(home: Home) -> Recovery:
    """Finish a move whose files had all moved, and roll back any other that was cut short."""
    with journal.move_lock(home), indexing_paused(home):
        moves = journal.unsettled(home)
        for move in moves:
            if move.state == "fs_done":
                finish(home, move, journal.work_of(home, move))
            else:
                roll_back(home, move, journal.work_of(home, move), tr("It was interrupted."))
    catch_up(home, None)
    return Recovery([_diagnosis(home, move, bool(move.unrestored)) for move in moves])


def check_moves(home: Home) -> Iterator[Finding]:
    for move in journal.unsettled(home):
        if not is_held(journal.lock_path(home)):
            yield Finding(
                "error",
                tr("Project move"),
                tr("The move of {old} was cut short.", old=move.old),
                tr("Run `{command}`.", command=journal.RECOVER),
            )


def _diagnosis(home: Home, move: Move, is_unsettled: bool) -> Diagnosis:
    old, new = _presence(move.old), _presence(move.new)
    leftovers = [path for path in _temporary_files(home, move) if os.path.lexists(path)]
    found = Diagnosis(move, old, new, leftovers, _advice(move, old, new))
    if move.state.startswith("fs_") and is_held(journal.lock_path(home)):
        found.advice = "It is still running."
    elif is_unsettled:
        found.command = journal.RECOVER
    return found


def _advice(move: Move, old: Presence, new: Presence) -> str:
    if move.state == "fs_pending":
        return "It was cut short. Recovery puts everything back, and you can then try again."
    if move.state == "fs_done":
        return "All files have moved. Recovery makes Backstory's own records follow."
    if move.unrestored:
        return f"Its rollback fell short. {' '.join(move.unrestored)}"
    if move.state == "failed":
        return "It was rolled back, and is safe to try again."
    if move.undone_by or (old, new) == ("absent", "present"):
        return "Nothing to do."
    if "unknown" in (old, new):
        return "One of the paths cannot be read; look at it."
    if new == "present":
        return "Both paths exist; the old one is another folder by now."
    if old == "present":
        return "It was moved back by other means. To mend that, run `backstory project move` from new to old."
    return "It has moved again or is gone. Backstory keeps no copy of a project's files."


def _presence(path: str) -> Presence:
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return "absent"
    except OSError:
        return "unknown"
    return "present"


def _temporary_files(home: Home, move: Move) -> Iterator[str]:
    for step in (step for group in journal.work_of(home, move).groups for step in group.steps):
        if isinstance(step, MoveFolder):
            yield from (step.copy, step.aside)
        elif isinstance(step, Splice):
            yield step.path + UNFINISHED
