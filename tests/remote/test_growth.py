"""The archive only grows, whatever happens to logs and in whatever order machines hear of it."""

import json
import random
from contextlib import suppress

import pytest
from support.logs import ClaudeLog
from support.machines import days_ago

from backstory.agents.base import reading
from backstory.history.ingest import ledger, prepare

SESSION = "aaaaaaaa-1111-4111-8111-aaaaaaaaaaaa"
OUTPUT = 100


class Killed(BaseException):
    pass


class Trial:
    """One session, with a log in each of two folders on each of two machines."""

    def __init__(self, seed, machines, monkeypatch):
        self.random, self.machines, self.monkeypatch = random.Random(seed), machines, monkeypatch
        self.logs = {each: [each.log(cwd, session=SESSION) for cwd in ("/srv/a", "/srv/b")] for each in machines}
        self.now, self.turns = days_ago(3), 0
        self.indexed = {each: set() for each in machines}  # the texts that each must have from now on
        self.published = set()

    def step(self):
        machine = self.random.choice(self.machines)
        log = self.random.choice(self.logs[machine])
        actions = [self.append] * 4 + [self.index] * 3 + [self.push, self.pull] * 2
        actions += [
            self.cut,
            self.cut_start,
            self.restart,
            self.repeat,
            self.copy,
            self.delete,
            self.kill,
            self.rebuild,
        ]
        self.random.choice([*actions, self.offload])(machine, log)

    def lines(self, log):
        return log.path.read_bytes().splitlines(keepends=True) if log.path.exists() else []

    def append(self, machine, log):
        self.turns += 1
        log.now = self.now
        log.prompt(f"prompt {self.turns}").reply(f"reply {self.turns}.", output=OUTPUT)
        self.now = log.now

    def cut(self, machine, log):
        lines = self.lines(log)
        log.path.write_bytes(b"".join(lines[: self.random.randint(0, len(lines))]))

    def cut_start(self, machine, log):
        lines = self.lines(log)
        log.path.write_bytes(b"".join(lines[self.random.randint(0, len(lines)) :]))

    def restart(self, machine, log):
        log.path.write_bytes(b"")
        self.append(machine, log)

    def repeat(self, machine, log):
        log.raw(b"".join(self.lines(log)[-3:]))

    def copy(self, machine, log):
        source = self.random.choice([each for logs in self.logs.values() for each in logs])
        log.path.write_bytes(b"".join(self.lines(source)))

    def delete(self, machine, log):
        log.path.unlink(missing_ok=True)

    def index(self, machine, log=None, *options):
        machine("index", *options)
        contents = [json.loads(line)["message"]["content"] for log in self.logs[machine] for line in self.lines(log)]
        self.indexed[machine] |= {text if isinstance(text, str) else text[0]["text"] for text in contents}

    def rebuild(self, machine, log):
        self.index(machine, log, "--rebuild")

    def kill(self, machine, log):
        record = ledger.Ledger.record

        def record_and_die(*arguments):
            record(*arguments)
            raise Killed

        with self.monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(ledger.Ledger, "record", record_and_die)
            machine("index")

    def push(self, machine, log=None):
        self.index(machine)
        machine.push()
        self.published |= self.indexed[machine]

    def pull(self, machine, log=None):
        self.index(machine)
        machine.pull()
        self.indexed[machine] |= self.published

    def offload(self, machine, log):
        self.push(machine)
        machine("remote", "offload", "--cold-days", 0, "--include-gone")
        self.random.choice([self.append, self.cut, self.restart])(machine, log)
        self.index(machine)
        machine("remote", "restore", "--all")
        self.index(machine)

    def check(self, machine):
        self.index(machine)
        said = machine.said(SESSION)
        assert sorted(said) == sorted(self.indexed[machine])
        replies = sum(text.startswith("reply") for text in said)
        assert machine("costs")["total"]["output_tokens"] == replies * OUTPUT


@pytest.mark.parametrize("seed", range(6))
def test_no_order_of_accidents_loses_or_doubles_a_turn(seed, laptop, desktop, monkeypatch):
    monkeypatch.setattr(prepare, "CHUNK_CHARS", 300)
    monkeypatch.setattr(reading, "PASS_BYTES", 1500)
    trial = Trial(seed, [laptop, desktop], monkeypatch)
    for machine in trial.machines:
        trial.append(machine, trial.logs[machine][0])
        trial.push(machine)
    for _ in range(30):
        trial.step()
    for machine in trial.machines:
        trial.check(machine)
    for step in (trial.push, trial.pull, trial.push, trial.pull):
        for machine in trial.machines:
            step(machine)
    for machine in trial.machines:
        trial.check(machine)
    assert laptop.said(SESSION) == desktop.said(SESSION)
    assert (laptop.push()["sessions"], desktop.push()["sessions"]) == (0, 0)


def test_an_offloaded_session_whose_log_starts_again_has_both_parts(laptop):
    log = laptop.log(start=days_ago(400)).prompt("walrus").reply("one", output=1)
    laptop("remote", "offload")
    log.path.write_bytes(b"")
    log.prompt("narwhal").reply("two", output=2)
    assert laptop.found("walrus") == laptop.found("narwhal") == [log.id]
    assert laptop("costs")["total"]["output_tokens"] == 3
    assert laptop.said(log.id) == ["walrus", "one", "narwhal", "two"]


def test_work_after_a_forget_reaches_the_other_machine_and_the_forgotten_does_not(laptop, desktop):
    log = laptop.log().prompt("private remark").reply("noted")
    laptop.push()
    desktop.pull()
    ClaudeLog(desktop.home, session=log.id, start=log.now).raw(log.path.read_bytes()).prompt("private, at the desk")
    desktop.push()
    laptop("forget", log.id, "--yes")
    log.now = days_ago(-1)
    log.prompt("new work").reply("done")
    for _ in range(2):
        for machine in (laptop, desktop):
            machine.push()
            machine.pull()
    assert laptop.said(log.id) == desktop.said(log.id) == ["new work", "done"]


def test_an_excluded_session_can_be_forgotten_and_then_no_machine_pulls_it(laptop, desktop):
    log = laptop.log("/srv/client").prompt("zebrafish merger").reply("noted")
    laptop.push()
    laptop.environment["BACKSTORY_HISTORY_EXCLUDE"] = "/srv/client"
    assert laptop("forget", log.id[:8], "--yes")["ids"] == [log.id]
    laptop.push()
    desktop.pull()
    del laptop.environment["BACKSTORY_HISTORY_EXCLUDE"]
    assert laptop.sessions() == desktop.sessions() == {}
    assert not any(b"zebrafish" in path.read_bytes() for path in laptop.data.rglob("*.db*"))
