"""Sync and offload for a whole home: `remote/`, given the records of every package that has some."""

from collections.abc import Callable

from backstory.cards.syncing import CARDS
from backstory.core.aliases import ALIASES
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress
from backstory.core.translation import Text, Translatable, tr_later
from backstory.history.forget import forgotten_sessions
from backstory.history.syncing import ANNOTATIONS, SUMMARIES
from backstory.learn.forgetting import erase_derived, finish_forgetting
from backstory.learn.syncing import MODEL_WORK
from backstory.remote.offload import Offloaded, offload
from backstory.remote.pull import Pulled, pull
from backstory.remote.push import Pushed, push
from backstory.remote.restore import restore_queued

# All that is synced beside sessions.
RECORD_KINDS = (CARDS, ALIASES, *ANNOTATIONS, SUMMARIES, *MODEL_WORK)


def push_home(home: Home, progress: Progress, *, repair: bool = False) -> Pushed:
    """Push, once the cards that came of forgotten sessions are erased."""
    finish_forgetting(home)
    return push(home, RECORD_KINDS, repair=repair, progress=progress)


def pull_home(home: Home, progress: Progress) -> Pulled:
    """Pull, and erase the cards that came of sessions which were forgotten elsewhere, even if part of it fails."""
    finish_forgetting(home)
    forgotten = forgotten_sessions(home)
    try:
        return pull(home, RECORD_KINDS, progress)
    finally:
        if forgotten_sessions(home) == forgotten:
            finish_forgetting(home)
        else:
            erase_derived(home)  # the backups may hold a card that the merge has already deleted here


def offload_home(
    home: Home,
    progress: Progress,
    *,
    cold_days: int | None = None,
    include_gone: bool = False,
    limit: int = 0,
    dry_run: bool = False,
    retry_failed: bool = True,
) -> Offloaded:
    """Offload, which starts with a push."""
    finish_forgetting(home)
    return offload(
        home,
        RECORD_KINDS,
        cold_days=cold_days,
        include_gone=include_gone,
        limit=limit,
        dry_run=dry_run,
        retry_failed=retry_failed,
        progress=progress,
    )


def sync_round(home: Home, progress: Progress) -> Text:
    """Push, pull and finish queued restores, and say what changed. A step that fails does not stop the others."""
    steps: list[Callable[[], Translatable]] = [
        lambda: tr_later("pushed {n} bundle", "pushed {n} bundles", n=push_home(home, progress).bundles),
        lambda: tr_later("pulled {n} change", "pulled {n} changes", n=pull_home(home, progress).changes),
        lambda: tr_later("restored {n} session", "restored {n} sessions", n=len(restore_queued(home, progress).ids)),
    ]
    done: Text = ""
    failures = []
    for step in steps:
        try:
            result = step()
        except BackstoryError as error:
            failures.append(error)
            continue
        if result.parameters["n"]:
            done = tr_later("{first}, {second}", first=done, second=result) if done else result
    if failures:
        raise failures[0]
    return done
