"""What the daemon does. To add a job, write a function and give it a line in JOBS."""

import threading
from collections.abc import Callable

from msgspec import Struct

from backstory.core.errors import BackstoryError
from backstory.core.home import Home, current_home
from backstory.core.progress import Stopped
from backstory.core.text import plural


class Turn(Struct, frozen=True):
    """What a job is given. Pass `progress` on to long work, so that it ends when the daemon does."""

    stop: threading.Event

    def progress(self, task: str, done: int, total: int) -> None:
        if self.stop.is_set():
            raise Stopped


class Job(Struct, frozen=True):
    """`run` loads its settings each time, and returns what it did: "" if nothing, which must also write nothing."""

    name: str
    seconds: float  # between runs
    run: Callable[[Turn], str]
    keeps_errors: bool = False  # an error stays shown until it has done something, not just found nothing to do


def _index(turn: Turn) -> str:
    from backstory.history.sync import sync

    read = sync(home=current_home(), progress=turn.progress).logs_read
    return f"read {plural(read, 'log')}" if read else ""


def _embed(turn: Turn) -> str:
    from backstory.admin.upkeep import embed_gently, vector_coverage
    from backstory.core.embedding import model_name

    if not model_name(current_home()) or (before := vector_coverage(current_home())).is_complete:
        return ""
    embed_gently(current_home(), turn.stop)
    return "" if (after := vector_coverage(current_home())) == before else str(after)


def _back_up(turn: Turn) -> str:
    from backstory.admin.backups import back_up_daily
    from backstory.core.backups import list_backups

    before = list_backups(current_home())
    if problem := back_up_daily(current_home()):
        raise BackstoryError("backup_failed", problem)
    return "" if list_backups(current_home()) == before else "made the daily backup"


def _distil(turn: Turn) -> str:
    if not _may_use_model(current_home()):
        return ""
    from backstory.recall.learning import distil

    done = distil(current_home(), unattended=True, progress=turn.progress)
    if errors := [result.error for result in done.results if result.error]:
        raise BackstoryError("distil_failed", f"{done}. {errors[-1]}")
    return str(done) if done.results else ""


def _dream(turn: Turn) -> str:
    if not _may_use_model(current_home()):
        return ""
    from backstory.learn.dream import is_dream_due
    from backstory.learn.settings import LearnSettings
    from backstory.recall.learning import dream

    if not is_dream_due(current_home(), current_home().settings.load(LearnSettings)):
        return ""
    done = dream(current_home(), scheduled=True, progress=turn.progress)
    if errors := [dreamt.error for dreamt in done.dreams if dreamt.error]:
        raise BackstoryError("dream_failed", f"{done}. {errors[-1]}")
    return str(done)


def _remove_forks(turn: Turn) -> str:
    from backstory.agents.base.asking.own_runs import pending_run

    if not pending_run(current_home()):
        return ""
    from backstory.learn.worker import remove_leftovers

    return "removed what an interrupted model run had left" if remove_leftovers(current_home()) else ""


def _sync_remote(turn: Turn) -> str:
    from backstory.remote.settings import RemoteSettings

    if not current_home().settings.load(RemoteSettings).url:
        return ""
    from backstory.remote.rounds import sync_round

    return sync_round(current_home(), turn.progress)


def _offload(turn: Turn) -> str:
    from backstory.remote.settings import RemoteSettings

    if not current_home().settings.load(RemoteSettings).offload:
        return ""
    from backstory.remote.rounds import offload_round

    return offload_round(current_home(), turn.progress)


def _may_use_model(home: Home) -> bool:
    from backstory.learn.budget import budget_problem
    from backstory.learn.settings import LearnSettings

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
