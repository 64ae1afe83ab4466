"""Indexing and searching history, beside agentsview.

    python benchmarks/history.py HOME [--agentsview PROGRAM]
    python benchmarks/history.py --real HOMES... [--copies 1 10] [--agentsview PROGRAM]

HOME is a generated history with a truth.json. Lines are appended to two of its logs, so give it a copy. HOMES holds
real corpora (see real_logs.py), which are only read; have the embedding model in HF_HOME. agentsview's server tries
to download prices: run this in a network namespace that has only loopback.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from agentsview import Agentsview
from measuring import BACKSTORY, Server, clean_environment, median_ms, megabytes, report, run
from real_logs import bytes_in, copy_logs, corpora_in

EMPTY_SERVER = "from mcp.server import MCPServer; MCPServer('empty').run()"
# As `backstory embed`, but it names each step as soon as that begins.
EMBED = "from backstory import Backstory; Backstory(progress=lambda task, *_: print(task, flush=True)).embed()"
HARD_QUERIES = {
    "absent phrase of common words": '"self the return if of a self"',
    "question": "why does the parser return an error when the file is not found in the default path",
    "one Chinese character": "的",
    "pasted error": "ValueError: invalid literal for int() with base 10 in self.read line 12 of src/test.py",
}


def append_prompt(log):
    record = {"type": "user", "uuid": str(uuid.uuid4()), "sessionId": log.stem, "timestamp": "2026-09-02T10:00:00Z"}
    with log.open("a") as file:
        print(json.dumps({**record, "message": {"role": "user", "content": "one more line"}}), file=file)


def cold_index(scratch, ours, peer, runs=1):
    """Report the median run of each program, and return our seconds."""
    our_runs, their_runs = [], []
    for _ in range(runs):
        for index in ("ours", "theirs"):
            shutil.rmtree(scratch / index, ignore_errors=True)
        our_runs.append(run([BACKSTORY, "index"], ours, watch_memory=True))
        their_runs.append(peer and peer.run("sync", watch_memory=True))
    cold, their_cold = median_run(our_runs), peer and median_run(their_runs)
    report("Cold index", cold.seconds, peer and their_cold.seconds, "s")
    report("Cold index, user CPU", cold.user_seconds, peer and their_cold.user_seconds, "s")
    report("Peak memory, all processes", cold.peak_mb, peer and their_cold.peak_mb, "MB")
    report("Index size", megabytes(scratch / "ours"), peer and megabytes(scratch / "theirs"), "MB")
    return cold.seconds


def median_run(runs):
    return sorted(runs, key=lambda one: one.seconds)[len(runs) // 2]


def syncing(name, ours, peer, change=lambda: None, runs=9):
    their_time = peer and median_ms(lambda: peer.run("sync"), runs, change)
    report(name, median_ms(lambda: run([BACKSTORY, "index"], ours), runs, change), their_time)


def embedding(project, ours, cold_seconds, *, to_the_end):
    """Time from a new install, with the model downloaded, until the project's history is searchable by meaning."""
    model = {"HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")), "HF_HUB_OFFLINE": "1"}
    began = time.perf_counter() - cold_seconds
    command = [sys.executable, "-c", EMBED]
    with subprocess.Popen(command, env=ours | model, cwd=project, stdout=subprocess.PIPE, text=True) as process:

        def wait_until(name, is_reached):
            if not any(map(is_reached, process.stdout)) and process.wait():
                raise SystemExit("`embed` failed")
            report(name, time.perf_counter() - began, unit="s")

        wait_until("From install to search by meaning in the largest project", lambda task: "in detail" in task)
        if to_the_end:
            wait_until("From install until all its passages have vectors", lambda task: "this project" not in task)
        process.terminate()


