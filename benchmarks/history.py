"""Indexing and searching history, beside agentsview.

    python benchmarks/history.py HOME [--agentsview PROGRAM]

HOME is a generated history with a truth.json. Lines are appended to two of its logs, so give it a copy. agentsview's
server tries to download prices: run this in a network namespace that has only loopback.
"""

import argparse
import json
import sys
import tempfile
import time
import uuid
from contextlib import nullcontext
from pathlib import Path

from agentsview import Agentsview
from measuring import BACKSTORY, Server, clean_environment, median_ms, megabytes, report, run

EMPTY_SERVER = "from mcp.server import MCPServer; MCPServer('empty').run()"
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


def indexing(home, scratch, ours, peer):
    cold = run([BACKSTORY, "index"], ours, watch_memory=True)
    their_cold = peer and peer.run("sync", watch_memory=True)
    report("Cold index", cold.seconds, peer and their_cold.seconds, "s")
    report("Cold index, user CPU", cold.user_seconds, peer and their_cold.user_seconds, "s")
    report("Peak memory, all processes", cold.peak_mb, peer and their_cold.peak_mb, "MB")
    report("Index size", megabytes(scratch / "ours"), peer and megabytes(scratch / "theirs"), "MB")
    logs = sorted(home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
    for log in (None, logs[len(logs) // 2], logs[-1]):
        name = f"Sync, one line added to {log.stat().st_size / 1e6:.1f} MB" if log else "Sync, no change"
        change = (lambda log=log: append_prompt(log)) if log else (lambda: None)
        their_time = peer and median_ms(lambda: peer.run("sync"), 9, change)
        report(name, median_ms(lambda: run([BACKSTORY, "index"], ours), 9, change), their_time)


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--agentsview", help="its native program; without it, only Backstory is timed")
    options = parser.parse_args()
    home = options.home.resolve()
    rare = next(
        q["query"] for q in json.loads((home / "truth.json").read_text())["queries"] if q["kind"] == "rare_word"
    )
    print("| | Backstory | Peer | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        ours = clean_environment(home, BACKSTORY_HOME=str(scratch / "ours"))
        peer = options.agentsview and Agentsview(options.agentsview, home, scratch / "theirs")
        indexing(home, scratch, ours, peer)
        with peer.serving() if peer else nullcontext():
            searching(rare, ours, peer)
        handshake(ours)


if __name__ == "__main__":
    main()
