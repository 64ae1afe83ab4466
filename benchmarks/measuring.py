"""Timing whole processes and MCP calls, for benchmarks that run Backstory beside a peer."""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import psutil

BACKSTORY = str(Path(sys.executable).with_name("backstory"))


@dataclass
class Run:
    seconds: float
    user_seconds: float
    peak_mb: float
    output: str


def clean_environment(home, **variables):
    return {"PATH": "/usr/bin:/bin", "HOME": str(home), "TZ": "UTC", "LANG": "C.UTF-8", **variables}


def run(command, env, *, watch_memory=False, cwd=None, stdin=None):
    """Memory is the resident size of the process and all its children, sampled ten times a second."""
    before, began, peak = os.times().children_user, time.perf_counter(), 0
    pipes = {"stdin": subprocess.PIPE if stdin else None, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=env, cwd=cwd, text=True, **pipes)
    while True:
        try:
            output, _ = process.communicate(stdin, timeout=0.1 if watch_memory else None)
            break
        except subprocess.TimeoutExpired:
            stdin = None  # the next call carries on sending it
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                peak = max(peak, sum(p.memory_info().rss for p in [parent, *parent.children(recursive=True)]))
    if process.returncode:
        raise SystemExit(f"{command} failed with exit status {process.returncode}")
    return Run(time.perf_counter() - began, os.times().children_user - before, peak / 1e6, output)


def median_ms(action, runs, before=lambda: None):
    """After one run to warm up."""
    times = []
    for _ in range(runs + 1):
        before()
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:]) * 1000


class Server:
    """An MCP server on stdio, with its handshake done. Use in a `with`."""

    def __init__(self, command, env, cwd=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process, self.number = subprocess.Popen(command, env=env, cwd=cwd, text=True, **pipes), 0
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self.request("initialize", hello)
        self._send({"method": "notifications/initialized"})

    def _send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        self.process.stdin.flush()

    def request(self, method, params=None):
        self.number += 1
        self._send({"id": self.number, "method": method, "params": params or {}})
        while (answer := json.loads(self.process.stdout.readline())).get("id") != self.number:
            pass
        if "error" in answer or answer["result"].get("isError"):
            raise SystemExit(f"{method} failed: {answer}")
        return answer["result"]

    def call(self, name, /, **arguments):
        return self.request("tools/call", {"name": name, "arguments": arguments})["content"][0]["text"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()


class Browser:
    """One kept connection, as a browser has. It signs in if the address carries a token."""

    def __init__(self, address):
        parts = urlsplit(address)
        self.connection, self.headers = HTTPConnection(parts.netloc), {"origin": f"http://{parts.netloc}"}
        self.prefix = parts.path.rstrip("/")
        if parts.query:
            self.headers["cookie"] = self._ask("GET", f"/?{parts.query}").headers["set-cookie"].partition(";")[0]

    def _ask(self, method, path, body=None, **headers):
        self.connection.request(method, self.prefix + path, body, self.headers | headers)
        response = self.connection.getresponse()
        content = response.read()
        if response.status >= 400:
            raise SystemExit(f"{path} gave {response.status}: {content[:300]}")
        return response

    def get(self, *paths):
        for path in paths:
            self._ask("GET", path)

    def post(self, path, **form):
        self._ask("POST", path, urlencode(form), **{"content-type": "application/x-www-form-urlencoded"})

    def time(self, *paths, runs=25):
        self.connection.close()  # the server may have closed it while another was timed
        return median_ms(lambda: self.get(*paths), runs)


@contextmanager
def web_app(env, cwd=None):
    """Yields its address."""
    command = [BACKSTORY, "ui", "--no-open", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=env, cwd=cwd, text=True, **pipes) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def report(name, ours, theirs=None, unit="ms"):
    """One row of a Markdown table."""
    peer = f"{theirs:,.1f} {unit} | {theirs / ours:.2f}x" if theirs else "|"
    print(f"| {name} | {ours:,.1f} {unit} | {peer} |", flush=True)
