"""A new user's first week with Codex and Claude Code, doing only what the README and the docs say.

With `-s` it prints each command and its answer, as that user sees them.
"""

import html
import json
import re
import subprocess
import time
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import HTTPCookieProcessor, build_opener

from support.distilled import ASKED, LESSON
from support.exports import ChatGPTChat, listed, write_zip

HOME, SECOND_HOME = Path("/home/dev"), "/srv/laptop"
SHOP, STORE, DISK = "/srv/demo/shop-api", "/srv/demo/store-api", "/srv/disk"
SETTINGS = (".claude/settings.json", ".codex/config.toml", ".codex/hooks.json")
APPROVED = {  # stands for what setup says is left for the user to allow
    "claude-code": ["--allowedTools", "mcp__backstory"],
    "codex": ["--dangerously-bypass-hook-trust"],
}
DISCOUNT = "def discounted(price, qty):\n    return round(total(price, qty) * 0.9, 2)\n\n\n"


class Week:
    def __init__(self, box, host, sent):
        self.box, self.sent, self.folder, self.variables = box, sent, SHOP, {}
        self.codex, self.claude = host("codex"), host("claude-code")

    def backstory(self, *arguments, status=0):
        """All that the command prints."""
        began = time.monotonic()
        done = self.box.run(["backstory", *arguments], self.folder, self.variables, quiet=True)
        shown = done.stdout + done.stderr
        print(f"\n$ backstory {' '.join(arguments)}  # {time.monotonic() - began:.1f} s\n{shown}")
        assert done.returncode == status
        assert "Traceback" not in done.stderr
        return shown

    def ask(self, agent, prompt, *steps, more=()):
        """The session's id, and the first and the last request that the model got."""
        self.box.turn(prompt, prompt, *(step if isinstance(step, str) else {"tools": [step]} for step in steps))
        session = agent.ask(prompt, cwd=self.folder, more=[*more, *APPROVED[agent.source]])
        return session, self.sent(prompt)[0], self.sent(prompt)[-1]

    def shown_id(self, session):
        """As the user would copy it from the list."""
        return next(word for word in self.backstory("sessions").split() if session.startswith(word))

    def commit(self, message):
        git = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.com"]
        assert self.box.run([*git, "commit", "-qam", message], self.folder, quiet=True).returncode == 0


def settings():
    """Claude Code keeps its own state beside the list of servers."""
    files = {name: (HOME / name).read_bytes() for name in SETTINGS if (HOME / name).exists()}
    return files, json.loads((HOME / ".claude.json").read_text()).get("mcpServers")


def has(text, *parts):
    for part in parts:
        assert part in text


def test_a_working_week(box, host, sent):
    week = Week(box, host, sent)
    before = use_the_agents_without_backstory(week)
    set_up(week)
    fixing = fix_a_bug_in_codex(week)
    adding = carry_on_in_claude_code(week, fixing)
    look_things_up(week, fixing, adding)
    keep_lessons(week, fixing)
    ask_why(week, fixing, adding)
    move_the_project(week, fixing, adding)
    browse(week, adding)
    be_reminded_of_a_rejection(week)
    change_agents_at_a_rate_limit(week)
    import_older_work(week)
    restore_on_another_machine(week, fixing, adding)
    remove(week, before)


def use_the_agents_without_backstory(week):
    week.box.run(["claude", "mcp", "add", "--scope", "user", "mine", "--", "true"])
    week.ask(week.claude, "What is this repository?", "A tiny pricing library.")
    week.ask(week.codex, "Which Python does it need?", "Any Python 3.")
    return settings()


def set_up(week):
    has(week.backstory(), "claude-code", "codex", "What is this repository?", "backstory setup")
    untouched = settings()
    week.backstory("setup", "--dry-run")
    assert settings() == untouched
    has(week.backstory("setup", "--yes"), "Claude Code: set up", "Codex: set up", "/hooks")
    has(week.backstory("doctor"), "starts and lists 10 tools")


def fix_a_bug_in_codex(week):
    codex, test = week.codex, week.codex.shell("python3 test_price.py")
    fix = codex.edit(f"{SHOP}/price.py", "    return price + qty", "    return price * qty")
    reply = "total() added the quantity; it now multiplies. Discounts remain to do."
    session, first, _ = week.ask(codex, "Order totals are wrong. Fix them.", test, fix, test, reply)
    has(first, "What is this repository?")
    week.commit("Multiply totals")
    return week.shown_id(session)


