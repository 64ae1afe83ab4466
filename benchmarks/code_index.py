"""Backstory's code index beside semble and codegraph, on one repository in one run.

    python benchmarks/code_index.py REPOSITORY QUERIES [--semble PROGRAM] [--codegraph PROGRAM] [--steps STEPS]

QUERIES has one query a line. Each tool gets its own copy of the repository and a scratch home. HF_HOME must already
hold Backstory's model, and SEMBLE_MODEL_NAME name semble's. Times are wall seconds unless marked.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from measuring import BACKSTORY, Server

PASSED_ON = ("PATH", "HF_HOME", "SEMBLE_MODEL_NAME", "OPENBLAS_NUM_THREADS")
OFFLINE = {
    **dict.fromkeys(("DO_NOT_TRACK", "HF_HUB_OFFLINE", "CODEGRAPH_NO_UPDATE_CHECK", "CODEGRAPH_NO_DOWNLOAD"), "1"),
    "CODEGRAPH_NO_DAEMON": "1",
    "CODEGRAPH_TELEMETRY": "0",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
}


class Tool:
    def __init__(self, name, program, source, scratch):
        self.name, self.program, self.repo = name, program, scratch / name / source.name
        shutil.copytree(source, self.repo, symlinks=True)
        subprocess.run(["git", "init", "-q", self.repo], check=True)
        (home := scratch / name / "home").mkdir()
        kept = {key: os.environ[key] for key in PASSED_ON if key in os.environ}
        self.env = {**kept, **OFFLINE, "HOME": str(home), "LANG": "C.UTF-8"}

    def start(self, *args):
        silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return subprocess.Popen([self.program, *map(str, args)], cwd=self.repo, env=self.env, **silent)

    def timed(self, *args):
        """The figures of one command, over all its processes."""
        used, began, process = children_cpu(), time.perf_counter(), self.start(*args)
        with peak_memory(process) as peak:
            assert process.wait() == 0, f"{self.name} {args} failed"
            seconds = time.perf_counter() - began
        return {"seconds": seconds, "cpu_seconds": children_cpu() - used, "peak_mb": peak[0]}


def children_cpu():
    return os.times().children_user + os.times().children_system


@contextmanager
def peak_memory(process):
    peak, done, parent = [0.0], threading.Event(), psutil.Process(process.pid)

    def sample():
        while not done.wait(0.1):
            with suppress(psutil.Error):
                resident = sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True)))
                peak[0] = max(peak[0], resident / 1e6)

    threading.Thread(target=sample, daemon=True).start()
    yield peak
    done.set()


def report(tool, what, **figures):
    print(f"{tool.name:10} {what:28}", *(f"{key}={value:.2f}" for key, value in figures.items()), flush=True)


def commands(tool, query):
    """How each tool builds its index, and how it updates it. semble has no command without a query."""
    return {
        "backstory": (("code", "index"), ("code", "index")),
        "semble": (("search", query, tool.repo), ("search", query, tool.repo)),
        "codegraph": (("init", tool.repo), ("sync", tool.repo)),
    }[tool.name]


def update(tool, what, command):
    edited = sorted(tool.repo.rglob("*.py"), key=lambda path: (path.stat().st_size, path))
    path, times = edited[len(edited) * 9 // 10], []
    for _ in range(3):
        with path.open("a") as file:
            file.write(f"\n\ndef added_{time.time_ns()}():\n    return 1\n")
        times.append(tool.timed(*command))
    report(tool, what, **{key: statistics.median(run[key] for run in times) for key in ("seconds", "cpu_seconds")})


def warm(tool, queries, what="warm MCP query", **options):
    """Each query is new to the server, so no answer comes from a cache of it."""
    server, name, fixed = {
        "backstory": (("mcp",), "code_search", {}),
        "semble": ((), "search", {"repo": str(tool.repo)}),
        "codegraph": (("serve", "--mcp", "--path", tool.repo), "codegraph_explore", {}),
    }[tool.name]

    def ask(query):
        began = time.perf_counter()
        answer = client.call(name, query=query, **fixed, **options)
        return (time.perf_counter() - began) * 1000, len(answer.encode()) / 1000

    with Server([tool.program, *server], tool.env, cwd=tool.repo) as client, peak_memory(client.process) as peak:
        for warm_up in ("where is the configuration read", "write a line to the log"):
            ask(warm_up)
            time.sleep(1)
        process = psutil.Process(client.process.pid)
        used = sum(process.cpu_times()[:2])
        times, sizes = zip(*map(ask, queries), strict=True)
        cpu = (sum(process.cpu_times()[:2]) - used) * 1000 / len(queries)
        time.sleep(0.2)
    p50, p95 = statistics.median(times), statistics.quantiles(times, n=20, method="inclusive")[-1]
    report(tool, what, p50_ms=p50, p95_ms=p95, cpu_ms=cpu, answer_kb=statistics.median(sizes), peak_mb=peak[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--semble")
    parser.add_argument("--codegraph")
    parser.add_argument("--steps", default="cold,update,warm")
    parser.add_argument("--callers", nargs="+", default=[], metavar="TARGET", help="also time the callers of these")
    options = parser.parse_args()
    queries = options.queries.read_text("utf-8").splitlines()
    programs = {"backstory": BACKSTORY, "semble": options.semble, "codegraph": options.codegraph}
    with tempfile.TemporaryDirectory() as scratch:
        tools = [Tool(name, path, options.repository, Path(scratch)) for name, path in programs.items() if path]
        time.sleep(2)  # Backstory reads again any file that is newer than this
        for tool in tools:
            tool.timed("--help")
            build, refresh = commands(tool, queries[0])
            report(tool, "cold index", **tool.timed(*build))
            if "update" in options.steps:
                update(tool, "one-file update", refresh)
            if tool.name == "backstory" and "update" in options.steps:
                update(tool, "  and a keyword query", ("code", "search", queries[0]))
            for target in options.callers if tool.name == "backstory" else ():
                report(tool, f"callers of {target}", **tool.timed("code", "callers", target))
            if tool.name == "backstory" and "warm" in options.steps:
                report(tool, "vectors", **tool.timed("embed"))
                update(tool, "  update, query with vectors", ("code", "search", queries[0]))
                warm(tool, queries, "warm MCP query, mode graph", mode="graph")
            if "warm" in options.steps:
                warm(tool, queries[:10] if tool.name == "codegraph" else queries)


if __name__ == "__main__":
    main()
