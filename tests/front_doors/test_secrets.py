"""Secrets are planted wherever users leave them, and looked for in everything that leaves Backstory."""

import hashlib
import html
import json
import os
import re
import shlex
from pathlib import Path

import pytest
from support.embeddings import embedding_endpoint
from support.logs import ClaudeLog, CodexLog
from support.mcp_client import McpClient
from support.models import FIX, chat_endpoint, lesson, starts_the_daemon
from support.web_app import App
from support.workbench import git, repository

PLANTED = {}  # a piece of a secret, and where that was put
PIECE = 10


def secret(place):
    """Each place has its own, and a piece is enough to fail: cutting before masking leaves just a piece."""
    body = hashlib.sha256(place.encode()).hexdigest()[:36]
    PLANTED.update({body[start : start + PIECE]: place for start in range(len(body) - PIECE + 1)})
    return f"ghp_{body}"


def leaks(text):
    words = re.findall(rf"[0-9a-f]{{{PIECE},}}", re.sub(r"</?(span|mark|ins|del)\b[^>]*>", "", text))
    pieces = {word[start : start + PIECE] for word in words for start in range(len(word))}
    return {PLANTED[piece] for piece in pieces & PLANTED.keys()}


def at_any_cut(place):
    return " ".join(f"deploy {secret(place)}" for _ in range(60))


def plant_code(home):
    before = f'''TOKEN = "{secret("constant")}"


def deploy(token="{secret("signature")}"):
    """Deploy with {secret("docstring")}."""
    return upload("{secret("argument")}")  # {secret("comment")}


def upload(token="{secret("callee")}"):
    return 1


@app.get("/deploy/{secret("route")}")
def main():
    deploy("{secret("call site")}")
'''
    project = repository(home / "shop", {"deploy.py": before, "deploy.md": f"# Deploy {secret('heading')}\n"})
    git(project, "remote", "add", "origin", f"https://ci:{secret('remote')}@git.invalid/acme/shop.git")
    (project / "deploy.py").write_text(before.replace("return 1", f'return "{secret("edit")}"'))
    git(project, "commit", "-am", at_any_cut("commit"))
    return project


def plant_session(log):
    command, error = f"pytest tests --deploy {secret('command')}", f"{FIX['quote']} {secret('error')}"
    log.prompt(at_any_cut("prompt")).run(command, f"{error}\n1 failed", ok=False)
    log.edit("deploy.py", "    return 1", f'    return "{secret("edit")}"')
    log.run(f"./deploy {secret('step')}", at_any_cut("output")).run(command, "1 passed")
    return log.reply(f"TODO: as a follow-up, deploy {secret('follow-up')}\n\n{at_any_cut('reply')}")


def plant_history(home, project):
    claude, codex = plant_session(ClaudeLog(home, project)), plant_session(CodexLog(home, project))
    claude.respond({"type": "thinking", "thinking": at_any_cut("thinking")})
    claude.tool("TodoWrite", {"todos": [{"content": at_any_cut("plan"), "status": "pending"}]})
    claude.tool("WebFetch", {"url": f"https://deploy.invalid/?t={secret('tool input')}"}).reply(at_any_cut("reply"))
    claude.line({"type": "custom-title", "customTitle": at_any_cut("title"), "sessionId": claude.id})
    claude.line({"type": secret("unknown record")}).raw(f'{{"type": "user", "message": "{secret("bad line")}\n')
    ClaudeLog(home, project, parent=claude.id).prompt(at_any_cut("child")).reply("Deployed.")
    return claude.id, codex.id


def commands(session, card, out):
    error = f"'{FIX['quote']} {secret('error')}'"
    return f"""
        index; embed; status; status --line; doctor; sessions --all; search deploy; search deploy --mode semantic
        search deploy {secret("query")}; show {session} --tools --full; show {session} --at 2; resume {session}
        show {secret("mistyped id")}; handoff {session}; context; context --task deploy --detail full --environment
        fix {error}; why deploy; why upload; why deploy.py; why deploy.py:10; why deploy.md
        costs --by session; costs --by project; costs --advice; stats; tools; files; repos; timeline --graph
        timeline; session info {session}; session follow-ups; session hygiene; session live; session suggestions
        code index; code status; code search deploy --docs --enrich; code search deploy --mode vector
        code search token --compact; code callers deploy; code callees deploy; code impact upload; code entries
        code refs deploy; code show deploy; code show upload; code map
        code unused; code path main upload; cards list; cards get {card} --versions; cards stats
        distil --dry-run; distil {session}; summarise {session} --title; dream; dream log; daemon status; daemon bill
        cards export {out}/vault; export {session} --tools --force -o {out}/a.md
        export {session} --tools --force -o {out}/a.html; export {session} --tools --force -o {out}/a.json
        project move . ../moved --dry-run --force; project alias list; setup --dry-run; audit; remote status
    """


