"""Ten MCP servers, the daemon, the web app, hooks and commands that write, killed at random while logs grow.

    python benchmarks/stress.py HOME [--seconds 600] [--servers 10]

HOME is a generated history. Its logs are appended to, so give it a copy.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
import uuid
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import apsw
import psutil
from measuring import BACKSTORY, Server, clean_environment, run

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.exports import ChatGPTChat, listed
from support.logs import ClaudeLog

# Clear answers while a store is damaged, a repair holds it, or the logs are read again after that.
REFUSALS = ("is damaged", "is still indexing", "process is indexing", "index is still building")
TOTALS = ("id", "user_messages", "assistant_messages", "tool_calls", "input_tokens", "output_tokens", "cost_usd")


class Trial:
    def __init__(self, home, data, project, seconds):
        self.home, self.data, self.project = home, data, project
        self.env = clean_environment(home, BACKSTORY_HOME=str(data))
        self.deadline = time.monotonic() + seconds
        self.victims, self.cards, self.errors, self.counts = {}, [], [], Counter()
        self.dismissed, self.imported, self.copies = [], [], []  # the ids that commands acknowledged
        self.largest_wal = 0

    def is_running(self):
        return time.monotonic() < self.deadline

    def note_failure(self, text):
        if "Traceback" not in text and any(refusal in text for refusal in REFUSALS):
            self.counts["refusals"] += 1
        else:
            self.errors.append(text[-400:])

    def grow_logs(self, chance):
        logs = sorted(self.home.glob(".claude/projects/*/*.jsonl"))[:40]
        while self.is_running():
            usage = {"input_tokens": 7, "output_tokens": chance.randrange(1, 500)}
            reply = {"id": uuid.uuid4().hex, "model": "claude-sonnet-4-5", "content": "more " * 80, "usage": usage}
            line = json.dumps({"type": "assistant", "timestamp": "2026-09-02T10:00:00Z", "message": reply}) + "\n"
            log, torn_at = chance.choice(logs), chance.randrange(len(line))
            for piece in (line[:torn_at], line[torn_at:]):
                with log.open("a") as file:
                    file.write(piece)
                time.sleep(0.05)
            self.counts["lines"] += 1
            with suppress(FileNotFoundError):  # logs, and a repair's folder, come and go
                self.largest_wal = max([self.largest_wal, *(wal.stat().st_size for wal in self.data.rglob("*-wal"))])

    def be_an_agent(self, chance):
        while self.is_running():
            try:
                with Server([BACKSTORY, "mcp"], self.env, self.project) as server:
                    self.victims[threading.get_ident()] = server.process
                    while self.is_running():
                        self.ask(server, chance)
                        time.sleep(chance.random())
            except (OSError, ValueError):
                continue  # killed
            except SystemExit as error:
                self.note_failure(str(error))

    def ask(self, server, chance):
        word = uuid.uuid4().hex
        name, arguments = chance.choice(
            [
                ("search", {"query": chance.choice(["the file", "error", "more", "配置"])}),
                ("get_context", {"task": "parse the file"}),
                ("list_sessions", {}),
                ("code_search", {"query": "total price"}),
                ("save_insight", {"content": f"Lesson {word}: {' '.join(uuid.uuid4().hex for _ in range(6))}"}),
            ]
        )
        server.call(name, **arguments)
        self.counts["calls"] += 1
        if name == "save_insight":
            self.cards.append(word)

    def command(self, *arguments, stdin=""):
        """What a command prints, or None if it was killed or failed."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen([BACKSTORY, *arguments], env=self.env, cwd=self.project, text=True, **pipes) as process:
            self.victims[threading.get_ident()] = process
            output, errors = process.communicate(stdin)
        if process.returncode < 0:
            return None
        if process.returncode or "Traceback" in errors or "nothing to add" in errors:
            self.note_failure(f"{arguments[0]}: {errors or output}")
            return None
        self.counts[arguments[0]] += 1
        return output

    def answer(self, *arguments):
        return json.loads(self.command(*arguments, "--json") or "{}")

    def run_hooks(self, chance):
        edit = {"file_path": str(self.project / "price.py"), "old_string": "price * qty", "new_string": "0"}
        events = [
            {"hook_event_name": "SessionStart"},
            {"hook_event_name": "UserPromptSubmit", "prompt": "Cache the totals in memory."},
            {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": edit},
            {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "error": "Exit code 1\nKeyError: 'qty'"},
        ]
        while self.is_running():
            event = chance.choice(events) | {"session_id": uuid.uuid4().hex, "cwd": str(self.project)}
            self.counts["hooks that spoke"] += bool(self.command("hook", "claude-code", stdin=json.dumps(event)))
            time.sleep(chance.random())

    def decide_and_carry(self, _):
        """Each round is a new session, whose episodes and decisions are then worked out and stored."""
        while self.is_running():
            log = ClaudeLog(self.home, self.project).prompt("Make totals faster.")
            log.edit("price.py", "price * qty", "cached(price, qty)").reply("Totals are now cached in memory.")
            log.prompt("No, undo that. Cached totals go stale.").edit("price.py", "cached(price, qty)", "price * qty")
            log.prompt(f"From now on, never use lib{log.id[:8]}.").reply("Understood.")
            self.answer("show", log.id, "--outline")
            for rule in self.answer("decisions", "--kind", "rule").get("decisions", [])[:1]:
                if self.answer("decisions", "--dismiss", rule["id"]):
                    self.dismissed.append(rule["id"])
            if copy := self.answer("resume", log.id, "--in", "codex"):
                self.copies.append(copy["id"])

    def import_chats(self, _):
        export = self.data.with_name("conversations.json")
        while self.is_running():
            names = [str(uuid.uuid4()) for _ in range(20)]
            export.write_text(listed(*(ChatGPTChat(name).prompt(f"Who is {name}?").reply("A loaf.") for name in names)))
            if self.answer("import", export):
                self.imported += names
            time.sleep(5)

    def damage_and_repair(self, _):
        """Spoil the stored text of a session that nothing else asks about, until a repair gets to its end."""
        spare = ClaudeLog(self.home, "/srv/spare").prompt("Zebu?").reply("Zebu.")
        spoil = "UPDATE chunk_text SET talk = x'00' WHERE key >> 16 = (SELECT key FROM session WHERE id = ?)"
        while self.is_running():
            time.sleep(20)
            if not self.answer("show", spare.id):
                continue
            with closing(apsw.Connection(str(self.data / "history.db"))) as db, suppress(apsw.BusyError):
                db.set_busy_timeout(10_000)
                db.execute(spoil, (spare.id,))
                self.counts["damaged"] += db.changes()
            while self.command("doctor", "--repair") is None and self.is_running():
                pass
        self.command("doctor", "--repair")

    def keep_running(self, *arguments):
        while self.is_running():
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(
                [BACKSTORY, *arguments], env=self.env, cwd=self.project, text=True, **pipes
            ) as process:
                self.victims[arguments] = process
                address = process.stdout.readline().split()[-1:] if arguments[0] == "ui" else []
                browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
                while self.is_running() and process.poll() is None:
                    time.sleep(0.5)
                    try:
                        self.counts["pages"] += sum(bool(browser.open(page, timeout=60).read()) for page in address)
                    except urllib.error.HTTPError as error:
                        self.note_failure(f"web: {error} {error.read().decode()}")
                    except OSError:
                        continue  # killed
                process.terminate()

    def kill_at_random(self, chance):
        calls = 0
        while self.is_running():
            time.sleep(chance.uniform(0.5, 5))
            if self.counts["calls"] >= calls + 10:  # or on a slow machine nothing would get past its start
                calls = self.counts["calls"]
                chance.choice(list(self.victims.values())).kill()
                self.counts["kills"] += 1

    def totals(self, data):
        env = self.env | {"BACKSTORY_HOME": str(data)}
        run([BACKSTORY, "index"], env)
        sessions = json.loads(run([BACKSTORY, "sessions", "--all", "--limit", "0", "--json"], env).output)["sessions"]
        sessions = [session for session in sessions if session["source"] != "chatgpt"]  # no log has those
        return sorted(tuple(round(s[key], 6) if type(s[key]) is float else s[key] for key in TOTALS) for s in sessions)

    def verdicts(self):
        time.sleep(3)
        left = [p for p in psutil.process_iter(["environ"]) if str(self.data) in (p.info["environ"] or {}).values()]
        stores = list(self.data.rglob("*.db"))
        unsound = [str(path.relative_to(self.data)) for path in stores if not is_sound(path)]
        saved = run([BACKSTORY, "cards", "list", "--limit", "0", "--json"], self.env, cwd=self.project).output
        dismissed = self.command("decisions", "--dismissed", "--limit", "0", "--json")
        sessions = self.command("sessions", "--all", "--limit", "0", "--json")
        return {
            "no process is left": not left,
            f"{len(stores)} stores pass their integrity check {unsound}": not unsound,
            "totals equal a clean build's": self.totals(self.data) == self.totals(self.data.with_name("clean")),
            f"all {len(self.cards)} acknowledged cards are there": all(word in saved for word in self.cards),
            f"all {len(self.dismissed)} dismissals hold": all(name in dismissed for name in self.dismissed),
            f"all {len(self.imported)} imported chats are there": all(name in sessions for name in self.imported),
            f"all {len(self.copies)} carried copies are there": all(name in sessions for name in self.copies),
            "doctor finds nothing wrong": self.command("doctor") is not None,
            f"no call failed {Counter(self.errors).most_common(8)}": not self.errors,
            f"the largest write-ahead log had {self.largest_wal / 1e6:.0f} MB": self.largest_wal < 100e6,
        }


def is_sound(path):
    with closing(apsw.Connection(str(path))) as db, suppress(apsw.CorruptError):
        return db.pragma("integrity_check") == "ok"
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--servers", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "shop")
        subprocess.run(["git", "init", "--quiet", project], check=True)
        (project / "price.py").write_text("def total(price, qty):\n    return price * qty\n")
        trial = Trial(options.home.resolve(), Path(folder, "data"), project, options.seconds)
        trial.command("index")  # during a first index, commands rightly refuse a session that it has not reached
        threading.excepthook = lambda crash: trial.errors.append(f"{crash.thread.name}: {crash.exc_value!r}")
        roles = [trial.grow_logs, trial.kill_at_random, *[trial.be_an_agent] * options.servers]
        roles += [trial.run_hooks, trial.run_hooks, trial.decide_and_carry, trial.import_chats, trial.damage_and_repair]
        threads = [threading.Thread(target=role, args=(random.Random(seed),)) for seed, role in enumerate(roles)]
        for arguments in (("daemon", "start", "--foreground"), ("ui", "--no-open", "--port", "0")):
            threads.append(threading.Thread(target=trial.keep_running, args=arguments))
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        print(dict(trial.counts))
        verdicts = trial.verdicts()
    for claim, holds in verdicts.items():
        print("ok    " if holds else "FAILED", claim)
    raise SystemExit(not all(verdicts.values()))


if __name__ == "__main__":
    main()
