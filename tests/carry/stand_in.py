"""Stands in for an agent's program: it gives its version, imports row by row as OpenCode does, and notes a start.

Its settings are `version`, `model`, and for an import `fail_after` or `pause_after` so many messages.
"""

import json
import os
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

SCHEMA = """
    CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, directory, title, version, time_created, time_updated);
    CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data)"""


def database():
    path = Path.home() / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript(SCHEMA)
    return closing(db)


def import_session(exported, settings):
    info = exported["info"]
    session, times = info["id"], [info["time"]["created"]] * 2
    with database() as db:
        db.execute("INSERT INTO session VALUES (?, ?, ?, '', ?, ?)", (session, os.getcwd(), info["title"], *times))
        for done, message in enumerate(exported["messages"]):
            if done == settings.get("fail_after"):
                sys.exit(1)
            if done == settings.get("pause_after"):
                (Path.home() / "paused").touch()
                while (Path.home() / "paused").exists():
                    time.sleep(0.02)
            key, data = message["info"]["id"], json.dumps(message["info"])
            db.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", (key, session, *times, data))
            for part in message["parts"]:
                row = (part["id"], key, session, *times, json.dumps(part))
                db.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)", row)
    print(f"Imported session: {session}")
    (Path.home() / "imported").touch()


def main():
    settings = json.loads(Path(sys.argv[1]).read_text())
    match sys.argv[2:]:
        case ["--version"]:
            print(settings["version"])
        case ["app-server"]:
            for request in map(json.loads, sys.stdin):
                print('{"method": "warning"}', json.dumps({"id": request["id"], "result": {}}), sep="\n", flush=True)
                (Path.home() / "asked").write_text(json.dumps(request))
        case ["debug", "config"]:
            print(json.dumps({"model": settings.get("model", "acme/large/2")}))
        case ["import", path]:
            import_session(json.loads(Path(path).read_bytes()), settings)
        case ["session", "delete", session]:
            with database() as db:
                for table, key in (("session", "id"), ("message", "session_id"), ("part", "session_id")):
                    db.execute(f"DELETE FROM {table} WHERE {key} = ?", (session,))
        case arguments:
            (Path.home() / "started").write_text(json.dumps([os.getcwd(), *arguments]))


if __name__ == "__main__":
    main()
