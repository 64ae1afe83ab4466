"""This build beside another installed one: indexing, then each common command and hook as a whole process.

    python benchmarks/releases.py OTHER HOME [--repository FOLDER] [--runs N] [--cpu]

OTHER is the other build's `backstory` program. HOME is a history, and is only read: each build gets its own index in
a temporary folder. With --repository, that checkout is given the busiest project's sessions, and the commands on code
are timed too. A ratio over 1 means that this build takes longer.
"""

import argparse
import json
import os
import resource
import statistics
import tempfile
import time
import uuid
from collections import Counter
from functools import partial
from pathlib import Path

from measuring import BACKSTORY, Server, clean_environment, megabytes, run

ERROR = "Traceback (most recent call last):\nValueError: invalid literal for int() with base 10"
QUESTION = "why does the parser return an error when the file is not found"
EDIT = {"file_path": "README.md", "old_string": "a", "new_string": "b"}
HOOK_EVENTS = {
    "session start": {"hook_event_name": "SessionStart"},
    "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": QUESTION},
    "failed command": {"hook_event_name": "PostToolUseFailure", "error": ERROR},
    "command that passed": {"hook_event_name": "AfterTool"},
    "edit": {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": EDIT},
}


def cpu_seconds():
    """Of the child processes that have ended, without any that they left running."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Build:
    def __init__(self, program, home, store, folder):
        self.program, self.store, self.folder = program, store, folder
        self.environment = clean_environment(home, BACKSTORY_HOME=str(store))

    def run(self, *arguments, stdin=None):
        return run([self.program, *arguments], self.environment, cwd=self.folder, stdin=stdin).output

    def hook(self, event):
        """Each event is of a new session, since a session is told a thing only once."""
        return self.run("hook", stdin=json.dumps({"session_id": str(uuid.uuid4()), **event}))

    def serve(self):
        with Server([self.program, "mcp"], self.environment, self.folder) as server:
            server.request("tools/list")


class Comparison:
    """Prints a row of a Markdown table for each thing that it times."""

    def __init__(self, builds, clock, runs):
        self.builds, self.clock, self.runs = builds, clock, runs

    def once(self, name, action):
        self.row(name, *(self.milliseconds(action, build) for build in self.builds), "ms")

    def repeated(self, name, action):
        """The median, after one run to warm up. The builds take turns, so that other load falls on both."""
        turns = [[self.milliseconds(action, build) for build in self.builds] for _ in range(self.runs + 1)]
        self.row(name, *map(statistics.median, zip(*turns[1:], strict=True)), "ms")

    def command(self, name, *arguments):
        self.repeated(name, lambda build: build.run(*arguments))

    def milliseconds(self, action, build):
        began = self.clock()
        action(build)
        return (self.clock() - began) * 1000

    def row(self, name, ours, other, unit):
        print(f"| {name} | {ours:,.1f} {unit} | {other:,.1f} {unit} | {ours / other:.2f} |", flush=True)


def read_into_cache(home):
    """Otherwise the build that indexes first would pay for the disk."""
    for folder, _, names in os.walk(home):
        for name in names:
            if name.endswith(".jsonl"):
                Path(folder, name).read_bytes()


def time_indexing(compare):
    for build in compare.builds:
        build.run("--help")  # which compiles its modules
    compare.once("Cold index", lambda build: build.run("index"))
    compare.row("Index size", *(megabytes(build.store) for build in compare.builds), "MB")
    compare.command("Sync, no change", "index")


def time_history(compare, session, project):
    for build in compare.builds:
        build.run("cards", "add", "--title", "The parser needs a path", "--body", "It has no default.", "-p", "global")
    for words in ("--help", "status", "status --line", "sessions", "costs", "stats", "tools", "files", "timeline"):
        compare.command(f"`{words}`", *words.split())
    compare.command("`cards list`", "cards", "list")
    for name, query in {"a common word": "the", "a question": QUESTION, "Chinese": "文件"}.items():
        compare.command(f"`search`, {name}", "search", query)
    compare.command("`show`", "show", session)
    compare.command("`handoff`", "handoff", session)
    compare.command("`fix`", "fix", ERROR)
    compare.command("`context`", "context", "--project", project)
    compare.command("`context --task`", "context", "--project", project, "--task", QUESTION)
    compare.repeated("`mcp`, from start to the list of tools and exit", Build.serve)


def time_code(compare):
    compare.once("`code index`, cold", lambda build: build.run("code", "index"))
    hit = json.loads(compare.builds[0].run("code", "search", QUESTION, "--json"))["hits"][0]
    compare.command("`code search`", "code", "search", QUESTION)
    compare.command("`code callers`", "code", "callers", hit["name"])
    compare.command("`why`", "why", hit["path"])


def time_hooks(compare, project):
    for build in compare.builds:  # a hook that fails is silent, and would look fast
        if not build.hook({"cwd": project, **HOOK_EVENTS["session start"]}):
            raise SystemExit(f"The hook of {build.program} gave no briefing.")
    for name, event in HOOK_EVENTS.items():
        compare.repeated(f"Hook, {name}", partial(Build.hook, event={"cwd": project, **event}))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("other", type=Path)
    parser.add_argument("home", type=Path)
    parser.add_argument("--repository", type=Path)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, which a busy machine disturbs less")
    given = parser.parse_args()
    read_into_cache(given.home)
    with tempfile.TemporaryDirectory() as scratch:
        home, folder = given.home.resolve(), given.repository or scratch
        ours = Build(BACKSTORY, home, Path(scratch, "ours"), folder)
        other = Build(str(given.other.absolute()), home, Path(scratch, "other"), folder)
        compare = Comparison([ours, other], cpu_seconds if given.cpu else time.perf_counter, given.runs)
        print("| | This build | The other | Ratio |\n|---|---|---|---|")
        time_indexing(compare)

        sessions = json.loads(ours.run("sessions", "--limit", "0", "--json"))["sessions"]
        [(project, _)] = Counter(session["cwd"] for session in sessions).most_common(1)
        if given.repository:
            former, project = project, str(given.repository.resolve())
            if former != project:
                for build in compare.builds:
                    build.run("project", "alias", "add", former, project)
            time_code(compare)
        time_history(compare, sessions[0]["id"], project)
        time_hooks(compare, project)


if __name__ == "__main__":
    main()
