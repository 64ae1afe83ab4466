"""What `doctor` says of damaged and lost stores, and what `--repair` saves and names as lost."""

import shutil
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import apsw
import pytest
from support.damage import (
    PAGE_BYTES,
    contents,
    data_folder,
    furnish,
    noise,
    overwrite,
    put_back,
    store_file,
    write_session,
)
from support.logs import ClaudeLog

from backstory import Backstory
from backstory.core.database import schema_of


def wipe(store, where):
    """Fill with zeros the first page that `dbstat` lists so."""
    with closing(apsw.Connection(str(store_file(store)))) as db:
        [(page,)] = db.execute(f"SELECT pageno FROM dbstat WHERE {where} LIMIT 1").fetchall()
    overwrite(store, (page - 1) * PAGE_BYTES[store], bytes(PAGE_BYTES[store]))


def repaired():
    with Backstory() as backstory:
        health = backstory.doctor(repair=True, wiring=False)
        assert health.ok, health.findings
        return health.repairs


def present():
    with Backstory() as backstory:
        return contents(backstory)


def copies():
    return sorted((data_folder() / "backups/history-sessions").iterdir())


def test_the_command_names_the_store_and_keeps_the_damaged_file(home, cli):
    before = furnish(home)
    wipe("history", "name = 'chunk_text' AND pagetype = 'leaf'")
    damaged = store_file("history").read_bytes()
    told = cli.run("doctor")
    assert told.exit_code == 1
    assert "history.db: Damaged" in told.stdout and "doctor --repair" in told.stdout
    assert "memory.db: Intact" in told.stdout and "backstory restore" not in told.stdout
    assert "Nothing is lost." in cli.text("doctor", "--repair")
    assert [path.read_bytes() for path in data_folder().glob("history-*-damaged.db")] == [damaged]
    assert present() == before
    assert cli.json("doctor", "--repair")["repairs"] == []


def test_without_a_copy_the_rest_is_saved_and_the_loss_is_named(home, cli, write_settings):
    write_settings("[backup]\nsessions = false")
    log = ClaudeLog(home, session="long")
    for number in range(12):
        log.prompt(noise(number, 2000))
    cli.text("index")
    log.path.unlink()
    before = cli.json("show", "long")["messages"]
    wipe("history", "name = 'chunk_text' AND pagetype = 'overflow'")
    assert "doctor --repair" in cli.error("show", "long")
    [repair] = repaired()
    after = cli.json("show", "long")["messages"]
    assert 0 < len(after) < len(before)
    assert [(loss.id, loss.detail) for loss in repair.lost] == [
        ("long", f"It has lost {len(before) - len(after)} of its {len(before)} messages.")
    ]


@pytest.mark.parametrize("where", ["name = 'chunk_text' AND pagetype = 'internal'", "pageno = 1", "name = 'session'"])
def test_rows_beyond_a_lost_page_are_saved_from_the_file_alone(home, write_settings, where):
    write_settings("[backup]\nsessions = false")
    before = furnish(home)
    shutil.rmtree(home / ".claude")
    wipe("history", where)
    repaired()
    assert present()["messages"] == before["messages"]


def test_a_backup_of_the_archive_makes_up_for_a_missing_copy(home, cli, write_settings):
    write_settings("[backup]\nsessions = false")
    before = furnish(home)
    cli.text("backup", "--history")
    wipe("history", "name = 'chunk_text' AND pagetype = 'leaf'")
    assert [repair.lost for repair in repaired()] == [[]]
    assert present() == before


def test_cards_come_from_the_backup_and_a_newer_one_is_named(cli):
    old, deleted = (cli.json("cards", "add", "--title", name, "--body", name * 9)["cards"][0]["id"] for name in "AB")
    cli.text("backup")
    cli.text("cards", "rm", deleted, "--yes")
    new = cli.json("cards", "add", "--title", "Today", "--body", "A new lesson.")["cards"][0]["id"]
    wipe("memory", "name = 'card'")
    [repair] = repaired()
    assert [(loss.id, "no backup" in loss.detail) for loss in repair.lost] == [(old, False), (new, True)]
    assert [card["id"] for card in cli.json("cards", "list")["cards"]] == [old]


