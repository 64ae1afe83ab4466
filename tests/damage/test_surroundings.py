"""Wrong clocks, unreadable folders, read-only homes and full disks."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.cards import add
from support.damage import contents, data_folder, furnish, noise, put_back, store_file, write_session
from support.mcp_client import McpClient
from support.web_app import App

from backstory import Backstory

DAY = 86_400
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions and limits")


def dailies(cli):
    return [Path(each["path"]) for each in cli.json("backup", "--list")["backups"] if "daily" in each["path"]]


def pass_days(days):
    for path in (data_folder() / "backups").glob("*.db"):
        os.utime(path, (time.time(), path.stat().st_mtime - days * DAY))


@pytest.mark.parametrize("error", [300, -300])
def test_a_wrong_clock_stops_no_backup_and_rotates_in_the_true_order(cli, write_settings, error):
    write_settings("[backup]\nkeep = 3")
    add(cli, "first")
    made = []
    for day in range(6):
        add(cli, f"day {day}")
        made.insert(0, dailies(cli)[0])
        if day == 2:  # this one was made under the wrong clock
            os.utime(made[0], (time.time(), time.time() + error * DAY))
        assert len(set(made)) == day + 1
        assert dailies(cli) == made[:3]
        pass_days(1.1)


def test_a_change_made_under_a_slow_clock_is_backed_up(cli):
    add(cli, "first")
    add(cli, "second")
    os.utime(store_file("memory"), (0, time.time() - 300 * DAY))
    pass_days(1.1)
    cli.text("cards", "list")
    assert len(dailies(cli)) == 2


def test_a_store_that_was_started_anew_rotates_no_backup_away(cli, write_settings):
    write_settings("[backup]\nkeep = 1")
    add(cli, "first")
    cli.text("cards", "list")
    pass_days(1.1)
    cli.text("cards", "list")
    [good] = dailies(cli)
    store_file("memory").unlink()
    for day in range(3):
        pass_days(1.1)
        add(cli, f"day {day}")
    assert good in dailies(cli)
    assert cli.json("restore", "--yes")["source"] == str(good)
    assert cli.json("doctor")["ok"]


CONFINED = """
import ctypes, os, resource, sys
if os.getuid() == 0:  # give up every capability, so that permissions bind
    assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
if limit := int(os.environ["FILE_BYTES"]):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
"""
COMMAND = "from backstory.__main__ import main; main()"


def run_confined(*args, file_bytes=0, program=COMMAND, input=""):
    """Run a command that permissions bind even if we are root, and whose files cannot outgrow a size."""
    command, environment = (
        [sys.executable, "-c", CONFINED + program, *args],
        {**os.environ, "FILE_BYTES": str(file_bytes)},
    )
    done = subprocess.run(command, input=input, env=environment, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr, done.stderr
    return done


@posix_only
@pytest.mark.parametrize("folder", [".claude", ".claude/projects/-srv-shop"])
def test_an_unreadable_folder_is_reported_and_its_logs_are_not_taken_for_deleted(home, cli, folder):
    write_session(home, "one")
    cli.text("index")
    (home / folder).chmod(0)
    try:
        status, doctor = run_confined("status", "--json"), run_confined("doctor")
    finally:
        (home / folder).chmod(0o700)
    assert f"Could not read {home / folder}" in status.stderr
    assert f"Could not read {home / folder}" in doctor.stdout
    assert [(each["sessions"], each["archived"]) for each in json.loads(status.stdout)["sources"]] == [(1, 0)]


@posix_only
def test_a_full_disk_gives_a_message_and_loses_nothing(home):
    before = furnish(home)
    log = write_session(home, "large", 30_000)
    for command in (["index"], ["backup", "--history"], ["cards", "add", "--title", "T", "--body", noise(1, 700)]):
        done = run_confined(*command, file_bytes=40_000)
        assert done.returncode == 1 and "Free some disk space" in done.stderr, done.stderr
    assert "session-03" in run_confined("sessions", "--json", file_bytes=40_000).stdout
    log.path.unlink()
    store_file("history").write_bytes(bytes(100) + store_file("history").read_bytes()[100:])
    assert "Free some disk space" in run_confined("doctor", "--repair", file_bytes=40_000).stderr
    with Backstory() as backstory:
        assert backstory.doctor(repair=True, wiring=False).ok
        assert contents(backstory) == before


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & 0o555)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


COMMANDS = """
import json
from click.testing import CliRunner
from backstory.cli.main import backstory
for command in json.loads(sys.argv[1]):
    done = CliRunner().invoke(backstory, command, catch_exceptions=False)
    print(json.dumps([done.exit_code, done.output]))
