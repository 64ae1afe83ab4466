import os
import time
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from support.cards import add, found, listed
from support.embeddings import embedding_endpoint

from backstory.admin.backups import back_up, back_up_daily, restore
from backstory.core.backups import backup_folder
from backstory.core.database import transaction, value
from backstory.core.home import Home
from backstory.core.memory import memory_path, open_memory
from backstory.history.store import open_history, read_meta, reader, write_meta


def titles(cli):
    return sorted(card["title"] for card in listed(cli))


def age_backups():
    for path in backup_folder(Home()).iterdir():
        os.utime(path, (time.time(), path.stat().st_mtime - 90_000))


def test_restore_sets_aside_what_it_replaces_and_can_be_undone(backstory, cli):
    add(cli, "first")
    cli.text("backup")
    add(cli, "second")
    assert "--yes" in cli.error("restore")
    with closing(open_memory(backstory.home)) as server:
        restored = cli.json("restore", "--yes")
        assert value(server, "SELECT count(*) FROM card") == 1
    assert (titles(cli), found("first")) == (["first"], ["first"])
    cli.text("restore", Path(restored["set_aside"]).name, "--yes")
    assert titles(cli) == ["first", "second"]


def test_a_backup_during_a_write_holds_what_was_committed(backstory, cli, home):
    add(cli, "first")
    with closing(open_memory(backstory.home)) as db, transaction(db):
        db.execute("DELETE FROM card")
        (made,) = cli.json("backup", "--to", home / "disk")["backups"]
    assert [path.name for path in (home / "disk").iterdir()] == [Path(made["path"]).name]
    cli.text("restore", made["path"], "--yes")
    assert titles(cli) == ["first"]


def test_nothing_can_be_saved_between_setting_aside_and_replacing(backstory, cli):
    add(cli, "first")
    attempts = []

    def try_to_write(task, done, total):
        if task.startswith("Copying"):
            with closing(apsw.Connection(str(memory_path(backstory.home)))) as other, pytest.raises(apsw.BusyError):
                attempts.append(task)
                other.execute("BEGIN IMMEDIATE")

    restore(backstory.home, Path(back_up(backstory.home).path), try_to_write)
    assert attempts


@pytest.mark.parametrize("damage", ["deleted", "overwritten", "cut"])
def test_a_lost_or_damaged_store_is_restored(backstory, cli, damage):
    add(cli, "first")
    cli.text("backup")
    remains = {
        "deleted": None,
        "overwritten": b"rubbish" * 999,
        "cut": memory_path(backstory.home).read_bytes()[:9000],
    }[damage]
    memory_path(backstory.home).write_bytes(remains) if remains else memory_path(backstory.home).unlink()
    set_aside = cli.json("restore", "--yes")["set_aside"]
    assert (set_aside and Path(set_aside).read_bytes()) == remains
    assert titles(cli) == ["first"]
    with closing(open_memory(backstory.home)) as db:
        assert db.pragma("journal_mode") == "wal"


def test_a_bad_backup_changes_nothing(backstory, cli, home):
    add(cli, "first")
    whole = Path(back_up(backstory.home).path).read_bytes()
    newer = whole[:60] + (999).to_bytes(4) + whole[64:]
    torn = whole[:-8192] + b"\xff" * 8192
    for content, cause in (
        (b"text" * 99, "not a backup"),
        (b"", "not a Backstory"),
        (torn, "damaged"),
        (newer, "newer"),
    ):
        (home / "bad.db").write_bytes(content)
        assert cause in cli.error("restore", home / "bad.db", "--yes")
    assert "store itself" in cli.error("restore", memory_path(backstory.home), "--yes")
    assert titles(cli) == ["first"]


def test_history_is_backed_up_and_restored_on_request(backstory, cli):
    with closing(open_history(backstory.home)) as db:
        write_meta(db, "marker", "before")
        made = cli.json("backup", "--history")["backups"]
        write_meta(db, "marker", "after")
    assert cli.json("restore", made[1]["path"], "--yes")["store"] == "history"
    assert read_meta(reader(backstory.home), "marker") == "before"


def test_daily_backups_happen_by_themselves_and_rotate(backstory, cli, write_settings):
    write_settings("[backup]\nkeep = 2")
    asked_for = back_up(backstory.home).path
    for day in range(4):
        add(cli, f"day {day}")
        add(cli, f"later on day {day}")
        assert len(list(backup_folder(backstory.home).glob("*-daily.db"))) == min(day + 1, 2)
        age_backups()
    assert asked_for in [backup["path"] for backup in cli.json("backup", "--list")["backups"]]


def test_a_damaged_store_does_not_rotate_good_backups_away(backstory, cli, write_settings):
    write_settings("[backup]\nkeep = 1")
    add(cli, "first")
    assert back_up_daily(backstory.home) == ""
    age_backups()
    good = list(backup_folder(backstory.home).iterdir())
    memory_path(backstory.home).write_bytes(memory_path(backstory.home).read_bytes()[:-8192] + b"\xff" * 8192)
    assert "damaged" in back_up_daily(backstory.home)
    assert list(backup_folder(backstory.home).iterdir()) == good


def test_a_running_process_searches_the_restored_vectors(backstory, cli, monkeypatch):
    with embedding_endpoint(monkeypatch):
        add(cli, "car", "car")
        found("automobile")
        made = back_up(backstory.home).path
        add(cli, "doctor", "doctor")
        found("physician")
        restore(backstory.home, Path(made))
        assert found("physician") == ["car"]
        add(cli, "cat", "cat")
        assert found("feline") == ["cat", "car"]
