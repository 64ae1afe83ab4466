import os
import plistlib
import sys
import time
from urllib.error import HTTPError
from urllib.request import urlopen

import psutil
import pytest
from support.cards import add, listed
from support.logs import CodexLog
from support.models import eventually, fixing, is_running, starts_the_daemon

from backstory.agents.base.agent import Machine
from backstory.agents.registry import all_agents
from backstory.core.database import value
from backstory.daemon import loop
from backstory.daemon.jobs import JOBS, Job
from backstory.daemon.service import install_service
from backstory.history.store import reader


def is_indexed(backstory, word):
    """Without a search, which would catch up by itself."""
    return value(reader(backstory.home), "SELECT 1 FROM talk WHERE talk MATCH ?", word)


def written(backstory):
    files = [path for path in backstory.home.data.rglob("*") if path.is_file() and not path.name.endswith("-shm")]
    return {path: path.stat().st_mtime_ns for path in files}


@starts_the_daemon
def test_one_daemon_follows_the_logs_and_keeps_its_last_good_settings(backstory, cli, home, agents, write_settings):
    write_settings('[history]\nexclude = ["/srv/secret"]')
    log = fixing(home)
    pid = cli.json("daemon", "start")["pid"]
    assert cli.json("daemon", "start")["pid"] == pid
    assert "already running" in cli.error("daemon", "--once")
    assert eventually(lambda: is_indexed(backstory, "cents"))
    log.prompt("aardvark")
    CodexLog(home).prompt("bandicoot")  # an agent that had no folder until now
    assert eventually(lambda: is_indexed(backstory, "aardvark") and is_indexed(backstory, "bandicoot"))

    time.sleep(1)
    before = written(backstory)
    log.path.with_name("not-a-log.txt").touch()
    time.sleep(1.5)
    assert written(backstory) == before

    write_settings("[history\n")
    fixing(home, cwd="/srv/secret").prompt("cassowary")
    log.prompt("dingo")
    assert eventually(
        lambda: is_indexed(backstory, "dingo") and "last good" in str(cli.json("daemon", "status")["notes"])
    )
    assert not is_indexed(backstory, "cassowary")
    write_settings("")
    log.prompt("emu")
    assert eventually(lambda: is_indexed(backstory, "cassowary") and not cli.json("daemon", "status")["notes"])

    assert cli.json("daemon", "stop") == {"stopped": True}
    assert not is_running(pid) and "Not running" in cli.text("daemon")
    assert agents.calls == []  # nobody agreed to model work


@starts_the_daemon
def test_stopping_ends_a_model_run(cli, home, agents, write_settings):
    write_settings("[learn]\nenabled = true")
    fixing(home)
    agents.answers(hang=True)
    cli.text("daemon", "start")
    assert eventually(lambda: agents.calls)
    time.sleep(0.3)
    cli.text("daemon", "stop")
    assert eventually(lambda: not agents.running(), 3)


def test_model_work_keeps_to_the_daily_budget(cli, home, agents, write_settings):
    write_settings("[learn]\nenabled = true\ndaily_runs = 2")
    for number in range(3):
        fixing(home, cwd=f"/srv/shop{number}")
    assert "2 cards from 2 sessions" in cli.text("daemon", "--once")
    cli.text("daemon", "--once")
    assert len(agents.calls) == len(listed(cli)) == 2
    status = cli.run("daemon", "status")
    assert "2 model runs, 2,200 tokens, $0.01" in status.stdout and "budget is spent" in status.stderr


def test_a_failed_session_is_not_tried_again_at_once(cli, home, agents, write_settings):
    write_settings("[learn]\nenabled = true")
    fixing(home)
    agents.answers(error="Please log in")
    assert cli.run("daemon", "--once").exit_code == 1
    cli.text("daemon", "--once")
    assert len(agents.calls) == 1
    assert "Please log in" in cli.text("daemon", "status")


def test_a_failing_job_stops_no_other(cli, monkeypatch):
    add(cli, "Something to back up")
    monkeypatch.setattr(loop, "JOBS", (Job("broken", 1, lambda turn: 1 / 0), *JOBS))
    lines = cli.run("daemon", "--once").stdout
    assert "Failed: ZeroDivisionError" in lines and "made the daily backup" in lines


