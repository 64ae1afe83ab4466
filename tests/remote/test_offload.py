import os
import shutil
import threading
from contextlib import closing
from datetime import timedelta
from importlib.resources import files
from pathlib import Path

import apsw
import pytest
from support.cards import TOKEN
from support.machines import days_ago
from support.mcp_client import McpClient

from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.daemon.jobs import JOBS, Turn
from backstory.history.episodes.outline import outline_of
from backstory.history.sessions import find_session
from backstory.remote import offload as offloading


@pytest.fixture
def cold(laptop):
    log = laptop.log(start=days_ago(400)).prompt("Fix the retry_budget in checkout，修复数据库连接池泄漏")
    log.run("pytest -k gateway", "Traceback ornithopter " + os.urandom(200_000).hex(), ok=False)
    return log.edit("pay/gateway.py", "a", "b").reply(f"Raised the backoff ceiling. Key: {TOKEN}")


def offload(machine, *options):
    return machine("remote", "offload", *options)


def mark(machine, log, name):
    agent = machine.sessions()[log.id]["agent"]
    with closing(open_memory(Home())) as memory:
        memory.execute(f"INSERT INTO session_mark (agent, id, {name}) VALUES (?, ?, 1)", (agent, log.id))


def test_it_frees_disk_keeps_counts_and_comes_back_byte_for_byte(laptop, cold, folder):
    cold.now += timedelta(days=2)
    cold.prompt("and two days later").reply("counted on that day")
    facts, texts = laptop.history()
    asked = [("costs",), ("tools",), ("files",), ("stats", "--by", "day")]
    reports = [laptop(*report) for report in asked]
    done = offload(laptop)
    assert done["ids"] == [cold.id]
    assert done["freed"] > 150_000
    assert laptop.history()[0] == facts
    assert [laptop(*report) for report in asked] == reports
    status = laptop("remote", "status")
    assert (status["enabled"], status["backend"], status["local"], status["offloaded"]) == (True, "folder", 0, 1)
    assert laptop.said(cold.id)[0].startswith("Fix the retry_budget")
    assert laptop.history() == (facts, texts)
    assert laptop.found("ornithopter") == [cold.id]
    assert laptop.push()["bundles"] == 0
    assert offload(laptop)["ids"] == []  # it was just opened


def test_its_keywords_find_it_without_the_storage(laptop, cold, folder):
    offload(laptop)
    shutil.rmtree(folder)
    for query in ("retry_budget", "连接池", "backoff ceiling", "gateway.py", "shop"):
        assert laptop.found(query) == [cold.id], query
    assert laptop.found("ornithopter") == laptop.found(TOKEN) == []
    assert "offloaded" in laptop.text("search", "backoff")
    (hit,) = laptop("search", "backoff ceiling", "--in", "history")["hits"]
    assert ("backoff ceiling" in hit["snippet"], hit["message"], hit["offloaded"]) == (True, None, True)
    with closing(Home()) as home:
        outline = outline_of(home, find_session(home, cold.id))
    assert outline.files == ["pay/gateway.py"]


def test_why_and_fix_answer_as_before_without_the_storage(laptop, folder, monkeypatch):
    (shop := laptop.home / "shop").mkdir()
    (shop / "pay.py").write_text(text := "def charge(order):\n    return gateway.charge(order, retries=3)\n")
    monkeypatch.chdir(shop)
    output = "\n".join([*(f"test {number} ran" for number in range(9000)), "KeyError: 'retries'"])
    log = laptop.log(shop, start=days_ago(400)).prompt("Retry payments").run("pytest", output, ok=False)
    log.reply("Three, because the gateway drops some.").write("pay.py", text).run("pytest", "passed")

    def answers():
        (author,), (fix,) = laptop("why", "charge")["sessions"], laptop("fix", "KeyError: 'retries'")["fixes"]
        return [author[key] for key in ("id", "lines", "message", "asked")], fix

    before = answers()
    assert offload(laptop)["ids"] == [log.id]
    shutil.rmtree(folder)
    assert answers() == before
    assert "Offloaded: open it to read the reason." in laptop.text("why", "charge")


def test_what_is_eligible_and_in_which_order(laptop):
    def session(age, size=10):
        return laptop.log(start=days_ago(age)).prompt("task").reply(os.urandom(size).hex())

    small, large, _recent = session(900), session(400, 9000), session(100)
    hidden, favourite, gone = session(1), session(900), session(900)
    mark(laptop, hidden, "hidden")
    mark(laptop, favourite, "favourite")
    gone.path.unlink()
    assert set(offload(laptop, "--dry-run")["ids"]) == {small.id, large.id, hidden.id}
    assert laptop("remote", "status")["offloaded"] == 0
    done = offload(laptop)
    assert (done["ids"], done["kept_gone"]) == ([large.id, small.id, hidden.id], 1)
    assert offload(laptop, "--include-gone")["ids"] == [gone.id]


def test_a_log_that_grows_brings_its_session_back_whole(laptop, cold, desktop):
    offload(laptop)
    cold.prompt("one more thing").reply("done")
    assert not laptop.sessions()[cold.id]["offloaded"]
    assert len(laptop.said(cold.id)) == 4
    assert laptop.rows("SELECT 1 FROM offloaded_session UNION SELECT 1 FROM offloaded_message") == []
    shutil.copytree(laptop.home, desktop.home, dirs_exist_ok=True)
    assert laptop.history() == desktop.history()


