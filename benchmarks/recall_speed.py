"""Warm `why`, `find_fix`, `search` and `get_context` over MCP, and the hook as a whole process, beside `rg`.

    python benchmarks/recall_speed.py LOGS_HOME SOURCE_TREE WORK

LOGS_HOME holds `.claude` and `.codex`, and is only read. SOURCE_TREE, such as Django, is copied into WORK and
committed there. Sessions that edit it and fix errors in it are added to the logs. The indexes are kept in WORK, so a
second run only measures. Each row asks about 30 different symbols.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.logs import ClaudeLog
from support.mcp_client import McpClient

from backstory.code.source import Location, symbols_in

BACKSTORY = str(Path(sys.executable).with_name("backstory"))
SESSIONS, FILES, EDITS, ROUNDS = 200, 60, 8, 30


def functions(tree: Path) -> list[Location]:
    paths = sorted(path for path in tree.rglob("*.py") if "tests" not in path.parts and path.stat().st_size > 8000)
    chosen = random.Random(1).sample(paths, FILES)
    found = [symbols_in(path.relative_to(tree).as_posix(), path.read_text("utf-8")) for path in chosen]
    return [symbol for symbols in found for symbol in symbols if symbol.kind in ("function", "method")]


def error(symbol: Location, line: int) -> str:
    owner, _, name = symbol.name.rpartition(".")
    frame = f'  File "/srv/{line}/{symbol.path}", line {line}, in {name}'
    return f"Traceback (most recent call last):\n{frame}\nAttributeError: '{owner}' object has no attribute '{name}'"


def task(symbol: Location) -> str:
    return f"make {symbol.name.replace('_', ' ').replace('.', ' ')} handle an empty value"


def prepare(logs: Path, source: Path, home: Path, tree: Path) -> None:
    shutil.copytree(source, tree)
    for folder in (".claude", ".codex"):
        shutil.copytree(logs / folder, home / folder, copy_function=os.link)
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Import"], ["repack", "-adq"]):
        subprocess.run(git + arguments, cwd=tree, check=True)
    symbols, chance = functions(tree), random.Random(2)
    for number in range(SESSIONS):
        edited = [symbols[number * len(symbols) // SESSIONS], *chance.sample(symbols, EDITS - 1)]
        log = ClaudeLog(home, tree).prompt(task(edited[0])).run("pytest", error(edited[0], 1), ok=False)
        for symbol in edited:
            text = (tree / symbol.path).read_text("utf-8")
            log.tool("Read", {"file_path": f"{tree}/{symbol.path}"}, text).reply("The empty case needs a guard.")
            lines = text.split("\n")[symbol.start - 1 : symbol.end]
            log.edit(symbol.path, lines[0], "\n".join(lines))
            log.run("pytest", "passed")  # after each edit, since the hook does not guess among many
        log.reply("Done. The documentation is not yet updated.")
    for symbol in chance.sample(symbols, 20):
        card = ["--title", task(symbol), "--body", error(symbol, 1), "--about", f"{symbol.path}:{symbol.name}"]
        subprocess.run([BACKSTORY, "cards", "add", "--force", *card], cwd=tree, check=True, capture_output=True)


def timed(ask: Callable[[Location], str], questions: Sequence[Location], expected: str) -> list[float]:
    """Milliseconds for each question but the first two, which warm up."""
    times = []
    for question in questions:
        began = time.perf_counter()
        answer = ask(question)
        times.append((time.perf_counter() - began) * 1000)
        assert expected in answer, answer
    return times[2:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("logs", "source", "work"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    options = parser.parse_args()
    home, tree, search_path = options.work / "home", options.work / "tree", os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=search_path, HOME=str(home), BACKSTORY_HOME=str(options.work / "data"), LANG="C.UTF-8")
    if not tree.exists():
        prepare(options.logs, options.source, home, tree)

    def run(*command: object, given: object = None) -> str:
        done = subprocess.run(
            list(map(str, command)), cwd=tree, input=json.dumps(given), capture_output=True, text=True
        )
        return done.stdout + done.stderr

    run(BACKSTORY, "index")
    run(BACKSTORY, "code", "index")
    symbols = functions(tree)
    asked = [symbols[number * len(symbols) // SESSIONS] for number in random.Random().sample(range(SESSIONS), ROUNDS)]
    start = {"hook_event_name": "SessionStart", "source": "compact", "cwd": str(tree)}
    failed = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "cwd": str(tree)}

    def report(name: str, ask: Callable[[Location], str], expected: str, rounds: int = ROUNDS) -> None:
        """`rg` runs just before and just after, so that both meet the same load."""
        scan = partial(timed, lambda _: run("rg", "-l", "--no-ignore", "--hidden", "zzyzx", home), asked[:6], "")
        before, ours, after = scan(), timed(ask, asked[:rounds], expected), scan()
        median, slow, rg = (
            statistics.median(ours),
            statistics.quantiles(ours, n=10)[-1],
            statistics.median(before + after),
        )
        print(f"{name:28} median {median:5.0f} ms  p90 {slow:5.0f} ms  rg {rg:5.0f} ms  ratio {median / rg:.2f}")

    report("hook, start", lambda _: run(BACKSTORY, "hook", given=start), "Earlier work", 14)
    report("hook, failure", lambda s: run(BACKSTORY, "hook", given=failed | {"error": error(s, 7)}), "fixed", 14)
    with McpClient(cwd=tree) as agent:
        for symbol in [symbol for symbol in symbols if symbol not in asked][::25]:
            agent.call("code_trace", target=f"{symbol.path}:{symbol.line}")  # loads what the resolver needs most often
        context = partial(agent.call, "get_context")
        report("why", lambda s: agent.call("why", target=f"{s.path}:{s.line}"), "Commits")
        report("find_fix", lambda s: agent.call("find_fix", error=error(s, 7)), "Fixed in")
        report("search", lambda s: agent.call("search", query=task(s)), "empty")
        report("get_context", lambda _: context(), "Last commit")
        report("  without the environment", lambda _: context(include_environment=False), "Earlier work")
        report("get_context with a task", lambda s: context(task=task(s)), "Last commit")
        report("  without the environment", lambda s: context(task=task(s), include_environment=False), "Earlier work")


if __name__ == "__main__":
    main()