"""


@posix_only
def test_a_read_only_home_can_be_read(home, monkeypatch):
    card = next(iter(furnish(home)["cards"]))
    write_session(home, "not-indexed-yet")
    (home / "shop/.git").mkdir(parents=True)
    (home / "shop/cart.py").write_text("def total():\n    return 1\n")
    monkeypatch.chdir(home / "shop")
    expected = {
        "search walrus": "session-",
        "sessions": "session-",
        "show session-00": "walrus",
        "show session-00 --outline": "walrus",
        "handoff session-00": "walrus",
        "context --project /srv/shop": "walrus",
        "context --project /srv/shop --task walrus": "",
        "why cart.py": "cart.py",
        "fix TypeError": "",
        "costs": "$",
        "stats": "",
        "status": "read-only",
        "doctor": "history.db: Intact",
        "audit": "",
        "cards list": "Lesson",
        f"cards get {card}": "Lesson",
        "code search total": "cart.py",
        "backup --history --to elsewhere": "history-",
    }
    commands = json.dumps([command.split() for command in expected])
    with read_only(data_folder()):
        answers = map(json.loads, run_confined(commands, program=COMMANDS).stdout.splitlines())
        refusal = run_confined("cards", "add", "--title", "New", "--body", "It cannot be saved.")
        start = {"hook_event_name": "SessionStart", "session_id": "new", "cwd": "/srv/shop", "source": "startup"}
        briefing = run_confined("hook", input=json.dumps(start))
    wrong = {
        command: output
        for (command, part), (code, output) in zip(expected.items(), answers, strict=True)
        if code or part not in output
    }
    assert wrong == {}
    assert refusal.returncode == 1 and "read-only" in refusal.stderr
    assert "walrus" in briefing.stdout, briefing.stderr


@posix_only
def test_the_servers_read_a_read_only_home(home, monkeypatch):
    furnish(home)
    write_session(home, "not-indexed-yet")
    (home / "sitecustomize.py").write_text(CONFINED)
    monkeypatch.setenv("PYTHONPATH", str(home))
    monkeypatch.setenv("FILE_BYTES", "0")
    with read_only(data_folder()), McpClient() as client:
        found = client.call("search", query="walrus")
        assert "session-" in found and "not-indexed-yet" not in found
        app = App()
        try:
            pages = [app.request(path) for path in ("/", "/search?q=walrus", "/sessions", "/cards", "/health")]
        finally:
            app.stop()
    assert [page.status for page in pages] == [200] * 5
    assert "walrus" in pages[2].text


@posix_only
def test_a_read_only_home_is_read_with_its_write_ahead_log(home, tmp_path):
    with Backstory() as server:
        server.index()
        write_session(home, "latest")
        server.index()
        shutil.copytree(data_folder(), tmp_path / "copied", ignore=shutil.ignore_patterns("*-shm"))
    put_back(tmp_path / "copied")
    with read_only(data_folder()):
        assert "walrus" in run_confined("sessions").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such modes")
@pytest.mark.parametrize(
    ("key", "mode", "is_named"), [("passphrase", 0o644, True), ("passphrase", 0o600, False), ("machine", 0o644, False)]
)
def test_doctor_names_a_secret_that_others_can_read(backstory, cli, write_settings, key, mode, is_named):
    write_settings(f'[remote]\n{key} = "correct horse"')
    backstory.home.settings.path.chmod(mode)
    assert ("chmod 600" in cli.text("doctor")) == is_named


@pytest.mark.parametrize("section", ["daemon", "cards"])
def test_a_section_that_nothing_reads_is_refused(cli, write_settings, section):
    write_settings(f"[{section}]\nenabled = true")
    assert "not a known section" in cli.error("sessions")