def test_bad_settings_are_refused_at_the_start(cli, write_settings):
    write_settings("[history]\nexclude = 3")
    assert "exclude" in cli.error("daemon", "start")


@starts_the_daemon
def test_the_web_app_ends_with_a_killed_daemon(cli):
    started = cli.json("daemon", "start", "--ui")
    with pytest.raises(HTTPError):  # it is up, and wants its token
        urlopen(started["ui"].partition("?")[0].partition("#")[0])
    daemon = psutil.Process(started["pid"])
    children = daemon.children(recursive=True)
    daemon.kill()
    assert children and eventually(lambda: not any(is_running(child.pid) for child in children))


@pytest.mark.skipif(sys.platform == "win32", reason="neither systemd nor launchd")
def test_a_service_gets_folders_but_no_keys(backstory, home, agents, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", '/srv/100% "odd"')
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.delenv("HF_HOME", raising=False)
    job = plistlib.loads(install_service(backstory.home, dry_run=True, ui=True, platform="darwin").text.encode())
    assert job["ProgramArguments"][-3:] == ["start", "--foreground", "--ui"]
    assert set(job["EnvironmentVariables"]) == {"PATH", "LANG", "CODEX_HOME", "BACKSTORY_HOME"}

    (agents.folder / "systemctl").write_text(f'#!/bin/sh\necho "$2" >> "{home}/asked"\n')
    (agents.folder / "systemctl").chmod(0o755)
    unit = home / ".config/systemd/user/backstory.service"
    install_service(backstory.home, platform="linux")
    assert 'Environment="CODEX_HOME=/srv/100%% \\"odd\\""' in unit.read_text()
    install_service(backstory.home, remove=True, platform="linux")
    assert not unit.exists()
    assert (home / "asked").read_text().split() == ["daemon-reload", "enable", "restart", "disable"]


@pytest.mark.skipif(sys.platform == "win32", reason="neither systemd nor launchd")
def test_settings_that_a_service_or_an_agent_would_lack_are_named(cli, monkeypatch):
    assert cli.run("daemon", "install", "--dry-run").stderr == ""
    monkeypatch.setenv("BACKSTORY_REMOTE_PASSPHRASE", "correct horse")
    monkeypatch.setenv("BACKSTORY_HISTORY_EXCLUDE", "clients")
    planned = cli.run("daemon", "install", "--dry-run")
    assert "without BACKSTORY_HISTORY_EXCLUDE, BACKSTORY_REMOTE_PASSPHRASE." in planned.stderr
    assert "horse" not in planned.output
    assert "without BACKSTORY_HISTORY_EXCLUDE." in cli.run("setup", "--yes").stderr


@pytest.mark.skipif(sys.platform == "win32", reason="neither systemd nor launchd")
def test_a_service_finds_every_agent_where_the_shell_does(backstory, home, monkeypatch):
    class Asked(dict):
        def get(self, name, default=None):
            self[name] = str(home / name)
            return default

    asked = Asked()
    for agent in all_agents().values():
        agent.roots(Machine(home, asked))
    variables = {name: path for name, path in asked.items() if name not in ("APPDATA", "LOCALAPPDATA")}
    for name, path in variables.items():
        monkeypatch.setenv(name, path)
    job = plistlib.loads(install_service(backstory.home, dry_run=True, platform="darwin").text.encode())
    assert "GOOSE_PATH_ROOT" in variables and variables.items() <= job["EnvironmentVariables"].items()


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for launchctl is a shell script")
def test_launchd_is_asked_again_while_it_unloads_the_old_job(backstory, home, monkeypatch):
    launchctl, calls = home / "launchctl", home / "calls"
    launchctl.write_text(f'#!/bin/sh\necho $1 >> "{calls}"\n[ -e "{calls}.$1" ] && exit 0\n: > "{calls}.$1"\nexit 5\n')
    launchctl.chmod(0o700)
    monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
    assert install_service(backstory.home, platform="darwin").done
    assert calls.read_text().split() == ["bootout", "bootstrap", "bootstrap"]
