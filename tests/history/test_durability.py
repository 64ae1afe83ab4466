"""Kill -9, a full disk and many processes lose and double nothing."""

import json
import os
import re
import subprocess
import sys
import time
import tracemalloc

import apsw
import psutil
import pytest
from support.logs import ClaudeLog, CodexLog

from backstory.core.home import Home
from backstory.core.locks import exclusive
from backstory.history.store import history_path, lock_path

SESSIONS, TURNS = 24, 6
# A commit for every few logs, and worker processes, as on a history a thousand times this size.
AT_SCALE = """
from backstory.history.ingest import run
run._COMMIT_BYTES, run._BACKLOG_BYTES = 100_000, {workers_from}
from backstory.cli.main import main
main()
"""


@pytest.fixture
def logs(home):
    for number in range(SESSIONS):
        log = (ClaudeLog, CodexLog)[number % 2](home)
        for turn in range(TURNS):
            log.prompt(f"task {turn}").run("make", os.urandom(4000).hex(" ", 4)).reply("done", output=1000)


def start(*args, workers=False, **popen):
    script = AT_SCALE.format(workers_from=0 if workers else 1 << 40)
    return subprocess.Popen([sys.executable, "-c", script, *args], stdout=-1, stderr=-1, text=True, **popen)


def stored():
    try:
        return (
            apsw.Connection(str(history_path(Home())), apsw.SQLITE_OPEN_READWRITE)
            .execute("SELECT count(*) FROM session")
            .get
        )
    except apsw.Error:
        return 0


def assert_whole(cli):
    sessions = cli.json("sessions", "--all", "--limit", 0)["sessions"]
    assert [(s["user_messages"], s["tool_calls"], s["output_tokens"] // 1000) for s in sessions] == [
        (TURNS,) * 3
    ] * SESSIONS
    assert len(cli.json("search", "make", "--limit", 0)["hits"]) == SESSIONS
    assert apsw.Connection(str(history_path(Home()))).pragma("integrity_check") == "ok"


def test_killed_again_and_again_it_carries_on_and_leaves_no_worker(cli, logs):
    for _ in range(3):
        before, process = stored(), start("index", workers=True)
        while process.poll() is None and stored() == before:
            time.sleep(0.002)
        workers = psutil.Process(process.pid).children() if process.poll() is None else []
        process.kill()
        process.communicate(timeout=30)  # returns only when the workers, which share its pipes, have gone too
        assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, timeout=0.5)[1])
        assert stored() > before or before == SESSIONS
    assert_whole(cli)


def test_progress_shows_counts_that_move(cli, logs, monkeypatch):
    monkeypatch.setattr("backstory.cli.output._SECONDS_BETWEEN_LINES", 0)
    counts = re.findall(r"(?m)^(.+): ([\d,]+) of", cli.run("index").stderr)
    assert len({done for task, done in counts if task == counts[0][0]}) > 2


def test_memory_does_not_grow_with_the_archive(cli, home, monkeypatch):
    monkeypatch.setattr("backstory.history.ingest.run._COMMIT_BYTES", 100_000)

    def peak_while_indexing(count):
        for _ in range(count):
            ClaudeLog(home).prompt("task").run("make", os.urandom(50_000).hex(" ", 4))
        tracemalloc.start()
        try:
            assert cli.json("index")["logs_read"] == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak_while_indexing(1)  # imports and caches
    assert peak_while_indexing(8) * 1.5 > peak_while_indexing(80)


def test_ten_processes_at_once(cli, logs):
    processes = [start(*(["index"] if number % 2 else ["search", "task"]), "--json") for number in range(10)]
    answers = [process.communicate(timeout=120) for process in processes]
    assert [process.returncode for process in processes] == [0] * 10, answers
    assert sum(json.loads(out).get("logs_read", 0) for out, _ in answers) <= SESSIONS
    assert_whole(cli)


@pytest.mark.skipif(os.name == "nt", reason="needs a file size limit")
def test_a_full_disk_is_named_and_what_is_stored_can_still_be_read(cli, logs):
    import resource

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    process = start("index", preexec_fn=little_room)
    assert "Free some disk space" in process.communicate()[1]
    assert process.returncode == 1
    out, err = start("sessions", "--json", preexec_fn=little_room).communicate()
    assert 0 < json.loads(out)["total"] < SESSIONS
    assert "could not be indexed" in err
    assert_whole(cli)


def test_an_index_that_another_process_is_building_never_passes_for_no_results(cli, logs, monkeypatch):
    monkeypatch.setattr("backstory.history.freshness.LOCK_SECONDS", 0)
    with exclusive(lock_path(Home())):
        result = cli.run("search", "task")
        assert cli.json("status")["index"]["state"] == "building"
    assert "not built yet" in result.stderr
    assert cli.json("status")["index"]["state"] == "ready"
