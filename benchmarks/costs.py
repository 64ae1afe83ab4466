"""The daily cost report beside agentsview's and ccusage's, and every other report beside that one.

    python benchmarks/costs.py HOME WORK [--agentsview PROGRAM] [--ccusage PROGRAM]

HOME is a generated history, and is only read. The indexes are kept in WORK/ours and WORK/theirs, so a second run is
quick. Give the peers' native programs, without their launchers.
"""

import argparse
import json
import statistics
from pathlib import Path

from agentsview import DAILY_COSTS, Agentsview
from measuring import BACKSTORY, Server, clean_environment, median_ms, report, run

ROUNDS = 7
DAILY = "costs --by day --json"
EVER = "--since 2000-01-01"
REPORTS = (
    "costs --by day",
    "costs --by model",
    "costs --by project",
    "costs --by session",
    f"costs --advice {EVER}",
    "stats --by day",
    "tools",
    f"tools --by project {EVER}",
    "files",
    f"files {EVER}",
    "timeline",
    "timeline --graph",
    "repos",
    "session live",
    "session hygiene",
    "status --line",
)
TOKENS = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_read_tokens": "cacheReadTokens",
    "cache_write_tokens": "cacheCreationTokens",
}


def in_turns(commands):
    """Median milliseconds. Each round runs every command once, so that other load falls on all alike."""
    rounds = [[run(*command).seconds for command in commands.values()] for _ in range(ROUNDS + 1)][1:]
    return {name: statistics.median(times) * 1000 for name, *times in zip(commands, *rounds, strict=True)}


def same_tokens(ours, theirs):
    return all(ours[mine] == theirs.get(other) for mine, other in TOKENS.items())


def compare(ours, peer, theirs):
    their_days = {day.get("date") or day["period"]: day for day in theirs["daily"]}
    is_equal = same_tokens(ours["total"], theirs["totals"])
    equal_days = sum(same_tokens(row["spend"], their_days.get(row["key"], {})) for row in ours["rows"])
    cost = theirs["totals"]["totalCost"]
    dollars = cost["microdollars"] / 1e6 if isinstance(cost, dict) else cost
    tokens = f"token totals {'are equal' if is_equal else 'DIFFER'}; {equal_days} of {len(ours['rows'])} days are equal"
    print(f"{peer}: {tokens}; ${dollars:,.6f} against our ${ours['total']['cost_usd']:,.6f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--agentsview")
    parser.add_argument("--ccusage")
    options = parser.parse_args()
    home, work, peers = options.home.resolve(), options.work.resolve(), {}
    ours = clean_environment(home, BACKSTORY_HOME=str(work / "ours"))
    if options.agentsview:
        agentsview = Agentsview(options.agentsview, home, work / "theirs")
        agentsview.run("sync")
        peers["agentsview"] = [agentsview.program, *DAILY_COSTS], agentsview.env
    if options.ccusage:
        peers["ccusage"] = [options.ccusage, "daily", "--offline", "--json"], clean_environment(home)
    commands = {name: ([BACKSTORY, *name.split()], ours) for name in (DAILY, *REPORTS)}
    daily = json.loads(run(*commands[DAILY]).output)
    for peer, command in peers.items():
        compare(daily, peer, json.loads(run(*command).output))
    times = in_turns(commands | peers)
    print("\n| | Backstory | Peer | Ratio |\n|---|---|---|---|")
    for peer in peers:
        report(f"Daily report, beside {peer}", times[DAILY], times[peer])
    print("\n| Command | Time | Of the daily report's |\n|---|---|---|")
    for name in commands:
        print(f"| `{name}` | {times[name]:.0f} ms | {times[name] / times[DAILY]:.2f} |")
    print("\n| MCP tool | Time |\n|---|---|")
    with Server([BACKSTORY, "mcp", "--tools", "usage"], ours) as server:
        for name in ("get_costs", "stats", "tool_analytics", "file_activity", "live_sessions"):
            print(f"| `{name}` | {median_ms(lambda name=name: server.call(name), ROUNDS):.0f} ms |")


if __name__ == "__main__":
    main()
