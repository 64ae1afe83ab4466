"""Several machines in one process: each has its own home and data folder, and all share one remote."""

import os
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

from backstory.core.home import Home
from backstory.history.store import reader
from support.logs import ClaudeLog

PASSPHRASE = "correct horse 电池 staple"


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


class Machine:
    def __init__(self, folder, name, url, cli, monkeypatch):
        self.name, self.cli, self.monkeypatch = name, cli, monkeypatch
        self.home, self.data = folder / name / "home", folder / name / "data"
        self.home.mkdir(parents=True)
        self.environment = {
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "BACKSTORY_HOME": str(self.data),
            "BACKSTORY_REMOTE_URL": str(url),
            "BACKSTORY_REMOTE_PASSPHRASE": PASSPHRASE,
            "BACKSTORY_REMOTE_MACHINE": name,
        }

    def enter(self):
        for name in [name for name in os.environ if name.startswith("BACKSTORY_")]:
            self.monkeypatch.delenv(name)
        for name, value in self.environment.items():
            self.monkeypatch.setenv(name, value)
        return self.cli

    def __call__(self, *arguments):
        return self.enter().json(*arguments)

    def text(self, *arguments):
        return self.enter().text(*arguments)

    def error(self, *arguments):
        return self.enter().error(*arguments)

    def start(self, *arguments):
        self.enter()
        command = [sys.executable, "-m", "backstory", *arguments]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")

    def log(self, *arguments, **options):
        return ClaudeLog(self.home, *arguments, **options)

    def push(self, *options):
        return self("remote", "push", *options)

    def pull(self):
        return self("remote", "pull")

    def sessions(self, *options):
        return {session["id"]: session for session in self("sessions", "--all", "--limit", 0, *options)["sessions"]}

    def said(self, session):
        return [message["text"] for message in self("show", session)["messages"]]

    def found(self, query, *options):
        return [hit["id"] for hit in self("search", query, "--in", "history", *options)["hits"]]

    def cards(self):
        self.enter()
        return {card: (body, status) for card, body, status in self.rows("SELECT id, body, status FROM memory.card")}

    def add_card(self, title, body):
        return self("cards", "add", "--title", title, "--body", body, "--force")["cards"][0]["id"]

    def rows(self, sql, *values):
        self.enter()
        with closing(Home()) as home:
            return reader(home).execute(sql, values).fetchall()

    def history(self):
        """All that must be equal on machines that have synced."""
        local = ("key", "machine", "gone", "offloaded")
        facts = {
            name: {key: value for key, value in session.items() if key not in local}
            for name, session in self.sessions().items()
        }
        texts = "SELECT id, talk, work FROM session JOIN chunk_text ON chunk_text.key >> 16 = session.key"
        return facts, self.rows(f"{texts} ORDER BY id, chunk_text.key")
