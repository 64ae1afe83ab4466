"""Every kind of read and write, through the CLI, MCP and the web app, on histories of several sizes.

    python benchmarks/everything.py REPOSITORY HOME [HOME ...] [--agentsview PROGRAM] [--ccusage PROGRAM]

Each HOME is a generated history with a truth.json; none is changed. REPOSITORY is any source tree. It is copied, and a
session that edits it and 200 cards are added beside each history. Peers are timed where they do the same job.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import agentsview
from cards import lessons
from measuring import BACKSTORY, Browser, Server, clean_environment, median_ms, megabytes, run, web_app

ERROR = "AssertionError: order_total is wrong"
SOURCE = "def order_total(price, qty):\n    return price * qty\n\n\ndef checkout():\n    return order_total(1, 2)\n"


def write_session(root, tree):
    """A failure, the edit that mends it, and the same command passing."""
    steps = [
        ("Bash", {"command": "pytest"}, f"Exit code 1\n{ERROR}", True),
        ("Write", {"file_path": str(tree / "orders.py"), "content": SOURCE}, "Written.", False),
        ("Bash", {"command": "pytest"}, "1 passed", False),
    ]
    messages = [("user", "Mend the order total")]
    for number, (tool, given, output, failed) in enumerate(steps):
        messages.append(("assistant", [{"type": "tool_use", "id": f"t{number}", "name": tool, "input": given}]))
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output, "is_error": failed}
        messages.append(("user", [result]))
    (root / "projects/tree").mkdir(parents=True)
    with (root / "projects/tree/mending.jsonl").open("w") as log:
        for role, content in messages:
            record = {"type": role, "cwd": str(tree), "timestamp": "2026-09-02T10:00:00Z"}
            print(json.dumps({**record, "message": {"content": content}}), file=log)


def prepare(scratch, repository):
    tree = shutil.copytree(repository, scratch / "tree")
    (tree / "orders.py").write_text(SOURCE)
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run(["git", *identity, *words], cwd=tree, check=True, capture_output=True)
    write_session(scratch / "claude", tree)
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
        cards stats; distil --dry-run; dream --dry-run"""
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
    return Subjects(rare, sessions[len(sessions) // 2], sessions[-1]["cwd"])


def cold_figures(cold, index):
    return {
        "Cold index": cold.seconds * 1000,
        "Its peak memory, MB": cold.peak_mb,
        "Index size, MB": megabytes(index),
    }


def measure(home, repository):
    """A figure for each thing done, and what was asked about."""
    numbers = count()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        tree = prepare(scratch, repository)
        roots = f'{{ claude-code = ["{scratch / "claude"}"] }}'
        env = clean_environment(home, BACKSTORY_HOME=str(scratch / "data"), BACKSTORY_SOURCES_ROOTS=roots)

        def cli(*words, **options):
            return run([BACKSTORY, *words], env, cwd=tree, **options)

        figures = cold_figures(cli("index", watch_memory=True), scratch / "data")
        cli("cards", "import", scratch / "cards.jsonl")
        subjects = subjects_in(home, json.loads(cli("sessions", "--limit", "0", "--json").output)["sessions"])
        rare, session, project = subjects.rare, subjects.session["id"], subjects.project

        def named(text):
            return text.replace(rare, "RARE").replace(session, "ID").replace(project, "PATH").replace("{n}", "")

        for command in commands(rare, session, project):
            time = median_ms(lambda command=command: cli(*command.format(n=next(numbers)).split()), 5)
            figures[f"CLI `{named(command)}`"] = time
        with Server([BACKSTORY, "mcp", "--tools", "all"], env, tree) as server:
            for name, given in tools(rare, session, project).items():

                def call(name=name, given=given):
                    server.call(name.split()[0], **json.loads(json.dumps(given).replace("{n}", str(next(numbers)))))

                figures[f"MCP {name}"] = median_ms(call, 9)
        with web_app(env, tree) as address:
            browser = Browser(address)
            for page in pages(rare, session):
                figures[f"Web `{named(page)}`"] = browser.time(page, runs=9)
            figures["Web rename"] = median_ms(lambda: browser.post("/do/rename", id=session, name="A name"), 9)
        figures["CLI `doctor`"] = cli("doctor").seconds * 1000
        figures["CLI `forget ID`"] = cli("forget", session, "--yes").seconds * 1000
    return figures, subjects


def measure_agentsview(program, home, subjects):
    """Under the names of our own figures."""
    rare, session = subjects.rare, agentsview.their_id(subjects.session)
    queries = {"RARE": rare, "the": "the", "parse file error": "parse file error"}
    ever = {"from": "2000-01-01", "to": "2100-01-01"}
    with tempfile.TemporaryDirectory() as index:
        peer = agentsview.Agentsview(program, home, index)
        figures = cold_figures(peer.run("sync", watch_memory=True), Path(index))
        figures["CLI `index`"] = median_ms(lambda: peer.run("sync"), 5)
        figures["CLI `costs --by day`"] = median_ms(lambda: peer.run(*agentsview.DAILY_COSTS), 5)
        with peer.serving(), peer.mcp() as server:
            for name, query in queries.items():
                figures[f"CLI `search {name}`"] = median_ms(lambda query=query: peer.search(query), 5)
            for name, words in {
                "sessions": "session list --limit 20",
                "show ID --page 1": f"session messages {session} --limit 50",
                "stats": "stats --since 2000-01-01",
                "status --line": "usage statusline --offline --no-sync",
            }.items():
                figures[f"CLI `{name}`"] = median_ms(lambda words=words: peer.run(*words.split()), 5)
            for name, (tool, given) in {
                "search rare": ("search_sessions", {"query": rare, "limit": 10}),
                "search common": ("search_sessions", {"query": "the", "limit": 10}),
                "list_sessions": ("list_sessions", {"limit": 20}),
                "get_session": ("get_messages", {"session_id": session}),
                "get_costs": ("get_usage_summary", ever),
                "tool_analytics": ("get_tool_usage", ever),
            }.items():
                figures[f"MCP {name}"] = median_ms(lambda tool=tool, given=given: server.call(tool, **given), 9)
            browser = Browser(agentsview.ADDRESS)
            for name, paths in {
                "/sessions": [f"/api/v1/sessions/sidebar-index?{agentsview.SCOPE}&limit=500"],
                "/search?q=the": ["/api/v1/search?q=the&limit=20"],
                "/search?q=RARE": [f"/api/v1/search?q={rare}&limit=20"],
                "/sessions/ID": agentsview.transcript_paths(subjects.session, 1000),
            }.items():
                figures[f"Web `{name}`"] = browser.time(*paths, runs=9)
    return figures


def measure_ccusage(program, home, _subjects):
    daily = [program, "daily", "--offline"]
    return {"CLI `costs --by day`": median_ms(lambda: run(daily, clean_environment(home)), 3)}


PEERS = {"agentsview": measure_agentsview, "ccusage": measure_ccusage}


def figure(number):
    return f"{number:,.{int(number < 10)}f}"


def print_table(title, homes, names, cell):
    print(f"\n| {title} | {' | '.join(f'{megabytes(home):,.0f} MB' for home in homes)} |")
    print("|---" + "|--:" * len(homes) + "|")
    for name in names:
        print(f"| {name} | {' | '.join(cell(home, name) for home in homes)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("homes", type=Path, nargs="+", metavar="home")
    for peer in PEERS:
        parser.add_argument(f"--{peer}", help="its native program, without its launcher")
    options = parser.parse_args()
    homes = [home.resolve() for home in options.homes]
    peers = {peer: program for peer in PEERS if (program := getattr(options, peer))}
    ours, theirs = {}, {}
    for home in homes:
        ours[home], subjects = measure(home, options.repository)
        theirs |= {(peer, home): PEERS[peer](program, home, subjects) for peer, program in peers.items()}
    print_table("Milliseconds", homes, ours[homes[0]], lambda home, name: figure(ours[home][name]))
    for peer in peers:

        def beside(home, name, peer=peer):
            return f"{figure(theirs[peer, home][name])} ({theirs[peer, home][name] / ours[home][name]:.1f}x)"

        print_table(f"{peer}, and its figure over ours", homes, theirs[peer, homes[0]], beside)


if __name__ == "__main__":
    main()
