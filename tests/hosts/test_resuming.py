"""A conversation goes on in each real agent: the model is sent what was said and done, and no secret."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from support.api_rules import check_copy, conversation
from support.logs import ClaudeLog

HOME, PROJECT = Path("/home/dev"), "/srv/demo/shop-api"
SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
MODELS = {
    "claude-code": "claude-",
    "codex": "gpt-6.2-sol",
    "gemini-cli": "gemini-2.5-pro",
    "opencode": "demo-model",
    "qwen": "qwen3-coder-plus",
    "kimi": "demo-model",
    "copilot": "gpt-4.1",
    "pi": "demo-model",
}
SOURCES = {
    "claude-code": ("codex", "pi"),
    "codex": ("claude-code", "kimi"),
    "gemini-cli": ("codex", "claude-code"),
    "opencode": ("codex", "pi"),
    "qwen": ("claude-code", "copilot"),
    "kimi": ("codex", "gemini-cli"),
    "copilot": ("pi", "qwen"),
    "pi": ("codex", "opencode"),
}
KIMI_LIST = """
import asyncio, os
from kaos.path import KaosPath
from kimi_cli.session import Session
print([found.id for found in asyncio.run(Session.list(KaosPath(os.getcwd())))])
"""
PI_LIST = """
const { SessionManager } = await import(process.argv[1]);
console.log((await SessionManager.list(process.cwd())).map((found) => found.id));
"""


def work(box, agent):
    """A turn with a secret in its prompt and in a result. Returns the session and what a copy must hold."""
    word = agent.source.replace("-", "")
    steps = [{"tools": [agent.shell(f"echo RESULT-$((6*7))-{word}; cat token.txt")]}]
    box.write(f"{PROJECT}/token.txt", SECRET)
    reply = {"think": "Private musing.", "text": f"Totals multiply now, says {word}reply."}
    session = agent.ask(box.turn(f"Fix the 总价 of {word}prompt with {SECRET}", agent.source, *steps, reply))
    return session, [f"Fix the 总价 of {word}prompt", f"RESULT-42-{word}", f"says {word}reply"]


def ask_server(box, command, *requests):
    """The answer to the last of these JSON-RPC requests."""
    with box.spawn(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for number, (method, params) in enumerate(requests):
            print(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}), file=server.stdin)
            server.stdin.flush()
            answer = next(line for line in server.stdout if json.loads(line).get("id") == number)
        server.terminate()
    return answer


def own_list(box, target):
    """The agent's own list of sessions, by whatever way it has to give that without a terminal."""
    match target:
        case "codex":
            hello = "initialize", {"clientInfo": {"name": "test", "version": "1"}}
            as_the_picker = "thread/list", {"cwd": PROJECT, "useStateDbOnly": True}
            return ask_server(box, ["codex", "app-server"], hello, as_the_picker)
        case "copilot":
            hello = "initialize", {"protocolVersion": 1, "clientCapabilities": {}}
            return ask_server(box, ["copilot", "--acp"], hello, ("session/list", {"cwd": PROJECT}))
        case "gemini-cli":
            command = ["gemini", "--list-sessions"]
        case "opencode":
            command = ["opencode", "session", "list", "--format", "json"]
        case "qwen":
            command = ["qwen", "sessions", "list", "--json"]
        case "kimi":
            command = [box.prefix / "kimi/bin/python", "-c", KIMI_LIST]
        case "pi":
            module = box.prefix / "npm/node_modules/@earendil-works/pi-coding-agent/dist/core/session-manager.js"
            command = ["node", "--input-type=module", "-e", PI_LIST, module]
        case "claude-code":  # it has only a picker, so this asks for the latest
            command = ["claude", "-p", "/cost", "--continue", "--output-format", "json"]
    done = box.run(command)
    return done.stdout + done.stderr