def carry_on_in_claude_code(week, fixing):
    has(week.backstory("handoff"), "Order totals are wrong", "price.py", "Discounts remain to do")
    claude, price = week.claude, f"{SHOP}/price.py"
    card = {"title": "Round money once, at the end", "content": "Rounding each line loses cents on large orders."}
    session, first, last = week.ask(
        claude,
        "Add a 10% discount for the spring sale.",
        claude.read(price),
        claude.edit(price, "def total(", DISCOUNT + "def total("),
        claude.shell("python3 test_price.py"),
        {"name": "ToolSearch", "args": {"query": "backstory", "max_results": 20}},
        {"name": "mcp__backstory__get_session", "args": {"id": fixing}},
        {"name": "mcp__backstory__save_insight", "args": card},
        "discounted() takes 10% off, and rounds once at the end.",
    )
    has(first, "Order totals are wrong", "it now multiplies")
    has(last, "#1 user: Order totals are wrong", "Saved [")
    week.commit("Add the spring discount")
    return week.shown_id(session)


def look_things_up(week, fixing, adding):
    has(week.backstory("search", "spring sale"), adding)
    has(week.backstory("search", "total is wrong"), fixing)
    has(week.backstory("show", fixing, "--tools"), "AssertionError: total is wrong")
    has(week.backstory("fix", "AssertionError: total is wrong"), fixing, "return price * qty")
    has(week.backstory("code", "callers", "total"), "discounted")
    has(week.backstory("costs", "--by", "source"), "claude-code", "codex")


def keep_lessons(week, fixing):
    card = ("--title", "Discounts apply to the total", "--body", "Never to the unit price.")
    week.backstory("cards", "add", *card, "--about", "price.py:discounted")
    week.backstory("distil", "--dry-run")
    week.box.turn(ASKED, "distil", json.dumps(LESSON))
    has(week.backstory("distil", fixing), "Totals multiply")
    has(week.backstory("cards", "list"), "Totals multiply", "Discounts apply to the total", "Round money once")
    has(week.backstory("search", "--in", "cards", "rounding"), "Round money once")
    week.backstory("context")


def ask_why(week, fixing, adding):
    story = week.backstory("why", "discounted")
    has(story, adding, "spring sale", "Add the spring discount", "Discounts apply to the total", "Round money once")
    assert "Order totals are wrong" not in story
    has(week.backstory("why", "price.py:6"), fixing, "Order totals are wrong", "Totals multiply", "discounted")


def move_the_project(week, fixing, adding):
    has(week.backstory("project", "move", SHOP, STORE, "--yes"), "Claude Code: 2 sessions", "Codex: 2 sessions")
    week.folder = STORE
    for agent, latest, session, earlier in (
        (week.codex, ["resume", "--last"], fixing, "Order totals are wrong. Fix them."),
        (week.claude, ["--continue"], adding, "Add a 10% discount for the spring sale."),
    ):
        where = agent.shell('echo "AT=$(pwd)="')
        resumed, first, last = week.ask(agent, f"Where are we, {agent.program}?", where, "Moved.", more=latest)
        assert resumed.startswith(session)
        has(first, earlier)
        has(last, f"AT={STORE}=")
    has(week.backstory("resume", fixing), STORE, f"codex resume {fixing}")
    has(week.backstory("why", "discounted"), adding, "Discounts apply to the total")
    week.backstory("project", "log")


def browse(week, adding):
    server = week.box.spawn(["backstory", "ui", "--no-open"], week.folder, stdout=subprocess.PIPE)
    browser = build_opener(HTTPCookieProcessor())

    def visit(address):
        with browser.open(address, timeout=30) as page:
            text = page.read().decode()
            links = (urljoin(page.url, html.unescape(link)) for link in re.findall(r'<a [^>]*?href="([^"#]+)', text))
            return html.unescape(text), [link for link in links if urlsplit(link).netloc == urlsplit(address).netloc]

    try:
        today, links = visit(re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0])
        pages = {link: visit(link)[0] for link in dict.fromkeys(links)}
    finally:
        server.terminate()
        server.communicate()
    has(today, "spring sale")
    has("".join(page for link, page in pages.items() if adding in link), "rounds once at the end")
    has("".join(page for link, page in pages.items() if link.endswith("/cards")), "Totals multiply")