def searching(rare, ours, peer):
    words = {"rare word": rare, "common word": "the"}
    for name, word in words.items():
        our_time = median_ms(lambda word=word: run([BACKSTORY, "search", word, "--json"], ours), 15)
        report(f"CLI search, {name}", our_time, peer and median_ms(lambda word=word: peer.search(word), 15))
    with Server([BACKSTORY, "mcp"], ours) as server, peer.mcp() if peer else nullcontext() as their_server:

        def compare(name, query, runs, before=lambda: None):
            our_time = median_ms(lambda: server.call("search", query=query), runs, before)
            their_time = (
                peer
                and query in words.values()
                and median_ms(lambda: their_server.call("search_sessions", query=query, limit=10), runs, before)
            )
            report(f"MCP search, {name}", our_time, their_time)

        for name, query in (words | HARD_QUERIES).items():
            compare(name, query, 31)
        compare("rare word after 3 s", rare, 5, lambda: time.sleep(3))
        compare("rare word after 35 s, when it first looks for new logs", rare, 1, lambda: time.sleep(35))


def handshake(ours):
    def started(command):
        began = time.perf_counter()
        with Server(command, ours) as server:
            server.request("tools/list")
            return (time.perf_counter() - began) * 1000

    pairs = [(started([BACKSTORY, "mcp"]), started([sys.executable, "-c", EMPTY_SERVER])) for _ in range(9)]
    report(
        "MCP handshake and tool list, beside an empty server", *(sorted(times)[4] for times in zip(*pairs, strict=True))
    )


def programs(home, scratch, agentsview):
    """Our environment and the peer, each with its index in `scratch`."""
    ours = clean_environment(home, BACKSTORY_HOME=str(scratch / "ours"))
    return ours, agentsview and Agentsview(agentsview, home, scratch / "theirs")


def on_generated(home, scratch, agentsview):
    queries = json.loads((home / "truth.json").read_text())["queries"]
    rare = next(query["query"] for query in queries if query["kind"] == "rare_word")
    ours, peer = programs(home, scratch, agentsview)
    cold_index(scratch, ours, peer)
    syncing("Sync, no change", ours, peer)
    logs = sorted(home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
    for log in (logs[len(logs) // 2], logs[-1]):
        syncing(f"Sync, one line added to {log.stat().st_size / 1e6:.1f} MB", ours, peer, partial(append_prompt, log))
    with peer.serving() if peer else nullcontext():
        searching(rare, ours, peer)
    handshake(ours)


def on_real(corpora, copies, scratch, agentsview):
    home, largest = scratch / "home", max(corpora, key=lambda name: bytes_in(corpora[name]))
    copy_logs(corpora.values(), home, copies)
    sizes = f"{bytes_in(home) / 1e6:,.0f} MB, of which the largest project has {bytes_in(corpora[largest]) / 1e6:,.0f}"
    print(f"| **{copies} × the real logs**: {sizes} | | | |", flush=True)
    ours, peer = programs(home, scratch, agentsview)
    seconds = cold_index(scratch, ours, peer, runs=3 if copies == 1 else 1)
    syncing("Sync, no change", ours, peer, runs=3)
    embedding(corpora[largest] / "code" / largest, ours, seconds, to_the_end=copies == 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    logs = parser.add_mutually_exclusive_group(required=True)
    logs.add_argument("home", type=Path, nargs="?")
    logs.add_argument("--real", type=Path, nargs="+", metavar="HOMES")
    parser.add_argument(
        "--copies", type=int, nargs="+", default=[1, 10], help="of the real logs, for each size to time"
    )
    parser.add_argument("--agentsview", help="its native program; without it, only Backstory is timed")
    options = parser.parse_args()
    print("| | Backstory | Peer | Ratio |\n|---|---|---|---|")
    if options.home:
        with tempfile.TemporaryDirectory() as scratch:
            on_generated(options.home.resolve(), Path(scratch), options.agentsview)
        return
    for copies in options.copies:
        with tempfile.TemporaryDirectory() as scratch:
            on_real(corpora_in(options.real), copies, Path(scratch), options.agentsview)


if __name__ == "__main__":
    main()