def go_on(box, agent, copy, earlier):
    """Put a prompt to the copy, and check the request."""
    tag = f"in {copy['id']}"
    assert copy["how"] == "copy", copy["notes"]
    assert agent.ask(box.turn(f"What now, {tag}?", tag, "Next, discounts."), resume=copy["id"]) == copy["id"]
    (request,) = (entry for entry in box.model.ledger if entry["tag"] == tag)
    check_copy(request["body"])
    said = "\n".join(text for _, text in conversation(request["body"]))
    assert [text for text in earlier if said.count(text) != 1] == []
    assert SECRET not in json.dumps(request["body"])
    assert "Private musing" not in said
    assert MODELS[agent.source] in request["body"].get("model", request["path"])


@pytest.mark.parametrize("target", SOURCES)
def test_two_other_agents_sessions_go_on(box, host, product, target):
    """The first copy is written before the target has ever run, and the second after."""
    agent = host(target)
    for source in SOURCES[target]:
        session, earlier = work(box, host(source))
        before, spent = box.snapshot(), product("costs")["total"]
        copy = product("resume", "--in", target)
        changes = box.changes(before)
        assert [path for path in changes["changed"] + changes["gone"] if session[:8] in path] == []
        assert product("costs")["total"] == spent
        assert copy["id"] in own_list(box, target)

        go_on(box, agent, copy, earlier)
        shown = product("show", copy["id"])
        assert shown["session"]["parent"] == session
        assert [message["text"] for message in shown["messages"]] == [f"What now, in {copy['id']}?", "Next, discounts."]
        assert [hit["id"] for hit in product("search", earlier[-1].split()[-1])["hits"]] == [session]


def test_opencode_sorts_the_turns_that_it_is_given_newest_first(box, host, product):
    host("opencode")
    log = ClaudeLog(HOME, PROJECT)
    for number in range(3):
        log.prompt(f"Ask step-{2 * number}.").reply(f"Answer step-{2 * number + 1}.")
    copy = product("resume", "--in", "opencode")
    exported = json.loads(box.run(["opencode", "export", copy["id"]], quiet=True).stdout)
    assert re.findall(r"step-(\d)", json.dumps(exported["messages"])) == list("012345")


def test_opencode_loses_the_half_of_an_import_when_it_is_run_again(box, host, product):
    host("opencode")
    ClaudeLog(HOME, PROJECT).prompt("Ask step-0.").reply("Answer step-1.").prompt("Ask step-2.").reply("Done.")
    whole, half = (product("resume", "--in", "opencode")["id"] for _ in range(2))
    with closing(sqlite3.connect(HOME / ".local/share/opencode/opencode.db", isolation_level=None)) as db:
        [(last,)] = db.execute("SELECT id FROM part WHERE session_id = ? ORDER BY rowid DESC LIMIT 1", (half,))
        db.execute("DELETE FROM part WHERE id = ?", (last,))
    again = product("resume", "--in", "opencode")["id"]
    listed = own_list(box, "opencode")
    assert whole in listed and again in listed and half not in listed


def test_codex_takes_a_copy_that_names_no_provider(box, host, product):
    """As when an administrator's settings name it."""
    _, earlier = work(box, host("pi"))
    codex = host("codex")
    copy = product("resume", "--in", "codex", env={"PATH": f"{HOME}/.local/bin"})
    (rollout,) = HOME.glob(".codex/sessions/**/*.jsonl")
    rollout.write_text(rollout.read_text().replace('"model_provider":"standin"', '"model_provider":null'))
    assert copy["id"] in own_list(box, "codex")
    go_on(box, codex, copy, earlier)


def test_a_deleted_session_comes_back(box, host, product):
    claude = host("claude-code")
    session, earlier = work(box, claude)
    product("index")
    next(HOME.glob(f".claude/projects/*/{session}.jsonl")).unlink()
    copy = product("resume", session)
    go_on(box, claude, copy, earlier)
    assert product("resume", session)["id"] == copy["id"]
    go_on(box, host("codex"), product("resume", "--in", "codex"), [*earlier, "Next, discounts."])
