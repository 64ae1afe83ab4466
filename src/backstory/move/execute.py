"""Carrying out a plan: all of it, or after any failure none of it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256

from backstory.agents.base.moving.steps import Append, Rename, Splice
from backstory.cards.moving import move_cards
from backstory.code.index.stores import move_indexes
from backstory.core.aliases import move_aliases
from backstory.core.database import EXPECTED_ERRORS, explain, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.memory import open_memory
from backstory.core.moves import store_sessions
from backstory.core.paths import Moved, is_within
from backstory.core.progress import Progress, silent
from backstory.core.redaction import redact
from backstory.core.times import local, now
from backstory.core.translation import tr, tr_later
from backstory.history import store
from backstory.history.freshness import catch_up
from backstory.history.sync import sync
from backstory.move import journal
from backstory.move.folder import MoveFolder, listing
from backstory.move.records import Group, Move, Plan, Work

LONGEST_NOTE = 2000


def run(home: Home, plan: Plan, *, actor: str = "api", note: str = "", progress: Progress = silent) -> Move:
    """Carry out a plan, made again under the lock with every check. A failure is rolled back and raised."""
    if len(note) > LONGEST_NOTE:
        raise BackstoryError("long_note", "A note may have {limit:,} characters.", "Shorten it.", limit=LONGEST_NOTE)
    with journal.move_lock(home):
        sync(home=home, progress=progress)
        with indexing_paused(home, progress):
            plan = plan.again()
            move, work = plan.move, plan.work
            move.id, move.state, move.started = secrets.token_hex(4), "fs_pending", local(now())
            move.actor, move.note = actor, redact(note)
            _step_out_of(move.old)
            _change_files(home, move, work, progress)
            finish(home, move, work)
    catch_up(home, None, progress)
    return move


@contextmanager
def indexing_paused(home: Home, progress: Progress = silent) -> Iterator[None]:
    """Hold history's lock, so that servers do not read logs that are half moved."""
    while True:
        with exclusive(store.lock_path(home), 1) as won:
            if won:
                yield
                return
        progress(tr("Waiting for another process's indexing"), 0, 1)


def _step_out_of(folder: str) -> None:
    """Leave the folder if this process is in it, since Windows would not rename it."""
    with suppress(FileNotFoundError):
        if is_within(os.getcwd(), folder):
            os.chdir(os.path.dirname(folder))


def _change_files(home: Home, move: Move, work: Work, progress: Progress) -> None:
    actions = [action for group in work.groups for action, _ in group.actions()]
    with closing(open_memory(home)) as memory:
        try:
            journal.save(memory, move, work)
            for done, action in enumerate(actions):
                progress(tr("Moving the project and its history"), done, len(actions))
                action()
            for group in work.groups:
                group.fingerprint = fingerprint(group, work)
            move.state = "fs_done"
            journal.save(memory, move, work)
        except BaseException as failure:
            if any(saved.state == "fs_done" for saved in journal.unsettled(home)):
                return  # it came just after the point of no return
            cause = str(explain(failure)) if isinstance(failure, EXPECTED_ERRORS) else repr(failure)
            roll_back(home, move, work, cause)
            if not isinstance(failure, Exception):
                raise
            if move.unrestored:
                remedy = tr_later(
                    "Not all could be put back: {causes} Then run `{command}`.",
                    causes=" ".join(move.unrestored),
                    command=journal.RECOVER,
                )
                raise BackstoryError(
                    "rollback_incomplete", "The move failed: {cause}", remedy, cause=cause
                ) from failure
            raise BackstoryError(
                "move_failed", "The move failed: {cause}", "Everything was put back.", cause=cause
            ) from failure


def roll_back(home: Home, move: Move, work: Work, cause: str) -> None:
    """Take back whichever steps have run, and record the failure. It is safe to repeat."""
    move.unrestored = []
    for _, take_back in reversed([pair for group in work.groups for pair in group.actions()]):
        try:
            take_back()
        except EXPECTED_ERRORS as error:
            move.unrestored.append(str(error) if isinstance(error, BackstoryError) else f"{error}.")
    move.state, move.error, move.finished = "failed", move.error or cause, local(now())
    with closing(open_memory(home)) as memory:
        journal.save(memory, move)


def finish(home: Home, move: Move, work: Work) -> None:
    """Make cards, aliases and code indexes follow the moved files, and commit the move.

    It is safe to repeat. History follows when it next indexes.
    """
    moved = Moved(move.old, move.new)
    try:
        for step in (step for group in work.groups for step in group.steps if isinstance(step, MoveFolder)):
            step.finish()
        if move.moves_folder or not move.undoes:
            move_indexes(home, moved, work.folders)
        with closing(open_memory(home)) as memory, transaction(memory):
            move_cards(memory, moved, work.cards)
            move_aliases(memory, moved)
            store_sessions(memory, move.id, work.sessions)
            move.state, move.finished = "committed", local(now())
            journal.save(memory, move)
    except EXPECTED_ERRORS as error:
        message = tr_later(
            "The project and the agents' files have moved, but the last step failed: {message}",
            message=explain(error).message,
        )
        raise BackstoryError(
            "move_unfinished", message, "Run `{command}` to finish.", command=journal.RECOVER
        ) from error


def fingerprint(group: Group, work: Work) -> str:
    """A digest that changes when a session that the group moved is continued.

    Registries are left out, since other projects change them.
    """
    paths = []
    for step in group.steps:
        if isinstance(step, Rename):
            paths.append(step.path if group.backwards else step.target)
        elif isinstance(step, Append) or (
            isinstance(step, Splice) and (group.name, os.path.basename(step.path).partition(".")[0]) in work.sessions
        ):
            paths.append(step.path)
    return sha256(ascii([[*listing(path)] for path in paths if os.path.lexists(path)]).encode()).hexdigest()