@pytest.mark.parametrize("accident", ["deleted", "emptied"])
@pytest.mark.parametrize("store", ["history", "memory"])
def test_a_lost_store_is_not_intact_and_what_was_written_since_is_kept(home, cli, store, accident):
    before = furnish(home)
    store_file(store).unlink() if accident == "deleted" else store_file(store).write_bytes(b"")
    added = cli.run("cards", "add", "--title", "Since", "--body", "Written after the loss.")
    assert f"{store}.db was missing or empty" in added.stderr + cli.run("sessions").stderr
    assert f"{store}.db: Intact" not in cli.run("doctor").stdout
    repaired()
    assert present() == before
    assert "Since" in cli.text("cards", "list")


def test_a_store_whose_rows_are_gone_is_not_intact(home, cli):
    before = furnish(home)
    with closing(apsw.Connection(str(store_file("memory")))) as db:
        db.execute("DELETE FROM card")
    assert "memory.db: It has no cards" in cli.run("doctor").stdout
    repaired()
    assert present() == before


def test_a_damaged_write_ahead_log_loses_nothing(home, tmp_path):
    furnish(home)
    with Backstory() as server:
        contents(server)  # its open connections keep the write-ahead logs
        log = write_session(home, "latest")
        server.index()
        log.path.unlink()
        server.cards.add(title="Latest lesson", body="Written just before the crash.", tags=["db"])
        before = contents(server)
        shutil.copytree(data_folder(), tmp_path / "crashed", ignore=shutil.ignore_patterns("*-shm"))
    for start in (0, 100):  # its header, and its first frame
        put_back(tmp_path / "crashed")
        for wal in data_folder().glob("*.db-wal"):
            wal.write_bytes(wal.read_bytes()[:start] + b"\xff" * 30 + wal.read_bytes()[start + 30 :])
        assert [repair.store for repair in repaired()] == ["history.db"]
        assert present() == before


def test_commits_in_the_write_ahead_log_of_a_damaged_store_are_saved(home, tmp_path, write_settings):
    write_settings("[backup]\nsessions = false")
    furnish(home)
    with Backstory() as server:
        contents(server)
        write_session(home, "latest")
        before = contents(server)
        shutil.copytree(data_folder(), tmp_path / "crashed", ignore=shutil.ignore_patterns("*-shm"))
    wipe("history", "name = 'root'")
    wiped = store_file("history").read_bytes()
    page = next(n for n in range(0, len(wiped), 8192) if not any(wiped[n : n + 8192]))
    put_back(tmp_path / "crashed")
    shutil.rmtree(home / ".claude")
    overwrite("history", page, bytes(8192))
    assert [repair.lost for repair in repaired()] == [[]]
    assert present() == before


def test_a_repair_beside_a_server_leaves_no_second_store_in_the_log(home):
    before = furnish(home)
    wipe("history", "name = 'chunk_text' AND pagetype = 'leaf'")
    store = store_file("history")
    with closing(apsw.Connection(str(store))) as server:
        server.pragma("user_version")  # its first read opens the log
        assert repaired()
        assert store.with_name("history.db-wal").stat().st_size < store.stat().st_size / 2
    assert present() == before


def test_a_write_during_a_repair_does_not_tear_the_copy_that_it_works_from(home, monkeypatch):
    before = furnish(home)
    copy_bytes = shutil.copyfileobj
    with closing(apsw.Connection(str(store_file("history")))) as server:
        server.execute("UPDATE chunk_text SET talk = x'00' WHERE key = (SELECT min(key) FROM chunk_text)")

        def copy_beside_a_writer(source, target):
            target.write(source.read(PAGE_BYTES["history"]))
            with suppress(apsw.BusyError):
                server.execute("REPLACE INTO meta VALUES ('padding', zeroblob(1000000))")
                server.pragma("wal_checkpoint", "truncate")
            copy_bytes(source, target)

        monkeypatch.setattr(shutil, "copyfileobj", copy_beside_a_writer)
        [repair] = repaired()
    with closing(apsw.Connection(repair.set_aside)) as set_aside:
        assert set_aside.pragma("integrity_check") == "ok"
    assert present() == before


KILLED_REPAIR = """
import os, sys
from backstory import Backstory
def progress(task, done, total):
    if task.startswith(sys.argv[1]):
        os._exit(9)
Backstory(progress=progress).doctor(repair=True, wiring=False)
"""


def test_a_kill_at_any_stage_of_a_repair_loses_nothing(home):
    before = furnish(home)
    wipe("history", "name = 'chunk_text' AND pagetype = 'leaf'")
    wipe("memory", "name = 'card' AND pagetype = 'leaf'")
    stages = ("Reading the damaged memory", "Writing memory", "Checking sessions", "Indexing logs", "Writing history")
    for stage in stages:
        assert subprocess.run([sys.executable, "-c", KILLED_REPAIR, stage], check=False).returncode == 9, stage
    repaired()
    assert present() == before
    assert not (data_folder() / "repair").exists()


