"""What macOS and Windows do differently, as far as it can be shown on any machine."""

import os
from datetime import datetime

import psutil
import pytest
from support.logs import ClaudeLog

from backstory.core import times
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.memory import memory_path, open_memory
from backstory.core.programs import command_line


def program(path):
    path.parent.mkdir(exist_ok=True)
    path.touch(mode=0o755)
    return str(path)


def test_a_batch_file_is_given_nothing_that_cmd_would_run(tmp_path, monkeypatch):
    path = program(tmp_path / "bin/agent.cmd")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert command_line("agent.cmd", ["--schema", '{"a":[1]}']) == [path, "--schema", '{"a":[1]}']
    for session in ("a&echo", "%PATH%", "a\necho"):
        with pytest.raises(BackstoryError, match="batch file"):
            command_line("agent.cmd", ["--resume", session])


def test_a_program_in_the_current_folder_is_not_run(home, monkeypatch):
    program(home / "agent.exe")
    monkeypatch.setenv("PATH", os.curdir)
    assert command_line("agent.exe", []) is None


def test_a_damaged_store_is_not_left_open():
    memory_path(Home()).write_bytes(b"not a database" * 100)
    with pytest.raises(BackstoryError) as failure:
        open_memory(Home())
    assert failure.value.code == "damaged_store"
    assert str(memory_path(Home())) not in [file.path for file in psutil.Process().open_files()]


def test_times_that_windows_has_no_zone_for(cli, home, monkeypatch):
    class AsOnWindows(datetime):
        def timestamp(self):
            assert self.tzinfo or 86_400 <= super().timestamp() < 3.3e10
            return super().timestamp()

        def astimezone(self, *zone):
            assert 0 <= self.timestamp() < 3.3e10
            return super().astimezone(*zone)

    monkeypatch.setattr(times, "datetime", AsOnWindows)
    ClaudeLog(home).prompt("hello there")
    for since in ("1970-01-01", "1900-01", "99999d"):
        assert "hello there" in cli.text("sessions", "--since", since, "--until", "9000-01-01")
    assert times.local(-times.DAY).year == 1969


def test_a_project_may_be_typed_in_any_case_that_the_disk_takes(cli, home):
    (home / "Shop").mkdir()
    if not (home / "shop").exists():
        pytest.skip("letter case counts on this disk")
    ClaudeLog(home, home / "Shop").prompt("hello there")
    assert len(cli.json("sessions", "--project", home / "shop")["sessions"]) == 1
