"""Every kind of read and write, through the CLI, the hook, MCP and the web app, on histories of several sizes.

    python benchmarks/everything.py REPOSITORY HOME [HOME ...] [--keep FOLDER]
                                    [--agentsview PROGRAM] [--ccusage PROGRAM] [--peers-on HOME]

Each HOME is a generated history with a truth.json; none is changed. REPOSITORY is any source tree. It is copied, and a
session that edits it and 200 cards are added beside each history. Peers are timed where they do the same job.

With --keep, each first index is made only once, and later runs work on a copy of it.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import uuid
from collections import Counter
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import agentsview
from cards import lessons
from measuring import BACKSTORY, Browser, Server, clean_environment, median_ms, megabytes, run, web_app
from releases import HOOK_EVENTS

CLI_RUNS, SERVER_RUNS = 5, 9
ERROR = "AssertionError: order_total is wrong"
SOURCE = "def order_total(price, qty):\n    return price * qty\n\n\ndef checkout():\n    return order_total(1, 2)\n"


def append(log, folder, role, content):
    record = {"type": role, "cwd": str(folder), "timestamp": "2026-09-02T10:00:00Z", "message": {"content": content}}
    with log.open("a") as file:
        print(json.dumps(record), file=file)


def write_session(log, tree):
    """A failure, the edit that mends it, and the same command passing."""
    steps = [
        ("Bash", {"command": "pytest"}, f"Exit code 1\n{ERROR}", True),
        ("Write", {"file_path": str(tree / "orders.py"), "content": SOURCE}, "Written.", False),
        ("Bash", {"command": "pytest"}, "1 passed", False),
    ]
    log.parent.mkdir(parents=True)
    append(log, tree, "user", "Mend the order total")
    for number, (tool, given, output, failed) in enumerate(steps):
        append(log, tree, "assistant", [{"type": "tool_use", "id": f"t{number}", "name": tool, "input": given}])
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output, "is_error": failed}
        append(log, tree, "user", [result])


def prepare(scratch, repository):
    tree = shutil.copytree(repository, scratch / "tree")
    (tree / "orders.py").write_text(SOURCE)
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run(["git", *identity, *words], cwd=tree, check=True, capture_output=True)
    write_session(scratch / "claude/projects/tree/mending.jsonl", tree)
    cards = (json.dumps({"title": title, "body": body}) for title, body in lessons(200, 1))
    (scratch / "cards.jsonl").write_text("\n".join(cards))
    return tree


def commands(rare, session, project):
    """`{n}` becomes a new number on each run."""
    reads = f"""index; status; status --line; sessions; search {rare}; search the; search parse file error; search 的
        search --in cards return value; show {session} --page 1; resume {session}; context; context --task order_total
        context --project {project}; handoff {session}; why order_total; fix {ERROR}; costs --by day; stats; tools
        files; timeline; repos; session follow-ups; session hygiene; session suggestions; session live; cards list
        code search total of an order; code callers order_total; code impact order_total; code unused; audit
        decisions --project {project}; show {session} --outline; session info {session}; cards stats
        distil --dry-run; dream --dry-run"""
    writes = f"""session rename {session} name{{n}}; session favourite {session}; export {session}
        cards add --title lesson{{n}} --body body{{n}} --force; backup"""
    return [command.strip() for command in f"{reads};{writes}".replace("\n", ";").split(";")]


def tools(rare, session, project):
    return {
        "get_context": {"cwd": project},
        "get_context task": {"cwd": project, "task": "parse the file and return an error"},
        "search rare": {"query": rare},
        "search common": {"query": "the"},
        "search question": {"query": "why does the parser return an error when the file is not found"},
        "list_sessions": {},
        "get_session": {"id": session},
        "get_memory": {"query": "return value"},
        "code_search": {"query": "total of an order"},
        "code_trace": {"target": "order_total"},
        "why": {"target": "order_total"},
        "find_fix": {"error": ERROR},
        "get_costs": {"group_by": "day"},
        "tool_analytics": {},
        "file_activity": {},
        "hide_session": {"session_id": session, "hidden": False},
        "save_insight": {"content": "Lesson number {n} about totals", "force": True},
    }


def pages(rare, session):
    listed = "/ /sessions /search?q=the /cards /code?q=total /usage /part/activity /part/work /projects /health"
    return [*listed.split(), f"/search?q={rare}", f"/sessions/{quote(session)}"]


class Subjects(NamedTuple):
    """What the commands ask about."""

    rare: str
    session: dict
    project: str


def subjects_in(home, sessions):
    sessions = sorted(sessions, key=lambda session: session["entries"])
    rare = json.loads((home / "truth.json").read_text())["queries"][0]["query"]
    [(busiest, _)] = Counter(session["cwd"] for session in sessions).most_common(1)
    return Subjects(rare, sessions[len(sessions) // 2], busiest)


def first_index(index, folder):
    """The figures of running `index`, which fills this folder. There are none if an earlier run has filled it."""
    if folder.exists():
        return {}
    folder.mkdir(parents=True)
    cold = index(watch_memory=True)
    return {
        "Cold index": cold.seconds * 1000,
        "Its peak memory, MB": cold.peak_mb,
        "Index size, MB": megabytes(folder),
    }


def measure(home, repository, kept, scratch):
    """A figure for each thing done, and what was asked about."""
    backstory = partial(run, env=clean_environment(home, BACKSTORY_HOME=str(kept)))
    figures = first_index(partial(backstory, [BACKSTORY, "index"]), kept)
    listed = backstory([BACKSTORY, "sessions", "--limit", "0", "--json"]).output
    subjects = subjects_in(home, json.loads(listed)["sessions"])
    backstory([BACKSTORY, "decisions", "--project", subjects.project])  # they are worked out once, and then stored

    store = shutil.copytree(kept, scratch / "data")
    tree = prepare(scratch, repository)
    roots = f'{{ claude-code = ["{scratch / "claude"}"] }}'
    env = clean_environment(home, BACKSTORY_HOME=str(store), BACKSTORY_SOURCES_ROOTS=roots)

    def cli(*words, **options):
        return run([BACKSTORY, *words], env, cwd=tree, **options)

    cli("cards", "import", scratch / "cards.jsonl")
    os.sync()  # or writing the copy out would count against the first commands
    rare, session, project = subjects.rare, subjects.session["id"], subjects.project
    numbers = count()

    def named(text):
        return text.replace(rare, "RARE").replace(session, "ID").replace(project, "PATH").replace("{n}", "")

    for command in commands(rare, session, project):
        time = median_ms(lambda command=command: cli(*command.format(n=next(numbers)).split()), CLI_RUNS)
        figures[f"CLI `{named(command)}`"] = time
    figures |= time_hooks(cli, project, scratch / "claude/projects/tree/growing.jsonl")
    with Server([BACKSTORY, "mcp", "--tools", "all"], env, tree) as server:
        for name, given in tools(rare, session, project).items():

            def call(name=name, given=given):
                server.call(name.split()[0], **json.loads(json.dumps(given).replace("{n}", str(next(numbers)))))

            figures[f"MCP {name}"] = median_ms(call, SERVER_RUNS)
    with web_app(env, tree) as address:
        browser = Browser(address)
        for page in pages(rare, session):
            figures[f"Web `{named(page)}`"] = browser.time(page, runs=SERVER_RUNS)
        figures["Web rename"] = median_ms(lambda: browser.post("/do/rename", id=session, name="A name"), SERVER_RUNS)
    for command in ("doctor", f"forget {session} --yes"):
        read_into_cache(store / "history.db")
        done = cli(*command.split(), watch_memory=True)
        figures[f"CLI `{named(command)}`"] = done.seconds * 1000
        figures[f"Peak memory of `{command.split()[0]}`, MB"] = done.peak_mb
    return figures, subjects


def time_hooks(cli, project, log):
    """Each event is of a new session, since a session is told a thing only once."""

    def hook(event):
        return cli("hook", stdin=json.dumps({"session_id": str(uuid.uuid4()), "cwd": project, **event})).output

    start = partial(hook, HOOK_EVENTS["session start"])
    if not start():  # a hook that fails is silent, and would look fast
        raise SystemExit("The hook gave no briefing.")
    figures = {f"Hook, {name}": median_ms(partial(hook, event), CLI_RUNS) for name, event in HOOK_EVENTS.items()}
    grow = partial(append, log, project, "user", "Mend the invoice too")
    return figures | {"Hook, session start with a line to index": median_ms(start, CLI_RUNS, grow)}


def read_into_cache(path):
    """Or a large file would be read from the disk, and a small one from memory."""
    with path.open("rb") as file:
        while file.read(1 << 20):
            pass


def measure_agentsview(program, home, subjects, kept):
    """Under the names of our own figures."""
    rare, session = subjects.rare, agentsview.their_id(subjects.session)
    queries = {"RARE": rare, "the": "the", "parse file error": "parse file error"}
    ever = {"from": "2000-01-01", "to": "2100-01-01"}
    peer = agentsview.Agentsview(program, home, kept)
    figures = first_index(partial(peer.run, "sync"), kept)
    figures["CLI `index`"] = median_ms(lambda: peer.run("sync"), CLI_RUNS)
    figures["CLI `costs --by day`"] = median_ms(lambda: peer.run(*agentsview.DAILY_COSTS), CLI_RUNS)
    with peer.serving(), peer.mcp() as server:
        for name, query in queries.items():
            figures[f"CLI `search {name}`"] = median_ms(partial(peer.search, query), CLI_RUNS)
        for name, words in {
            "sessions": "session list --limit 20",
            "show ID --page 1": f"session messages {session} --limit 50",
            "session info ID": f"session get {session}",
            "stats": "stats --since 2000-01-01",
            "status --line": "usage statusline --offline --no-sync",
        }.items():
            figures[f"CLI `{name}`"] = median_ms(partial(peer.run, *words.split()), CLI_RUNS)
        for name, (tool, given) in {
            "search rare": ("search_sessions", {"query": rare, "limit": 10}),
            "search common": ("search_sessions", {"query": "the", "limit": 10}),
            "list_sessions": ("list_sessions", {"limit": 20}),
            "get_session": ("get_messages", {"session_id": session}),
            "get_costs": ("get_usage_summary", ever),
            "tool_analytics": ("get_tool_usage", ever),
        }.items():
            figures[f"MCP {name}"] = median_ms(partial(server.call, tool, **given), SERVER_RUNS)
        browser = Browser(agentsview.ADDRESS)
        for name, paths in {
            "/sessions": [f"/api/v1/sessions/sidebar-index?{agentsview.SCOPE}&limit=500"],
            "/search?q=the": ["/api/v1/search?q=the&limit=20"],
            "/search?q=RARE": [f"/api/v1/search?q={rare}&limit=20"],
            "/sessions/ID": agentsview.transcript_paths(subjects.session, 1000),
        }.items():
            figures[f"Web `{name}`"] = browser.time(*paths, runs=SERVER_RUNS)
    return figures


def measure_ccusage(program, home, _subjects, _kept):
    daily = [program, "daily", "--offline"]
    return {"CLI `costs --by day`": median_ms(lambda: run(daily, clean_environment(home)), 3)}


PEERS = {"agentsview": measure_agentsview, "ccusage": measure_ccusage}


def figure(number):
    return f"{number:,.{int(number < 10)}f}"


def print_table(headings, rows):
    print(f"\n| {' | '.join(headings)} |\n|---" + "|--:" * (len(headings) - 1) + "|")
    for cells in rows:
        print(f"| {' | '.join(cells)} |", flush=True)


def print_ours(ours, sizes):
    """The last column is the largest history's figure over that of the one before it."""
    columns = list(ours.values())
    rows = []
    for name in columns[-1]:
        if all(name in column for column in columns):
            figures = [column[name] for column in columns]
            growth = f"{figures[-1] / figures[-2]:.1f}x" if len(figures) > 1 else ""
            rows.append([name, *map(figure, figures), growth])
    print_table(["Milliseconds", *sizes.values(), "Growth"], rows)


