"""What the daemon does. To add a job, write a function and give it a line in JOBS."""

import threading
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from backstory.admin.backups import back_up_daily
from backstory.admin.syncing import offload_home, sync_round
from backstory.admin.upkeep import embed_gently, vector_coverage
from backstory.agents.base.asking.own_runs import pending_run
from backstory.core.backups import list_backups
from backstory.core.embedding import model_name
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Stopped
from backstory.core.translation import Text, tr_later
from backstory.history.sync import sync
from backstory.learn.budget import budget_problem
from backstory.learn.settings import LearnSettings
from backstory.learn.worker import remove_leftovers
from backstory.remote.settings import RemoteSettings


class Turn(Struct, frozen=True):
    """What a job is given. Pass `progress` on to long work, so that it ends when the daemon does."""

    home: Home
    stop: threading.Event

    def progress(self, task: str, done: int, total: int) -> None:
        if self.stop.is_set():
            raise Stopped


class Job(Struct, frozen=True):
    """`run` loads its settings each time, and returns what it did: "" if nothing, which must also write nothing."""

    name: str
    seconds: float  # between runs
    run: Callable[[Turn], Text]
    keeps_errors: bool = False  # an error stays shown until it has done something, not just found nothing to do


def _index(turn: Turn) -> Text:
    read = sync(home=turn.home, progress=turn.progress).logs_read
    return tr_later("read {n} log", "read {n} logs", n=read) if read else ""


def _embed(turn: Turn) -> Text:
    if not model_name(turn.home):
        return ""
    before = vector_coverage(turn.home)
    if before.is_complete:
        return ""
    embed_gently(turn.home, turn.stop)
    after = vector_coverage(turn.home)
    return "" if after == before else after.summary()


def _back_up(turn: Turn) -> Text:
    before = list_backups(turn.home)
    if problem := back_up_daily(turn.home):
        raise BackstoryError("backup_failed", problem)
    return "" if list_backups(turn.home) == before else tr_later("made the daily backup")


def _distil(turn: Turn) -> Text:
    if not _may_use_model(turn.home):
        return ""
    # Learning is off by default, and its modules would slow the start of `daemon --once`.
    from backstory.learn.distil import distil
    from backstory.recall.ties.saving import narrowed
    from backstory.recall.ties.staleness import check_cards

    try:
        done = distil(turn.home, unattended=True, progress=turn.progress, tie=partial(narrowed, turn.home))
    finally:
        check_cards(turn.home)  # ties new cards to the code as it stands now
    if errors := [result.error for result in done.results if result.error]:
        raise BackstoryError("distil_failed", "{done}. {error}", done=done.summary(), error=errors[-1])
    return done.summary() if done.results else ""


def _dream(turn: Turn) -> Text:
    if not _may_use_model(turn.home):
        return ""
    from backstory.learn.dream import dream, is_dream_due
    from backstory.recall.ties.staleness import check_cards

    if not is_dream_due(turn.home, turn.home.settings.load(LearnSettings)):
        return ""
    try:
        done = dream(turn.home, scheduled=True, progress=turn.progress)
    finally:
        check_cards(turn.home)
    if errors := [dreamt.error for dreamt in done.dreams if dreamt.error]:
        raise BackstoryError("dream_failed", "{done}. {error}", done=done.summary(), error=errors[-1])
    return done.summary()


def _remove_forks(turn: Turn) -> Text:
    if not pending_run(turn.home):
        return ""
    return tr_later("removed what an interrupted model run had left") if remove_leftovers(turn.home) else ""


def _sync_remote(turn: Turn) -> Text:
    if not turn.home.settings.load(RemoteSettings).url:
        return ""
    return sync_round(turn.home, turn.progress)


def _offload(turn: Turn) -> Text:
    if not turn.home.settings.load(RemoteSettings).offload:
        return ""
    count = len(offload_home(turn.home, turn.progress, retry_failed=False).ids)
    return tr_later("offloaded {n} session", "offloaded {n} sessions", n=count) if count else ""


def _may_use_model(home: Home) -> bool:
    settings = home.settings.load(LearnSettings)
    return settings.enabled and not budget_problem(home, settings)


INDEX = Job("index", 120, _index)  # also whenever a log changes, and more often while a scan is cheap
JOBS = (
    INDEX,
    Job("embed", 60, _embed),
    Job("backup", 600, _back_up),
    Job("clean-up", 600, _remove_forks),
    Job("remote", 300, _sync_remote),
    Job("offload", 6 * 3600, _offload),
    Job("distil", 300, _distil, keeps_errors=True),
    Job("dream", 60, _dream, keeps_errors=True),
)
