"""Scripted models: behind stand-ins for the agents' programs, and behind an OpenAI-compatible endpoint."""

import json
import sys
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import psutil
import pytest

from support.logs import ClaudeLog
from support.servers import serving, write_launcher

ERROR = "AssertionError: total is wrong"
FIX = {"kind": "fix", "text": "total() must multiply by the quantity.", "quote": ERROR, "command": "pytest tests"}


# `daemon start` leaves its child running on purpose, which Python takes for a leak.
starts_the_daemon = pytest.mark.filterwarnings(r"ignore:subprocess \d+ is still running:ResourceWarning")


def lesson(*claims, title="Totals multiply"):
    return {"worth_keeping": True, "title": title, "tags": ["prices"], "files": ["price.py"], "claims": claims or [FIX]}


def fixing(home, kind=ClaudeLog, **options):
    """A session that bears out FIX, in messages 2 and 4."""
    log = kind(home, **options).prompt("Order totals are wrong. Keep prices in whole cents, please.")
    log.run("pytest tests", f"{ERROR}\n1 failed", ok=False).edit("price.py", "price + qty", "price * qty")
    return log.run("pytest tests", "1 passed").reply("It multiplies now.")


class StandIns:
    """The only programs on the PATH, so that no real agent can be started."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        folder.mkdir()
        monkeypatch.setenv("PATH", str(folder))
        program = Path(__file__).with_name("stand_in_agent.py")
        for name in ("claude", "codex", "gemini", "opencode"):
            command = f'"{sys.executable}" -S "{program}" "{folder}" {name}'
            write_launcher(folder, name, command)
        self.answers(lesson())

    def answers(self, content="", **script):
        text = content if isinstance(content, str) else json.dumps(content)
        (self.folder / "script.json").write_text(json.dumps({"text": text, **script}))

    @property
    def calls(self):
        path = self.folder / "calls.jsonl"
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def running(self):
        return [pid for call in self.calls for pid in call["pids"] if is_running(pid)]


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        server.requests.append({**request, "key": self.headers["Authorization"]})
        refused = self.path != "/v1/chat/completions" or ("response_format" in request and not server.takes_schema)
        content = server.answer(request["messages"][0]["content"]) if callable(server.answer) else server.answer
        reply = {"choices": [{"message": {"content": content if isinstance(content, str) else json.dumps(content)}}]}
        self.send_response(400 if refused else 200)
        self.end_headers()
        self.wfile.write(json.dumps({**reply, "usage": {"prompt_tokens": 900, "completion_tokens": 100}}).encode())

    def log_message(self, *_):
        pass


@contextmanager
def chat_endpoint(monkeypatch):
    """Configures Backstory to use it. `answer` is its reply, or a function of the prompt."""
    with serving(Handler) as server:
        server.requests, server.answer, server.takes_schema = [], lesson(), True
        monkeypatch.setenv("BACKSTORY_LEARN_URL", f"{server.url}/v1")
        monkeypatch.setenv("BACKSTORY_LEARN_MODEL", "scripted")
        yield server