def tool_calls(session, card, project):
    return {
        "get_context": {"task": f"deploy {secret('task')}"},
        "search": {"query": f"deploy {secret('query')}"},
        "get_session": {"id": session, "at": 2},
        "get_memory": {"query": "deploy"},
        "save_insight": {"content": at_any_cut("saved by an agent"), "force": True},
        "delete_insight": {"id": card, "dry_run": True},
        "code_search": {"query": "deploy"},
        "code_trace": {"target": "deploy"},
        "why": {"target": "upload"},
        "find_fix": {"error": f"{FIX['quote']} {secret('error')}"},
        "handoff": {"cwd": str(project)},
        "export": {"id": session},
        "generate_summary": {"sessionId": session},
        "project_timeline": {"project": str(project)},
    }


def crawl(app, session, project):
    """Follows the app's own links, one for each kind of page."""
    waiting = ["/", "/search?q=deploy", "/part/palette?q=deploy", f"/part/code?q=deploy&project={project}"]
    waiting += [f"/part/{part}?id={session}&q=deploy" for part in ("children", "forgetting", "find", "relatable")]
    waiting += [f"/part/message?id={session}&number={number}" for number in range(1, 12)]
    seen = set(waiting)
    while waiting:
        text = app.request(address := waiting.pop()).text
        yield address, text
        for link in re.findall(rf'="{app.prefix}(/(?!static|do/|part/pulse)[^"#\s]*)', html.unescape(text)):
            if (kind := re.sub(r"=[^&]*", "", link)) not in seen:
                seen.add(kind)
                waiting.append(link)


@pytest.fixture
def models(home, monkeypatch):
    with chat_endpoint(monkeypatch) as chat, embedding_endpoint(monkeypatch) as embedder:
        monkeypatch.setenv("BACKSTORY_LEARN_API_KEY", secret("model key")[4:])
        monkeypatch.setenv("BACKSTORY_EMBEDDING_API_KEY", secret("embedding key")[4:])
        chat.answer = lesson(title=at_any_cut("model's answer")[:90]) | {"summary": at_any_cut("model's answer")}
        yield chat, embedder


@starts_the_daemon
def test_no_planted_secret_leaves_by_any_door(cli, home, tmp_path, monkeypatch, models):
    project, out = plant_code(home), tmp_path / "out"
    out.mkdir()
    monkeypatch.chdir(project)
    session, other = plant_history(home, project)
    fields = ("--title", f"Deploy {secret('card title')}", "--body", at_any_cut("card"), "--tag", secret("tag"))
    card = cli.json("cards", "add", *fields, "--about", "deploy.py:upload")["cards"][0]["id"]
    cli.text("session", "rename", other, f"Deploy {secret('name')}")
    shown = {}

    for line in filter(str.strip, re.split(r"[;\n]", commands(session, card, out.as_posix()))):
        for form in ([], ["--json"]):
            result = cli.run(*form, *shlex.split(line))
            assert result.exit_code == 0 or line.split()[0] in ("show", "dream"), result.output
            shown[f"{line.strip()} {form}"] = result.output
    event = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "new", "cwd": str(project)}
    shown["hook"] = cli.text("hook", "claude-code", input=json.dumps(event))
    shown["csv"] = cli.text("costs", "--by", "session", "--csv")
    with McpClient("--tools", "all") as client:
        client.wait_until_indexed()
        plain = {name: {} for name, tool in client.tools().items() if not tool["inputSchema"].get("required")}
        for name, arguments in (plain | tool_calls(session, card, project)).items():
            if name != "code_clear":
                shown[name] = json.dumps(client.result(name, **arguments))
    cli.text("daemon", "start")
    cli.text("daemon", "stop")
    app = App()
    try:
        shown.update(crawl(app, session, project))
    finally:
        app.stop()

    ours = Path(os.environ["BACKSTORY_HOME"])
    written = [*out.rglob("*"), *ours.glob("exports/*"), *ours.glob("*.log"), *ours.glob("audit.db*")]
    shown |= {str(path): path.read_text("latin-1") for path in written if path.is_file()}
    chat, embedder = models
    shown |= {"chat": json.dumps([request["messages"] for request in chat.requests]), "embed": " ".join(embedder.texts)}

    assert {door: found for door, text in shown.items() if (found := leaks(text))} == {}
    for door in (
        "chat",
        "embed",
        "hook",
        "search",
        "code_search",
        "why",
        "/",
        str(out / "a.html"),
        str(ours / "audit.db"),
    ):
        assert "REDACTED" in shown[door], f"{door} was never given a secret"
    assert leaks(cli.text("show", session, "--raw")) >= {"prompt", "reply"}