def test_copies_are_made_once_and_again_when_they_go(home, cli):
    furnish(home)
    made = {path: path.stat().st_mtime_ns for path in copies()}
    assert len(made) == 5
    write_session(home, "another")
    cli.text("index")
    assert {path: path.stat().st_mtime_ns for path in copies()} == made
    first, second, *_ = made
    first.unlink()
    second.write_bytes(second.read_bytes()[:-9])
    assert "1 file damaged" in cli.text("doctor")
    assert [repair.lost for repair in repaired()] == [[]]
    assert "Second copies: 5 archived sessions" in cli.text("doctor")


def test_a_forgotten_session_leaves_its_copy_and_no_repair_brings_it_back(home, cli):
    furnish(home)
    kept_elsewhere = {path: path.read_bytes() for path in copies()}
    cli.text("forget", "session-00", "--yes")
    assert len(copies()) == 4
    before = present()
    for path, content in kept_elsewhere.items():
        path.write_bytes(content)
    store_file("history").write_bytes(b"rubbish" * 999)
    [repair] = repaired()
    assert (present(), len(copies())) == (before, 4)
    assert repair.set_aside in cli.json("forget", "session-02", "--yes")["backups"]


def test_a_damaged_code_index_is_removed(home, cli):
    (home / "shop/.git").mkdir(parents=True)
    (home / "shop/cart.py").write_text("def total():\n    return 1\n")
    with Backstory() as backstory:
        backstory.code.index(project=str(home / "shop"))
    [index] = (data_folder() / "cache/code").glob("*.db")
    index.write_bytes(index.read_bytes()[:-8192] + b"\xff" * 8192)
    assert "Code index: Damaged" in cli.run("doctor").stdout
    assert [repair.store for repair in repaired()] == ["Code index"]


def test_repair_knows_how_to_refill_every_full_text_index():
    """It makes these three anew itself. Any other must be in a schema file that opens with `-- Derived`."""
    files = [Path(file).read_text("utf-8") for store in PAGE_BYTES for file in schema_of(store)]
    lines = [line for text in files if not text.startswith("-- Derived") for line in text.splitlines()]
    assert {line.split()[3] for line in lines if line.startswith("CREATE VIRTUAL")} == {"talk", "work", "card_text"}


def test_turns_cut_from_a_log_have_a_copy(home, cli):
    log = write_session(home, "cut")
    start = log.path.read_bytes()
    log.prompt("The second question.").reply("The second answer.")
    cli.text("index")
    log.path.write_bytes(start)
    before = present()
    store_file("history").write_bytes(b"rubbish" * 999)
    repaired()
    assert present() == before
    assert "The second answer." in before["messages"]["cut"]


def test_an_archive_that_is_set_back_never_shortens_a_copy(home, cli):
    log = write_session(home, "grown")
    cli.text("index")
    early = cli.json("backup", "--history")["backups"][1]["path"]
    log.prompt("The second question.").reply("The second answer.")
    cli.text("index")
    log.path.unlink()
    before = present()
    cli.text("restore", early, "--yes")
    assert present() == before


def test_a_restored_archive_keeps_later_sessions_but_not_forgotten_ones(home, cli):
    write_session(home, "early")
    cli.text("index")
    early = cli.json("backup", "--history")["backups"][1]["path"]
    logs = [write_session(home, name) for name in ("late", "secret")]
    cli.text("index")
    for log in logs:
        log.path.unlink()
    cli.text("index")
    cli.text("forget", "secret", "--yes")
    before = present()
    assert "Brought back 1 later session" in cli.text("restore", early, "--yes")
    assert present() == before and sorted(before["messages"]) == ["early", "late"]
    assert cli.json("doctor")["ok"]


def test_a_damaged_audit_is_repaired(cli):
    cli.text("audit")
    wipe("audit", "name = 'call'")
    assert "audit.db: Damaged" in cli.run("doctor").stdout
    assert [(repair.store, len(repair.lost)) for repair in repaired()] == [("audit.db", 1)]
    assert cli.json("audit")["calls"] == []


def test_a_damaged_store_of_a_newer_format_is_left_alone(cli):
    cli.text("index")
    wipe("history", "name = 'root'")
    overwrite("history", 60, (99).to_bytes(4))
    damaged = store_file("history").read_bytes()
    assert "newer format" in cli.error("doctor", "--repair")
    assert store_file("history").read_bytes() == damaged
