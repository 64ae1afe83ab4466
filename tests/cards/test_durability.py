"""Real processes, saving at once and killed at any moment."""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support.cards import add, listed, write_lines

from backstory.admin.backups import back_up, restore
from backstory.core.backups import list_backups
from backstory.core.database import column, value
from backstory.core.home import Home
from backstory.core.memory import open_memory

SAVING = """
import sys
from backstory.cards.model import Card
from backstory.cards.save import save_card
from backstory.core.home import Home
for n in range(int(sys.argv[2])):
    print(save_card(Home(), Card(title=f"Lesson {sys.argv[1]}x{n}", body="Some text. " * 50)).card.id, flush=True)
"""
# Stops in the middle of its work, at the given report of progress, and waits to be killed.
HALTING = """
import sys, time
from pathlib import Path
from backstory.cards.vault import importing
from backstory.cards import store
from backstory.admin import backups
from backstory.core.home import Home
def halt(when):
    if when:
        print("halted", flush=True)
        time.sleep(60)
def put(db, card, put=store.put):
    halt(put(db, card).id == "c700")
store.put, backups._PAGES_A_STEP = put, 20
if sys.argv[1] == "import":
    importing.import_cards(Home(), Path(sys.argv[2]))
else:
    backups.restore(Home(), Path(sys.argv[2]), lambda task, done, total: halt(sys.argv[1] in task and done > 40))
"""


def start(program, *args):
    return subprocess.Popen([sys.executable, "-c", program, *map(str, args)], stdout=subprocess.PIPE, text=True)


def kill_when_halted(*args):
    with start(HALTING, *args) as process:
        assert process.stdout.readline() == "halted\n"
        process.kill()


def sound_ids():
    with closing(open_memory(Home())) as db:
        assert db.pragma("integrity_check") == "ok"
        ids = column(db, "SELECT id FROM card")
        assert value(db, "SELECT count(*) FROM card_text") == len(ids)
    return set(ids)


@pytest.fixture
def many(home):
    return write_lines(home / "cards.jsonl", ({"id": f"c{n}", "body": f"Lesson {n}. " * 20} for n in range(800)))


def test_ten_processes_saving_at_once_lose_nothing():
    processes = [start(SAVING, number, 10) for number in range(10)]
    acknowledged = {card for process in processes for card in process.communicate()[0].split()}
    assert len(acknowledged) == 100
    assert sound_ids() == acknowledged


def test_killed_savers_lose_no_acknowledged_card():
    acknowledged = set()
    for number, process in enumerate([start(SAVING, number, 10_000) for number in range(4)]):
        acknowledged |= {process.stdout.readline().strip() for _ in range(3 + number)}
        process.kill()
        acknowledged |= set(process.communicate()[0].split())
    assert acknowledged <= sound_ids()


def test_a_killed_import_keeps_its_finished_part_and_can_be_repeated(cli, many):
    own = add(cli, "Saved before")["id"]
    kill_when_halted("import", many)
    assert sound_ids() == {own, *(f"c{n}" for n in range(500))}
    assert cli.json("cards", "import", many)["added"] == 300


@pytest.mark.parametrize("phase", ["Copying", "Restoring"])
def test_a_killed_restore_changes_nothing(backstory, cli, many, phase):
    cli.json("cards", "import", many)
    made = Path(back_up(backstory.home).path)
    add(cli, "Saved after the backup")
    before = sound_ids()
    kill_when_halted(phase, made)
    assert sound_ids() == before
    for backup in list_backups(backstory.home):  # none is half written
        restore(backstory.home, Path(backup.path))
    restore(backstory.home, made)
    assert len(listed(cli)) == 800