def print_peer(peer, theirs, ours, sizes):
    def beside(home, name):
        if name not in theirs[home] or name not in ours[home]:
            return ""
        return f"{figure(theirs[home][name])} ({theirs[home][name] / ours[home][name]:.1f}x)"

    rows = [[name, *(beside(home, name) for home in theirs)] for name in list(theirs.values())[-1]]
    print_table([f"{peer}, and its figure over ours", *(sizes[home] for home in theirs)], rows)


def main():
    def path(text):
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=path)
    parser.add_argument("homes", type=path, nargs="+", metavar="home", help="the smallest first")
    parser.add_argument("--keep", type=path, metavar="FOLDER", help="where first indexes are kept, by the home's name")
    parser.add_argument("--peers-on", type=path, metavar="HOME", help="time the peers on this history alone")
    for peer in PEERS:
        parser.add_argument(f"--{peer}", help="its native program, without its launcher")
    options = parser.parse_args()
    programs = {peer: program for peer in PEERS if (program := getattr(options, peer))}
    ours, theirs = {}, {peer: {} for peer in programs}
    for home in options.homes:
        with tempfile.TemporaryDirectory() as scratch:
            kept = options.keep / home.name if options.keep else path(scratch)
            ours[home], subjects = measure(home, options.repository, kept / "backstory", path(scratch))
            if options.peers_on in (None, home):
                for peer, program in programs.items():
                    theirs[peer][home] = PEERS[peer](program, home, subjects, kept / peer)
    sizes = {home: f"{megabytes(home):,.0f} MB" for home in ours}
    print_ours(ours, sizes)
    for peer in programs:
        print_peer(peer, theirs[peer], ours, sizes)


if __name__ == "__main__":
    main()
