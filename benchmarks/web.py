"""The web app's answers, beside agentsview's.

    python benchmarks/web.py HOME --ours FOLDER [--agentsview PROGRAM --theirs FOLDER] [--browser]

HOME is a generated history with a truth.json, and each FOLDER holds that tool's index of it, which is built if absent.
agentsview's server tries to download prices: run this in a network namespace that has only loopback.
"""

import argparse
import json
import shutil
import statistics
import time
from contextlib import nullcontext
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import quote

from agentsview import ADDRESS, SCOPE, Agentsview, their_id, transcript_paths
from measuring import BACKSTORY, Browser, clean_environment, median_ms, report, run, web_app

PAGE = 40  # messages that our page opens with
WATCH = """(selector) => {
    window.shown = new Promise((resolve) => new MutationObserver((_, observer) => {
        if (!document.querySelector(selector)) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now()));
    }).observe(document, {childList: true, subtree: true}));
}"""
SCROLL = """async () => {
    const gaps = [];
    for (let last = performance.now(), frame = 0; frame < 600; frame++) {
        scrollBy(0, 120);
        await new Promise(requestAnimationFrame);
        gaps.push(performance.now() - last);
        last = performance.now();
    }
    return [gaps, document.querySelector(".page:last-child").dataset.last, document.querySelectorAll("*").length];
}"""


class Client(Browser):
    def time_after_pause(self, path):
        """As between a person's clicks."""
        self.connection.close()
        return median_ms(lambda: self.get(path), 5, lambda: time.sleep(2.2))

    def time_each_once(self, visits):
        """Nothing here was asked for before, so no cache of either tool holds it."""
        waiting = iter(visits)
        self.connection.close()
        return median_ms(lambda: self.get(*next(waiting)), len(visits) - 1)


def last_day(sessions):
    return date.fromisoformat(max(session["ended"] for session in sessions)[:10])


def compare(ours, theirs, sessions, rare):
    def row(name, our_paths, their_paths):
        report(name, ours.time(*our_paths), theirs and theirs.time(*their_paths))

    their_list = f"/api/v1/sessions/sidebar-index?{SCOPE}&limit=500"
    row("Session list", ["/sessions"], [their_list])
    report(
        "Session list, after a pause",
        ours.time_after_pause("/sessions"),
        theirs and theirs.time_after_pause(their_list),
    )
    row("Session list, 50 rows each", ["/sessions"], [f"/api/v1/sessions?{SCOPE}&limit=50"])
    for name, query in (("a common word", "the"), ("two words", "parse error"), ("a rare word", rare)):
        row(f"Search, {name}", [f"/search?q={quote(query)}"], [f"/api/v1/search?q={quote(query)}&limit=20"])
    for name, limit, some in (("", 1000, sessions[::40]), (f", {PAGE} messages each", PAGE, sessions[20::40])):
        report(
            f"Transcript{name}, median of {len(some) - 1} sessions",
            ours.time_each_once([[f"/sessions/{session['id']}"] for session in some]),
            theirs and theirs.time_each_once([transcript_paths(session, limit) for session in some]),
        )
    for session in (next(one for one in sessions if one["entries"] >= PAGE), sessions[-1]):
        name = f"Transcript of {session['entries']:,} messages"
        row(name, [f"/sessions/{session['id']}"], transcript_paths(session, 1000))
    first, last = min(one["started"] for one in sessions)[:10], last_day(sessions)
    for name, since in (("30 days", last - timedelta(days=29)), ("all history", first)):
        period = f"from={since}&to={last}&{SCOPE}&group_models=true"
        row(f"Usage, {name}", [f"/usage?since={since}&until={last}"], [f"/api/v1/usage/summary?{period}"])


def in_browser(address, has_peer, sessions):
    """From the start of a page load until its content is in the page, with scripts and styles already cached."""
    from playwright.sync_api import sync_playwright

    def shown_ms(url, selector):
        page = context.new_page()
        page.add_init_script(f"({WATCH})({json.dumps(selector)})")
        times = []
        for _ in range(6):
            page.goto(url)
            times.append(page.evaluate("window.shown"))
            page.goto("about:blank")
            time.sleep(0.5)
        page.close()
        return statistics.median(times[1:])

    middle, largest, last = sessions[len(sessions) // 2], sessions[-1], last_day(sessions)
    first = last - timedelta(days=29)
    views = [
        # Its list stands beside every page. The front page would add the cost of a year's statistics.
        ("session list", "/sessions", ".session a", f"/sessions/{their_id(sessions[0])}", ".session-item"),
        *(
            (
                f"transcript of {one['entries']:,}",
                f"/sessions/{one['id']}",
                "article",
                f"/sessions/{their_id(one)}",
                ".message",
            )
            for one in (middle, largest)
        ),
        (
            "usage, 30 days",
            f"/usage?since={first}&until={last}",
            ".plot",
            f"/usage?from={first}&to={last}",
            ".chart-svg",
        ),
    ]
    base = address.partition("/?")[0]
    quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
    with sync_playwright() as playwright:
        flags = [*quiet.split(), "--disable-sync"]
        context = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_context()
        page = context.new_page()
        page.goto(address)
        page.goto(f"{base}/sessions/{largest['id']}")
        time.sleep(1)
        gaps, reached, elements = page.evaluate(SCROLL)
        page.close()
        for name, ours, our_content, theirs, their_content in views:
            our_time = shown_ms(base + ours, our_content)
            report(
                f"In Chromium: {name}",
                our_time,
                has_peer and shown_ms(ADDRESS + theirs, their_content),
            )
    late = sum(gap > 34 for gap in gaps)
    print(f"\nScrolled to message {reached} in {len(gaps)} frames: median {statistics.median(gaps):.1f} ms, ", end="")
    print(f"{late} over 34 ms, worst {max(gaps):.0f} ms; {elements:,} elements in the page.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--ours", type=Path, required=True)
    parser.add_argument("--agentsview", help="its native program; without it, only Backstory is timed")
    parser.add_argument("--theirs", type=Path, default=Path("agentsview-index"))
    parser.add_argument("--browser", action="store_true", help="time page loads and scrolling in Chromium instead")
    options = parser.parse_args()
    home = options.home.resolve()
    peer = options.agentsview and Agentsview(options.agentsview, home, options.theirs.resolve())
    queries = json.loads((home / "truth.json").read_text())["queries"]
    rare = next(query["query"] for query in queries if query["kind"] == "rare_word")
    env = clean_environment(home, BACKSTORY_HOME=str(options.ours.resolve()))
    listed = json.loads(run([BACKSTORY, "sessions", "--limit", "0", "--json"], env).output)["sessions"]
    sessions = sorted(listed, key=lambda session: session["entries"])
    if peer:
        peer.run("sync")
    print("| | Backstory | Peer | Ratio |\n|---|---|---|---|")
    with web_app(env) as address, peer.serving() if peer else nullcontext():
        if options.browser:
            in_browser(address, bool(peer), sessions)
        else:
            compare(Client(address), peer and Client(ADDRESS), sessions, rare)


if __name__ == "__main__":
    main()
