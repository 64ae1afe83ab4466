"""A git project in which eight agents have worked, with the registries that each keeps beside its logs."""

import json
import os
import re
import subprocess
import uuid
from contextlib import closing
from hashlib import md5
from pathlib import Path

import apsw

from support.logs import ClaudeLog, CodexLog

AGENTS = {"claude-code", "codex", "gemini-cli", "opencode", "qwen", "kimi", "copilot", "pi"}
WHEN = "2026-05-23T10:00:00Z"


def git(folder, *arguments):
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    return subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True).stdout


def repository(folder):
    folder.mkdir(parents=True)
    (folder / "price.py").write_text("def total(a, b):\n    return a * b\n")
    for arguments in (["init", "-q", "--template="], ["add", "."], ["commit", "-qm", "start"]):
        git(folder, *arguments)
    return folder


def dashed(folder):
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))


def pi_folder(home, folder):
    return home / ".pi/agent/sessions" / "--{}--".format(re.sub(r"[/\\:]", "-", str(folder).lstrip("/")))


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        for record in records:
            file.write((record if isinstance(record, str) else json.dumps(record, ensure_ascii=False) + "\n").encode())
    return path


def read(path):
    return json.loads(path.read_bytes()) if path.exists() else {}


def sql(path, statement, *values):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(apsw.Connection(str(path))) as db:
        return db.execute(statement, values).fetchall()


def _register(path, change):
    change(content := read(path))
    path.unlink(missing_ok=True)
    write(path, json.dumps(content, indent=2, ensure_ascii=False))


def work_in(home, folder):
    """One more session of each agent, by the agent's name."""
    cwd, ids = str(folder), {agent: str(uuid.uuid4()) for agent in AGENTS}
    said = {"role": "user", "content": f"Look at {cwd}/price.py"}

    ClaudeLog(home, cwd, session=ids["claude-code"]).prompt(said["content"]).edit("price.py", "a + b", "a * b")
    _register(home / ".claude.json", lambda state: state.setdefault("projects", {}).update({cwd: {"trusted": True}}))
    write(home / ".claude/history.jsonl", {"display": cwd, "project": cwd})

    rollout = CodexLog(home, cwd, session=ids["codex"]).prompt("Fix it").edit("price.py", "a + b", "a * b").reply("Ok.")
    state = home / ".codex/state_5.sqlite"
    sql(state, "CREATE TABLE IF NOT EXISTS threads (id TEXT PRIMARY KEY, rollout_path, cwd)")
    sql(state, "INSERT INTO threads VALUES (?, ?, ?)", rollout.id, str(rollout.path), cwd)
    config, table = home / ".codex/config.toml", f"[projects.{json.dumps(cwd, ensure_ascii=False)}] # mine\n"
    if not (config.exists() and table in config.read_text("utf-8")):
        write(config, table, 'trust_level = "trusted"\n')

    slugs = read(home / ".gemini/projects.json").get("projects", {})
    owner = os.path.normcase(cwd)  # on Windows, Gemini CLI and Qwen Code use lower case
    chats = home / ".gemini/tmp" / slugs.get(owner, f"project-{len(slugs)}")
    if owner not in slugs:
        _register(home / ".gemini/projects.json", lambda r: r.setdefault("projects", {}).update({owner: chats.name}))
        write(chats / ".project_root", owner)
    head = {"sessionId": ids["gemini-cli"], "projectHash": "0", "startTime": WHEN}
    write(chats / f"chats/session-{ids['gemini-cli']}.jsonl", head, {"id": "1", "type": "user", "content": "Fix it"})

    database = home / ".local/share/opencode/opencode.db"
    sql(database, "CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, directory, title, time_created, time_updated)")
    sql(database, "CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, time_updated, data)")
    sql(database, "CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, time_created, time_updated, data)")
    sql(database, "INSERT INTO session VALUES (?, ?, 'Fix it', 1779530400000, 1779530400000)", ids["opencode"], cwd)

    record = {"sessionId": ids["qwen"], "type": "user", "cwd": cwd, "timestamp": WHEN}
    prompts = [{**record, "uuid": n, "message": {"role": "user", "parts": [{"text": cwd}]}} for n in "ab"]
    write(home / ".qwen/projects" / dashed(owner) / f"chats/{ids['qwen']}.jsonl", *prompts)

    if cwd not in [entry["path"] for entry in read(home / ".kimi/kimi.json").get("work_dirs", [])]:
        _register(home / ".kimi/kimi.json", lambda r: r.setdefault("work_dirs", []).append({"path": cwd}))
    write(home / ".kimi/sessions" / md5(cwd.encode()).hexdigest() / ids["kimi"] / "context.jsonl", said)

    session = home / ".copilot/session-state" / ids["copilot"]
    start = {"type": "session.start", "timestamp": WHEN, "data": {"sessionId": session.name, "context": {"cwd": cwd}}}
    write(session / "events.jsonl", start, {"type": "user.message", "timestamp": WHEN, "data": {"content": "Fix it"}})
    write(session / "workspace.yaml", f"id: {session.name}\ncwd: {cwd}\ngit_root: {cwd}\n")

    head = {"type": "session", "version": 3, "id": ids["pi"], "timestamp": WHEN, "cwd": cwd}
    write(pi_folder(home, cwd) / f"2026_{ids['pi']}.jsonl", head, {"type": "message", "id": "1", "message": said})
    return ids


def snapshot(*tops):
    """Every file's bytes, mode and time; for a database, its rows."""

    def state(path):
        if path.is_dir():
            return path.stat().st_mode
        if path.suffix in (".db", ".sqlite", ".sqlite3"):
            tables = sql(path, "SELECT name FROM sqlite_schema WHERE type = 'table'")
            return [sql(path, f"SELECT * FROM {table}") for (table,) in tables]
        return path.read_bytes(), path.stat().st_mode, path.stat().st_mtime_ns

    return {str(path): state(path) for top in tops for path in Path(top).rglob("*")}
