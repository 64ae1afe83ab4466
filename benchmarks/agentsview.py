"""Running agentsview, the best peer for history. Its server tries to download prices, so give it only loopback."""

import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from urllib.parse import quote

import psutil
from measuring import Server, clean_environment, run

ADDRESS = "http://127.0.0.1:8099"
SCOPE = "timezone=UTC&include_one_shot=true"  # what its own pages ask for, as seen in a browser
DAILY_COSTS = ("usage", "daily", "--all", "--offline", "--no-sync", "--json")
EVERY_SESSION = ("--include-children", "--include-one-shot", "--include-automated")
_QUIET = {"AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1", "AGENTSVIEW_NO_DAEMON": "1"}


class Agentsview:
    def __init__(self, program, home, index):
        self.program, self.env = program, clean_environment(home, AGENTSVIEW_DATA_DIR=str(index), **_QUIET)

    def run(self, *words, **options):
        return run([self.program, *words], self.env, **options)

    def search(self, query):
        """Like its other `session` commands, this needs the server."""
        return self.run("session", "search", query, "--fts", "--limit", "10", "--json", *EVERY_SESSION)

    def mcp(self):
        return Server([self.program, "mcp", "--server", ADDRESS], self.env)

    @contextmanager
    def serving(self):
        host, port = ADDRESS.removeprefix("http://").split(":")
        command = [self.program, "serve", "--no-browser", "--no-update-check", "--host", host, "--port", port]
        with subprocess.Popen(command, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                _wait_for_answer(process)
                _wait_until_idle(process)
                yield
            finally:
                process.terminate()


def _wait_for_answer(process):
    while process.poll() is None:
        time.sleep(0.5)
        with suppress(OSError):
            return urllib.request.urlopen(f"{ADDRESS}/api/v1/search?q=the&limit=1").close()
    raise SystemExit("agentsview's server did not start")


def _wait_until_idle(process):
    """It has work of its own to do after starting, which would count against it."""
    watched = psutil.Process(process.pid)
    while watched.cpu_percent(5) > 5:
        pass


def their_id(session):
    return ("codex:" if session["source"] == "codex" else "") + session["id"]


def transcript_paths(session, limit):
    base = "/api/v1/sessions/" + quote(their_id(session))
    return [base, f"{base}/messages?from=0&limit={limit}&direction=asc"]