def be_reminded_of_a_rejection(week):
    """It is told once in each session, by whichever hook comes to it first."""
    codex, claude, price = week.codex, week.claude, f"{STORE}/price.py"
    plain, cached = "    return price * qty", "    return CACHE.setdefault((price, qty), price * qty)"
    reply = "Totals are now cached in memory."
    session, _, _ = week.ask(codex, "Make totals faster.", codex.edit(price, plain, cached), reply)
    objection = "No, undo that. Cached totals go stale when the tax changes."
    week.ask(codex, objection, codex.edit(price, cached, plain), "Undone.", more=["resume", session])
    has(week.backstory("decisions"), "Rejected: Totals are now cached", "go stale")
    card = ("--title", "Ask the accountant first", "--importance", "1", "--about", "test_price.py")
    week.backstory("cards", "add", *card)

    _, first, _ = week.ask(claude, "Checkout is slow. Can we cache the totals in memory?", "That was rejected.")
    assert first.count("go stale when the tax changes") == 1
    test = f"{STORE}/test_price.py"
    steps = claude.read(test), claude.edit(test, "1 passed", "ok"), "It prints ok."
    _, _, last = week.ask(claude, "Print less.", *steps)
    assert last.count("Ask the accountant first") == 1

    rejection = next(line for line in week.backstory("decisions").splitlines() if "Rejected" in line)
    week.backstory("decisions", "--dismiss", rejection[:4])
    _, first, _ = week.ask(claude, "Shall we cache the totals in memory after all?", "Yes.")
    assert "Rejected" not in first


def change_agents_at_a_rate_limit(week):
    week.ask(week.claude, "Plan free shipping over 50 euros.", "First add a threshold, then waive the fee.")
    copy = re.search(r"codex resume (\S+)", week.backstory("resume", "--in", "codex"))[1]
    _, first, _ = week.ask(week.codex, "Go on with the plan.", "The threshold is in.", more=["resume", copy])
    has(first, "Plan free shipping over 50 euros.", "then waive the fee")
    has(week.backstory("handoff"), "free shipping", "The threshold is in")
    assert week.backstory("search", "waive").count("then waive the fee") == 1


def import_older_work(week):
    chat = ChatGPTChat("0c0ffee0", "Stock").prompt("How do shops avoid overselling?").reply("They reserve stock.")
    export = write_zip(HOME / "export.zip", {"conversations.json": listed(chat)})
    has(week.backstory("import", str(export)), "1 added")
    has(week.backstory("import", str(export)), "1 already here")
    week.box.write(".claude/projects/-srv-demo-store-api/memory/vat.md", "Prices on invoices include VAT.\n")
    has(week.backstory("setup", "--yes"), "backstory import ~/.claude")
    has(week.backstory("import", str(HOME / ".claude")), "1 added")
    _, first, _ = week.ask(week.codex, "Do prices on invoices include VAT?", "They do.")
    has(first, "Prices on invoices include VAT.")


def restore_on_another_machine(week, fixing, adding):
    week.backstory("backup", "--history", "--to", DISK)
    Path(SECOND_HOME).mkdir()
    week.variables = {"HOME": SECOND_HOME}
    out_of_reach = {HOME / name: HOME / f"{name}-elsewhere" for name in (".claude", ".codex")}
    for folder, elsewhere in out_of_reach.items():
        folder.rename(elsewhere)
    week.backstory()
    for backup in sorted(Path(DISK).iterdir()):
        week.backstory("restore", str(backup), "--yes")
    has(week.backstory("sessions"), fixing, adding)
    has(week.backstory("search", "spring sale"), adding)
    has(week.backstory("why", "discounted"), adding, "Discounts apply to the total")
    has(week.backstory("resume", fixing), "Wrote a new session for Codex", "codex resume")
    has(week.backstory("search", "overselling"), "chatgpt")
    has(week.backstory("handoff", fixing), "Order totals are wrong")
    week.backstory("doctor")
    week.variables = {}
    for folder, elsewhere in out_of_reach.items():
        elsewhere.rename(folder)


def remove(week, before):
    week.backstory("daemon", "install", "--remove")
    week.backstory("daemon", "stop")
    week.backstory("setup", "--remove", "--yes")
    assert settings() == before
    assert not any((HOME / folder).exists() for folder in (".gemini", ".qwen", ".copilot"))  # on PATH, but never run
    week.backstory("status")
    for agent in (week.codex, week.claude):
        _, first, _ = week.ask(agent, f"Are you still there, {agent.program}?", "Yes.")
        assert "backstory" not in first.lower()
