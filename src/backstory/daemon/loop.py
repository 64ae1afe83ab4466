"""The daemon itself: a thread for each job, so that one that fails or hangs stops no other."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from logging.handlers import RotatingFileHandler

import psutil
from msgspec.structs import replace

from backstory.agents.registry import SourceSettings
from backstory.core.backups import BackupSettings
from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.embedding import EmbeddingSettings
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.core.progress import Stopped
from backstory.core.redaction import redact
from backstory.core.text import one_line
from backstory.core.times import local, now
from backstory.core.translation import Text, Translatable, cleaned, tr_later
from backstory.daemon.jobs import INDEX, JOBS, Job, Turn
from backstory.daemon.status import DaemonState, JobRecord, JobState, read_state, write_state
from backstory.daemon.watcher import LogWatcher
from backstory.daemon.web_app import web_app
from backstory.history.exclusions import HistorySettings
from backstory.history.store import reader
from backstory.learn.settings import LearnSettings

log = logging.getLogger("backstory.daemon")

LOCK_SECONDS = 1
_ENDING_SECONDS = 20
_LOG_BYTES = 1 << 20
_FIRST_INDEX_SECONDS = 60  # other jobs wait this long for it


def _for_the_record(text: str) -> str:
    return one_line(redact(text), 600)


class Daemon:
    def __init__(self, home: Home, settings_errors: dict[str, Translatable]) -> None:
        self.turn = Turn(home, threading.Event())
        self._settings_errors, self._writing = settings_errors, threading.Lock()
        earlier = {job.name: job for job in read_state(home).jobs}
        self.jobs = {job.name: earlier.get(job.name, JobRecord(job.name)) for job in JOBS}
        self._state = DaemonState((os.getpid(), psutil.Process().create_time()))
        self._written: DaemonState | None = None

    def run(self, job: Job) -> JobState:
        """Run a job once. Whatever goes wrong is recorded, and goes no further."""
        result: Text = ""
        error: Text = ""
        before = self.jobs[job.name]
        try:
            result = job.run(self.turn)
        except Stopped:
            return JobState(job.name)
        except EXPECTED_ERRORS as failure:
            error = cleaned(explain(failure).text, _for_the_record)
        except Exception as failure:
            error = _for_the_record(f"{type(failure).__name__}: {failure}")
            if error != before.error:
                log.exception("%s met a fault in Backstory", job.name)
        done = JobRecord(job.name, local(now()), result, error)
        if result or (error and error != before.error):
            self.jobs[job.name] = done
            log.log(logging.DEBUG if job is INDEX and result else logging.INFO, "%s: %s", job.name, result or error)
        elif not error and before.error and not job.keeps_errors:
            self.jobs[job.name] = replace(before, error="")
        self.publish()
        return done.state()

    def publish(self, **changes: str | None) -> None:
        """Write the state for other processes to read, if it has changed."""
        with self._writing:
            problem: Text = next(iter(list(self._settings_errors.values())), "")
            if problem:
                problem = tr_later("The daemon keeps its last good settings. {problem}", problem=problem)
            self._state = replace(self._state, jobs=list(self.jobs.values()), settings_error=problem, **changes)
            if self._state != self._written:
                with suppress(OSError):  # a full disk; the next run tries again
                    write_state(self.turn.home, self._state)
                    self._written = self._state


def run_once(home: Home) -> list[JobState]:
    """Run every job that is due, one after another."""
    with _only_daemon(home) as daemon:
        return [daemon.run(job) for job in JOBS if not daemon.turn.stop.is_set()]


def run_forever(home: Home, *, ui: bool = False) -> None:
    """Run each job on its schedule, until a signal."""
    _start_logging(home)
    with _only_daemon(home) as daemon, ExitStack() as stack:
        stop, indexed = daemon.turn.stop, threading.Event()
        watcher = LogWatcher(home, stop)

        def keep_index() -> None:
            idle_scan = 0.0
            while not stop.is_set():
                began = time.thread_time()
                if not daemon.run(INDEX).result:
                    idle_scan = time.thread_time() - began
                indexed.set()
                with suppress(*EXPECTED_ERRORS):  # the job reports these
                    if watcher.follow():
                        continue
                watcher.wait(idle_scan, INDEX.seconds)

        def repeat(job: Job) -> None:
            indexed.wait(_FIRST_INDEX_SECONDS)
            while not stop.is_set():
                daemon.run(job)
                stop.wait(job.seconds)

        daemon.publish(ui=stack.enter_context(web_app(home)) if ui else "")
        log.info("Started as process %d", os.getpid())
        threads = [threading.Thread(target=repeat, args=(job,), daemon=True) for job in JOBS if job is not INDEX]
        threads.append(threading.Thread(target=keep_index, daemon=True))
        for thread in threads:
            thread.start()
        while not stop.wait(1):  # on Windows a signal does not interrupt a wait
            pass
        watcher.wake()
        deadline = time.monotonic() + _ENDING_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        watcher.close()
        log.info("Stopped")


@contextmanager
def _only_daemon(home: Home) -> Iterator[Daemon]:
    """Take the daemon's lock, and outlive later mistakes in the settings."""
    with (
        exclusive(home.data / "daemon.lock", LOCK_SECONDS) as won,
        home.settings.tolerating_mistakes() as errors,
        ExitStack() as stack,
    ):
        if not won:
            raise BackstoryError("daemon_running", "The daemon is already running.", "See `backstory daemon status`.")
        for section in (LearnSettings, HistorySettings, SourceSettings, EmbeddingSettings, BackupSettings):
            home.settings.load(section)  # there are no last good settings yet, so a mistake is refused now
        reader(home)  # held open: SQLite writes to the disk whenever a store's last connection closes
        daemon = Daemon(home, errors)
        if threading.current_thread() is threading.main_thread():  # no other may handle signals
            _stop_on_signals(daemon.turn.stop, stack)
        try:
            yield daemon
        finally:
            daemon.turn.stop.set()
            daemon.publish(process=None, ui="")


def _stop_on_signals(stop: threading.Event, stack: ExitStack) -> None:
    for name in ("SIGTERM", "SIGINT", "SIGHUP", "SIGBREAK"):
        if number := getattr(signal, name, None):
            # On a thread, since a handler may interrupt the very wait that holds the event's lock.
            earlier = signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
            stack.callback(signal.signal, number, earlier)


def _start_logging(home: Home) -> None:
    """Log to `daemon.log`, and to the terminal if there is one."""
    file = RotatingFileHandler(home.data / "daemon.log", maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8")
    log.setLevel(logging.INFO)
    handlers: list[logging.Handler] = [file, logging.StreamHandler()] if sys.stderr.isatty() else [file]
    for handler in handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        log.addHandler(handler)
