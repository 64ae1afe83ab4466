"""Background work and child processes belong to the home that started them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.models import fixing, starts_the_daemon

from backstory import Backstory
from backstory.core.audit import audited


@pytest.fixture
def other(tmp_path):
    """A home that the environment does not name."""
    with Backstory(tmp_path / "other") as opened:
        yield opened
        opened.daemon.stop()


def threads_called(name):
    return [thread for thread in threading.enumerate() if thread.name == name]


@starts_the_daemon
def test_the_daemon_and_its_web_app_use_the_home_that_started_them(backstory, other):
    assert other.daemon.start(ui=True).ui
    assert not backstory.daemon.status().running
    assert not (backstory.home.data / "history.db").exists()


def test_a_model_run_uses_the_home_that_started_it(backstory, other, home):
    fixing(home)
    assert [result.outcome for result in other.distil().results] == ["saved"]
    assert (other.home.cache / "own-run.lock").exists()
    assert list(backstory.home.cache.iterdir()) == []


def test_agents_are_wired_to_the_home_that_set_them_up(other, home):
    (home / ".codex").mkdir()
    other.setup(["codex"])
    assert other.home.data.name in (home / ".codex/config.toml").read_text().partition("BACKSTORY_HOME")[2]


def test_the_jobs_can_be_run_from_any_thread(other, home):
    fixing(home)
    with ThreadPoolExecutor() as pool:
        index, *_ = pool.submit(other.daemon.once).result().jobs
    assert index.result == "read 1 log"


def test_upkeep_has_one_thread_which_closing_ends(other):
    before = threads_called("upkeep")
    other.keep_current()
    other.keep_current()
    assert len(threads_called("upkeep")) == len(before) + 1
    other.close()
    assert threads_called("upkeep") == before


def test_each_home_has_its_own_audit_which_closing_writes(backstory, other):
    before = threads_called("audit")
    for opened, query in ((backstory, "first"), (other, "second")):
        with audited(opened.home, "search", {"query": query}):
            pass
        opened.close()
    assert threads_called("audit") == before
    assert [call.query for call in backstory.audit().calls] == ["first"]
    assert [call.query for call in other.audit().calls] == ["second"]