def test_an_upgrade_reads_an_offloaded_sessions_log_only_once_that_is_restored(laptop, cold):
    offload(laptop)
    with closing(apsw.Connection(str(laptop.data / "history.db"))) as db:
        db.execute((files("backstory.history") / "schema/history/002-reread.sql").read_text("utf-8"))
    assert laptop.sessions()[cold.id]["offloaded"]
    laptop("remote", "restore", cold.id)
    assert laptop.rows("SELECT count(*) FROM log WHERE stamp = ''") == [(1,)]
    assert len(laptop.said(cold.id)) == 2
    assert laptop.rows("SELECT DISTINCT passed_over FROM log") == [("{}",)]


def test_a_rebuild_keeps_the_keywords_of_a_session_that_has_no_log(laptop, cold):
    before = laptop.history()
    cold.path.unlink()
    offload(laptop, "--include-gone")
    laptop("index", "--rebuild")
    assert laptop.sessions()[cold.id]["offloaded"]
    assert laptop.found("backoff") == [cold.id]
    laptop("remote", "restore", cold.id)
    assert laptop.history() == before


def test_nothing_is_purged_unless_the_copy_reads_back(laptop, cold, folder):
    laptop.push()
    before = laptop.history()
    (bundle,) = (folder / "bundles").glob("*/*")
    bundle.write_bytes(bundle.read_bytes()[:-1])
    assert "altered" in laptop.error("remote", "offload")
    assert laptop.history() == before
    assert laptop("remote", "status")["offload_queue"] == 1
    laptop.push("--repair")
    assert offload(laptop)["ids"] == [cold.id]


def test_a_session_that_changes_meanwhile_is_queued_again(laptop, cold, monkeypatch):
    choose_keywords = offloading.choose_keywords

    def append_first(home, key):
        cold.prompt("just now")
        offloading.sync(home=home)
        return choose_keywords(home, key)

    monkeypatch.setattr(offloading, "choose_keywords", append_first)
    done = offload(laptop)
    assert (done["ids"], done["changed"], laptop("remote", "status")["offload_queue"]) == ([], 1, 1)
    assert laptop.said(cold.id)[-1] == "just now"


def test_opening_while_unreachable_says_so_and_queues_it(laptop, cold, tmp_path):
    drive = tmp_path / "drive"
    drive.mkdir()
    laptop.environment["BACKSTORY_REMOTE_URL"] = str(drive / "storage")
    offload(laptop)
    drive.rename(tmp_path / "unmounted")
    assert "offloaded, and could not be brought back" in laptop.error("show", cold.id)
    assert laptop("remote", "status")["restore_queue"] == 1
    (tmp_path / "unmounted").rename(drive)
    laptop.pull()
    status = laptop("remote", "status")
    assert (status["restore_queue"], status["offloaded"]) == (0, 0)


def test_five_failures_end_a_job(laptop, cold, folder):
    offload(laptop)
    (bundle,) = (folder / "bundles").glob("*/*")
    bundle.unlink()
    assert "index --rebuild" in laptop.error("show", cold.id)
    for _ in range(4):
        assert "is missing" in laptop.error("remote", "pull")
    laptop.pull()
    status = laptop("remote", "status")
    assert (status["restore_queue"], [failed["id"] for failed in status["failed"]]) == (0, [cold.id])
    assert "is missing" in laptop.error("remote", "push")
    laptop("index", "--rebuild")
    assert laptop.push()["repaired"] == 1


def test_a_pulled_session_comes_back_in_its_newest_version(laptop, cold, desktop):
    laptop.push(), desktop.pull()
    assert offload(desktop)["ids"] == [cold.id]
    cold.prompt("later").reply("words")
    laptop.push()
    assert desktop.said(cold.id)[-2:] == ["later", "words"]


def test_episodes_outlast_the_text_on_every_machine(laptop, cold, desktop):
    laptop.push(), desktop.pull()
    assert offload(desktop)["ids"] == [cold.id]
    outline = desktop("show", cold.id, "--outline")
    assert outline["session"]["offloaded"] and outline["episodes"][0]["files"] == ["pay/gateway.py"]
    assert outline["episodes"] == laptop("show", cold.id, "--outline")["episodes"]


def test_other_storage_is_refused_while_sessions_are_offloaded(laptop, cold, tmp_path):
    offload(laptop)
    laptop.environment["BACKSTORY_REMOTE_URL"] = str(tmp_path / "other")
    assert "restore --all" in laptop.error("remote", "push")
    (tmp_path / "other").rmdir()
    (tmp_path / "storage").rename(tmp_path / "other")
    assert len(laptop.said(cold.id)) == 2


def test_agents_and_exports_get_it_back_too(laptop, cold, tmp_path):
    offload(laptop)
    with McpClient() as agent:
        agent.wait_until_indexed()
        assert "offloaded" in agent.call("list_sessions", machine="here")
        assert "backoff ceiling" in agent.call("get_session", id=cold.id)
    offload(laptop, "--cold-days", 0)
    assert "backoff ceiling" in Path(laptop("export", cold.id)["path"]).read_text("utf-8")


def test_the_daemon_offloads_only_when_told_to(laptop, cold):
    (job,) = (job for job in JOBS if job.name == "offload")
    laptop.enter()
    assert job.run(Turn(Home(), threading.Event())) == ""
    laptop.environment["BACKSTORY_REMOTE_OFFLOAD"] = "true"
    laptop.enter()
    assert str(job.run(Turn(Home(), threading.Event()))) == "offloaded 1 session"


def test_decisions_survive_offload_and_a_dismissal_is_synced(laptop, desktop):
    log = laptop.log(start=days_ago(400)).prompt("Never use floats for money. Always use pnpm.").reply("Understood.")
    offload(laptop)
    assert laptop.sessions()[log.id]["offloaded"]
    kept, dismissed = laptop("decisions", "--project", "shop")["decisions"]
    laptop("decisions", "--project", "shop", "--dismiss", dismissed["id"])
    laptop.push()
    desktop.pull()
    assert desktop("decisions", "--project", "shop")["decisions"] == [kept]
