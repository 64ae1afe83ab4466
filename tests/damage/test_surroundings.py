"""Wrong clocks, unreadable folders, read-only homes and full disks."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.cards import add
from support.damage import contents, data_folder, furnish, noise, store_file, write_session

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


def run_confined(*args, file_bytes=None):
    """Run a command that permissions bind even if we are root, and whose files cannot outgrow a size."""
    program = f"""
import ctypes, os, resource, signal, sys
if os.getuid() == 0:  # give up every capability
    assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
if {file_bytes}:
    resource.setrlimit(resource.RLIMIT_FSIZE, ({file_bytes}, {file_bytes}))
from backstory.cli.main import main
main()
"""
    done = subprocess.run([sys.executable, "-c", program, *args], capture_output=True, text=True, check=False)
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
