import json
import os
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.logs import ClaudeLog, CodexLog
from support.mcp_client import McpClient

from backstory.core.memory import memory_path
from backstory.history.forget import forget_sessions
from backstory.history.transcripts import Message, Page
from backstory.recall.export import log_links
from backstory.recall.export.documents import as_html, as_markdown

SECRET = "ghp_" + "a1B2" * 9
HOSTILE = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "![x](http://x.test/a.png)",
    "![ref]",
    "[ref]: http://x.test/a.png",
    "</pre></details>",
    "<!--",
    "```",
    "`",
    "~~~",
    "|a|\n|-|",
    "\n",
    "\n\n",
    "\r",
    "\t",
    "## #9 user",
    "word",
]
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege")


def tags(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.extend([tag, *(name for name, _ in attributes)])
    parser.feed(html)
    return set(found)


@pytest.fixture
def log(home):
    made = ClaudeLog(home).prompt(f"Use {SECRET} to fix 登录").run(f"curl -H {SECRET}", f"ghp_\x1b[1m{SECRET[4:]}")
    return made.edit("a.py", f"keep\nold {SECRET}", "keep\nnew").reply("The login is **fixed**.")


@pytest.mark.parametrize(("format", "suffix"), [("markdown", ".md"), ("json", ".json"), ("html", ".html")])
def test_exports_are_whole_masked_and_private(backstory, cli, log, format, suffix):
    done = cli.json("export", log.id[:8], "--format", format)
    path, day = Path(done["path"]), backstory.session.find(log.id).started.date()
    text = path.read_text("utf-8")
    assert (path.parent.name, path.name, done["messages"]) == ("exports", f"claude-code-{log.id[:8]}-{day}{suffix}", 4)
    assert "登录" in text and "curl -H" in text and SECRET[4:] not in text
    assert sys.platform == "win32" or path.stat().st_mode & 0o077 == 0
    assert cli.text("export", log.id, "-f", format, "-o", "-") == text


def test_each_format_shows_the_conversation(cli, log):
    messages = json.loads(cli.text("export", log.id, "-f", "json", "--no-tools", "-o", "-"))["messages"]
    assert [(m["role"], m["text"]) for m in messages][1:] == [("assistant", "The login is **fixed**.")]
    html = cli.text("export", log.id, "-f", "html", "-o", "-")
    assert "<strong>fixed</strong>" in html and " keep\n<del>-old [REDACTED]</del>\n<ins>+new</ins>" in html


def test_a_users_file_is_replaced_only_on_request(cli, log, home):
    (home / "mine.HTML").write_text("precious")
    assert "--force" in cli.error("export", log.id, "-o", "mine.HTML")
    assert (home / "mine.HTML").read_text() == "precious"
    assert cli.json("export", log.id, "-o", "mine.HTML", "--force")["format"] == "html"
    assert "no folder" in cli.error("export", log.id, "-o", "missing/a.md")


def test_no_message_can_act_in_an_export(backstory, cli, log):
    cli.text("index")
    session = backstory.session.find(log.id)

    @given(st.lists(st.lists(st.sampled_from(HOSTILE), min_size=1, max_size=6).map("".join), min_size=3, max_size=3))
    def check(texts):
        session.title = " ".join(texts[0].split())
        messages = [
            Message(n, role, text) for n, (role, text) in enumerate(zip(("user", "assistant"), texts, strict=False))
        ]
        page = Page(session, [*messages, Message(3, "tool", texts[2], tool=texts[1], output=texts[0])], 1, 1, True)
        html, markdown = "".join(as_html(page)), "".join(as_markdown(page))
        assert not tags(html) & {"script", "img", "a", "src", "href", "onerror"}
        for parser in (MarkdownIt(), MarkdownIt().enable("table")):
            assert not tags(parser.render(markdown)) & {"script", "img"}
            assert sum(token.type == "heading_open" and not token.level for token in parser.parse(markdown)) == 4

    check()


def test_an_id_cannot_lead_out_of_the_exports_folder(cli, home):
    log = CodexLog(home, session="x")
    log.path.write_text(log.path.read_text().replace('"id": "x"', '"id": "../../evil"'))
    log.prompt("a").reply("b")
    (session,) = cli.json("sessions")["sessions"]
    assert Path(cli.json("export", session["id"])["path"]).parent.name == "exports"


def test_handoff(cli, home, log):
    assert cli.json("handoff")["sessions"] == 0
    latest = CodexLog(home, start=log.now).prompt("Add retries").edit("net.py", "a", "b")
    latest.reply("Added. The docs are still missing.", input=0, output=50_000).prompt("Now the backoff")
    brief = cli.json("handoff", "--project", "shop")
    assert brief["sessions"] == 2 and SECRET not in brief["text"]
    for expected in ("# Handoff: Add retries", "$0.50", "- net.py", "no reply", "Now the backoff", log.id[:8]):
        assert expected in brief["text"]
    plain = cli.text("handoff", log.id, "--format", "plain")
    assert "The login is fixed." in plain and "\n#" not in plain and "retries" not in plain


@needs_links
def test_links_to_logs(cli, home, monkeypatch):
    project = home / "shop"
    project.mkdir()
    logs = [ClaudeLog(home, project).prompt("a").reply("b") for _ in range(3)]
    ClaudeLog(home, "/srv/other").prompt("a").reply("b")
    assert cli.json("session", "link-logs", project)["created"] == 3
    kept, wrong, real = (project / f"conversation_log/claude-code/{log.id}.jsonl" for log in logs)
    wrong.unlink()
    wrong.symlink_to(home / "nowhere")
    real.unlink()
    real.write_text("mine")
    linked = cli.json("session", "link-logs", project)
    assert [linked[name] for name in ("created", "kept", "replaced", "in_the_way")] == [0, 1, 1, [str(real)]]
    assert [kept.resolve(), wrong.resolve(), real.read_text()] == [logs[0].path, logs[1].path, "mine"]
    assert (kept.parent / ".gitignore").read_text() == "*\n"
    monkeypatch.setattr(log_links, "MOST_LINKS", 2)
    assert "Truncated" in cli.text("session", "link-logs", project)


@needs_links
def test_links_are_not_written_through_a_link(cli, home):
    ClaudeLog(home, home).prompt("a").reply("b")
    (home / "elsewhere").mkdir()
    (home / "conversation_log").symlink_to(home / "elsewhere")
    assert "symbolic link" in cli.error("session", "link-logs") and not os.listdir(home / "elsewhere")


@needs_links
def test_forget_erases_marks_exports_and_links(cli, home, tmp_path):
    log, other = ClaudeLog(home, home).prompt("a").reply("b"), CodexLog(home).prompt("c").reply("d")
    for name in ("first quokka", "second quokka"):
        cli.text("session", "rename", log.id, name)
    cli.text("session", "relate", other.id, log.id)
    cli.text("session", "link", other.id, log.id)
    cli.text("session", "link-logs")
    cli.text("backup")
    exports = [Path(cli.json("export", log.id, *to)["path"]) for to in ((), ("-o", "a.html"), ("-o", "edited.md"))]
    exports[2].write_text("my notes")
    assert cli.json("forget", log.id, "--yes")["exports"] == [str(exports[2])]
    assert [path.exists() for path in exports] == [False, False, True] and log.path.exists()
    assert os.listdir(home / "conversation_log/claude-code") == [".gitignore"]
    assert [session["id"] for session in cli.json("sessions")["sessions"]] == [other.id]
    assert not [
        path for path in (tmp_path / "backstory").rglob("*") if path.is_file() and b"quokka" in path.read_bytes()
    ]


def test_the_tools_over_mcp(cli, home, log):
    cli.text("index")
    with McpClient("--tools", "usage", "--tools", "order") as agent:
        assert "total | <$0.01 | 30 | 15 | 0 | 0" in agent.call("get_costs", group_by="day")
        assert "claude-code | 1 | 1 | 1 | 2" in agent.call("stats")
        assert "Spent in 7.0 days" in agent.call("get_insights")
        assert "2 calls in 2 groups" in agent.call("tool_analytics", project="shop")
        assert "/srv/shop/a.py | 1 | 0" in agent.call("file_activity")
        assert f"[{log.id[:8]}] 2 Use [REDACTED]" in agent.call("project_timeline", project="/srv/shop")
        assert "0 live sessions" in agent.call("live_sessions")
        assert "This covers 1 session." in agent.call("handoff", cwd="/srv/shop")
        assert "4 messages as json" in agent.call("export", id=log.id, format="json")
        assert "[bad_folder]" in agent.error("link_sessions", targetDir="shop")
        assert "added: 1" in agent.call(
            "manage_project_alias", action="add", old_project="shop", new_project="/srv/store"
        )
        assert agent.call("manage_project_alias", action="list") == "/srv/shop = /srv/store"
        assert "[empty_alias]" in agent.error("manage_project_alias", action="remove")
        assert "Dry run" in agent.call("hide_session", session_id=log.id, dry_run=True)
        assert "登录" in agent.call("get_session", id=log.id)
        assert agent.call("hide_session", session_id=log.id) == f"{log.id} is hidden."
        for name, arguments in (("get_session", {"id": log.id}), ("export", {"id": log.id})):
            assert "[hidden_session]" in agent.error(name, **arguments)
        assert "[hidden_session]" in agent.error("handoff", cwd="/srv/shop", sessionId=log.id)
        assert "is visible" in agent.call("hide_session", session_id=log.id, hidden=False)


def test_forget_names_a_backup_of_the_archive(cli, log):
    cli.text("index")
    cli.text("backup", "--history")
    (backup,) = cli.json("forget", log.id, "--yes")["backups"]
    assert Path(backup).name.startswith("history-")


def test_no_restore_brings_back_a_forgotten_session(backstory, cli, log, home):
    cli.text("session", "rename", log.id, "Zanzibar merger")
    (beside,) = cli.json("backup")["backups"]
    (elsewhere,) = cli.json("backup", "--to", home / "disk")["backups"]
    forget_sessions(backstory.home, [log.id])  # as the web app and a pull do
    assert b"Zanzibar" not in Path(beside["path"]).read_bytes()
    cli.text("restore", elsewhere["path"], "--yes")
    cli.text("index", "--rebuild")
    assert log.id not in cli.text("--json", "sessions", "--all")
    assert b"Zanzibar" not in memory_path(backstory.home).read_bytes()
