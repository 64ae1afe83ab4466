"""`team serve`: keeping the configured branches current, and saying over HTTP how that is going."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal

import msgspec
from msgspec import Struct

from backstory.code.team.git import repository_key
from backstory.code.team.indexing import index_branch
from backstory.code.team.reader import UNREACHABLE, connection_options
from backstory.code.team.settings import TeamSettings
from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.errors import BackstoryError
from backstory.core.git import without_credentials
from backstory.core.home import Home
from backstory.core.http import LOOPBACK
from backstory.core.progress import Stopped
from backstory.core.times import local, now
from backstory.core.translation import tr_later


class BranchStatus(Struct):
    repository: str
    branch: str
    state: Literal["waiting", "indexing", "current", "failed"] = "waiting"
    commit: str = ""
    files: int = 0
    checked: datetime | None = None
    progress: tuple[int, int] | None = None  # files done, and due
    error: str = ""


class Status(Struct):
    problem: str = ""  # one that stops every branch
    next_round: datetime | None = None
    branches: list[BranchStatus] = []


class Indexer:
    """Keeps the configured branches current, and tells `log` of each new commit and failure."""

    def __init__(self, home: Home, log: Callable[[str], None]) -> None:
        self.home, self.log = home, log
        self.status, self.stop = Status(), threading.Event()
        self.settings = _checked_settings(self.home)

    def run(self) -> None:
        """A round now, and then at each scheduled time, until `stop` is set. Settings are read anew for each."""
        while not self.stop.is_set():
            self.round()
            due = self.settings.next_round(datetime.now())
            self.status.next_round = due.astimezone()
            while time.time() < due.timestamp() and not self.stop.wait(0.5):
                pass

    def round(self) -> None:
        problem = ""
        try:
            self.settings = _checked_settings(self.home)
        except BackstoryError as error:
            problem = f"Keeping the earlier list. {error}"
            self.log(problem)
        known = {(each.repository, each.branch): each for each in self.status.branches}
        due = {(repository_key(it.url), branch): it.url for it in self.settings.repositories for branch in it.branches}
        self.status.branches = [known.get(key) or BranchStatus(*key) for key in due]
        for status, url in zip(self.status.branches, due.values(), strict=True):
            if self.stop.is_set():
                break
            if self._index(url, status) in (UNREACHABLE, "team_denied", "no_model"):
                problem = status.error
        self.status.problem = problem

    def _index(self, url: str, status: BranchStatus) -> str:
        """Index one branch, keeping its status, and return the code of its error, if any."""

        def note(task: str, done: int, total: int) -> None:
            status.progress = done, total
            if self.stop.is_set():
                raise Stopped

        status.state, code = "indexing", ""
        try:
            done = index_branch(self.home, url, status.branch, progress=note)
            if done.commit != status.commit:
                self.log(str(done))
            status.state, status.commit, status.files, status.error = "current", done.commit, done.files, ""
        except Stopped:
            status.state = "waiting"
        except Exception as error:  # whatever one repository holds, the others stay current
            known = explain(error) if isinstance(error, EXPECTED_ERRORS) else BackstoryError("failed", repr(error))
            status.state, status.error, code = "failed", without_credentials(str(known)), known.code
            self.log(f"{status.repository} {status.branch} failed. {status.error}")
        status.checked, status.progress = local(now()), None
        return code


def _checked_settings(home: Home) -> TeamSettings:
    settings = home.settings.load(TeamSettings)
    if not (settings.milvus and settings.repositories):
        remedy = tr_later(
            'Under [team] in {path}: repositories = [{{ url = "...", branches = ["main"] }}]', path=home.settings.path
        )
        raise BackstoryError("team_off", "`team serve` needs team.milvus and team.repositories.", remedy)
    connection_options(settings)
    settings.next_round(datetime.now())
    for followed in settings.repositories:
        repository_key(followed.url)
    return settings


def is_from_here(client: str, host_header: str) -> bool:
    """Whether a request is from this machine. The header counts too: a web page can point its own name here."""
    return client in LOOPBACK and host_header.partition(":")[0] in LOOPBACK


class TeamServer(Struct, frozen=True):
    url: str
    run: Callable[[], None]  # indexes on the schedule, and returns once `stop` is called
    stop: Callable[[], None]


@contextmanager
def team_server(home: Home, log: Callable[[str], None]) -> Iterator[TeamServer]:
    """An indexer that has not started yet, whose GET /health and GET /status are already served."""
    indexer = Indexer(home, log)
    host, port = indexer.settings.host, indexer.settings.port

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, path = indexer.status, self.path.partition("?")[0]
            if path == "/health":
                failed = sum(each.state == "failed" for each in status.branches)
                self._answer(503 if status.problem else 200, {"ok": not status.problem, "failed_branches": failed})
            elif path != "/status":
                self._answer(404, {"error": "There are /health and /status."})
            elif is_from_here(self.client_address[0], self.headers.get("Host", "")):
                self._answer(200, status)
            else:
                self._answer(403, {"error": "/status names repositories, so it is served only at 127.0.0.1."})

        def _answer(self, code: int, answer: object) -> None:
            body = msgspec.json.encode(answer)
            self.send_response(code)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *arguments: object) -> None:
            """Health checks would fill the log."""

    try:
        server = ThreadingHTTPServer((host, port), Handler)
    except OSError as error:
        raise BackstoryError(
            "port_in_use",
            "Cannot listen on {host}:{port} ({error}).",
            "Set team.port.",
            host=host,
            port=port,
            error=error,
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, name="team-status", daemon=True).start()
        try:
            shown_host = "127.0.0.1" if host == "0.0.0.0" else host
            yield TeamServer(f"http://{shown_host}:{server.server_port}", indexer.run, indexer.stop.set)
        finally:
            server.shutdown()
