"""What users stored with release 0.1.0 opens whole.

Each test unpacks what that release wrote (see write_format_1.py), and compares today's answers with the ones it gave.
Only facts are compared: titles, wording and rankings are free to change.
"""

import json
import os
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from support import format_1 as known
from support.logs import ClaudeLog

TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
COUNTS = ("user_messages", "assistant_messages", "tool_calls")
SESSION = ("source", "cwd", "first_user_text", "parent", "relation", "model", "started", "ended", *COUNTS, *TOKENS)
MARKS = ("favourite", "hidden", "linked_by_hand", "summary")
WHEREABOUTS = ("gone", "offloaded", "machine")
MESSAGE = ("number", "role", "text", "time", "tool", "output", "ok", "command")
EDIT = ("path", "old", "new")
CARD = ("id", "title", "body", "tags", "category", "type", "importance", "project", "session", "status", "successor")
CARD_HISTORY = ("version", "created", "updated")

SESSION_WORDS = {
    "basket": known.TOTALS,
    "vouchers": known.CHILD,
    "decimals": known.FORK,
    "四舍五入": known.TAX,
    "invoice amount must be an integer": known.TAX,  # only in a tool's output
    "stocktaking": known.LONG,
    "库存": known.LONG,
    "chargebacks": known.OFFLOADED,
    "退款": known.OFFLOADED,
    "coupons": known.LINKED,
    "sitemap": known.MOVED,
    "receipts": known.ALIASED,
    "缩略图": known.PULLED,
}
CARD_WORDS = {"integers": "Keep prices in cents", "税率": "增值税率", "starves": "Resize in batches"}


def pick(record, *names):
    return {name: record.get(name) for name in names}


def ids(records):
    return {record["id"] for record in records}


def session_facts(answer, *names):
    return {session["id"]: pick(session, *names) for session in answer["sessions"]}


def message_facts(answer):
    return [
        pick(message, *MESSAGE) | {"edits": [pick(edit, *EDIT) for edit in message.get("edits", [])]}
        for message in answer["messages"]
    ]


def card_facts(answer):
    return {
        (card["id"], card["version"]): pick(card, *CARD, *CARD_HISTORY)
        | {
            "about": [pick(anchor, "path", "symbol") for anchor in card["about"]],
            "evidence": [pick(item, "session", "message", "quote") for item in card["evidence"]],
        }
        for card in answer["cards"]
    }


def rows_by_key(answer, part, *names):
    return {row["key"]: pick(row[part], *names) for row in answer["rows"]}


class Upgraded:
    """Today's program on the unpacked files. `then` holds the release's answers."""

    def __init__(self, folder, cli):
        self.folder, self.cli = folder, cli
        self.then = json.loads((folder / "answers.json").read_text("utf-8"))

    def __call__(self, *arguments):
        return self.cli.json(*arguments)

    def both(self, name):
        """Today's answer to one of the questions, and the release's."""
        return self(*known.QUESTIONS[name]), self.then[name]

    def found(self, words, store="history"):
        return self("search", words, "--in", store, "--mode", "keyword")["hits"]

    def check_sessions(self, *names):
        for question in ("sessions", "hidden"):
            now, then = self.both(question)
            assert session_facts(now, *SESSION, *MARKS, *names) == session_facts(then, *SESSION, *MARKS, *names)

    def check_messages(self, sessions=known.SESSIONS):
        for session in sessions:
            now = self("show", session, "--tools", "--full")
            assert message_facts(now) == message_facts(self.then["messages"][session])

    def check_reports(self):
        for question in ("costs", "costs by day"):
            now, then = self.both(question)
            assert rows_by_key(now, "spend", *TOKENS) == rows_by_key(then, "spend", *TOKENS)
            assert now["total"]["cost_usd"] == pytest.approx(then["total"]["cost_usd"])
        now, then = self.both("stats by day")
        assert rows_by_key(now, "activity", "sessions", *COUNTS) == rows_by_key(then, "activity", "sessions", *COUNTS)
        now, then = self.both("tools")
        assert pick(now, "calls", "failed") == pick(then, "calls", "failed")
        now, then = ({file["path"]: pick(file, "edits", "reads") for file in it["files"]} for it in self.both("files"))
        assert now == then

    def check_order(self):
        """Marks, links and aliases."""
        for question in ("favourites", "in shop", "in journal"):
            now, then = self.both(question)
            assert ids(now["sessions"]) == ids(then["sessions"])
        info, _ = self.both("info")
        assert info["session"]["title"] == known.NAME
        assert ids(info["related"]) == {known.LONG}
        assert ids(self("session", "info", known.TOTALS)["children"]) == {known.CHILD, known.LINKED}
        now, then = ([pick(alias, "old", "new") for alias in it["aliases"]] for it in self.both("aliases"))
        assert now == then

    def check_search(self):
        for words, session in SESSION_WORDS.items():
            assert session in ids(self.found(words)), words
        assert known.HIDDEN not in ids(self.found("Pangolin"))

    def check_forgotten(self):
        assert self.found("zeppelin") == []
        assert self.cli.error("show", known.FORGOTTEN)

    def check_cards(self):
        now, then = self.both("cards")
        assert card_facts(now) == card_facts(then)
        versions = self("cards", "get", "--versions", *ids(then["cards"]))
        assert card_facts(versions) == card_facts(self.then["versions"])
        for words, title in CARD_WORDS.items():
            assert title in [hit["title"] for hit in self.found(words, "cards")]
        assert self.cli.error("cards", "get", self.then["deleted card"])

    def check_everything(self):
        self.check_sessions()
        self.check_reports()
        self.check_order()
        self.check_search()
        self.check_forgotten()
        self.check_cards()
        self.check_messages()


@pytest.fixture
def new_machine(tmp_path, cli, monkeypatch):
    """Empty stores and no logs, in a clone of the project, with the storage in reach."""
    folder = tmp_path.resolve() / "released"
    with tarfile.open(known.ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    monkeypatch.setenv("BACKSTORY_REMOTE_URL", str(folder / "storage"))
    monkeypatch.setenv("BACKSTORY_REMOTE_PASSPHRASE", known.PASSPHRASE)
    monkeypatch.chdir(folder / "laptop/home/code/shop")
    return Upgraded(folder, cli)


@pytest.fixture
def without_logs(new_machine, monkeypatch):
    """The release's data folder, after the agents have deleted every log."""
    monkeypatch.setenv("BACKSTORY_HOME", str(new_machine.folder / "laptop/data"))
    return new_machine


@pytest.fixture
def laptop(without_logs, monkeypatch):
    """The release's data folder, beside logs that have not changed since it read them."""
    folder = without_logs.folder
    monkeypatch.setenv("HOME", str(folder / "laptop/home"))
    monkeypatch.setenv("USERPROFILE", str(folder / "laptop/home"))
    # Unpacking gave the logs new paths and times. Left so, they would be read again, and hide a faulty migration.
    with closing(sqlite3.connect(folder / "laptop/data/history.db")) as store, store:
        for key, path, stamp in store.execute("SELECT key, path, stamp FROM log").fetchall():
            unpacked = folder / Path(path).relative_to(known.WRITTEN_IN)
            modified = int(stamp.split(":")[1])
            os.utime(unpacked, ns=(modified, modified))
            store.execute("UPDATE log SET path = ? WHERE key = ?", (str(unpacked), key))
    return without_logs


def test_the_archive_holds_the_cases_that_these_tests_rely_on(new_machine):
    then = new_machine.then
    sessions = session_facts(then["sessions"], *WHEREABOUTS, "relation", "summary")
    assert sessions.keys() | ids(then["hidden"]["sessions"]) == set(known.SESSIONS)
    assert {name for name in sessions if sessions[name]["gone"]} == {known.TAX, known.LONG, known.OFFLOADED}
    assert {name for name in sessions if sessions[name]["offloaded"]} == {known.OFFLOADED}
    assert sessions[known.PULLED]["machine"] == "desktop"
    assert sessions[known.FORK]["relation"] == "fork"
    assert sessions[known.TAX]["summary"] == known.SUMMARY
    assert {card["status"] for card in then["cards"]["cards"]} == {"active", "superseded"}
    assert max(card["version"] for card in then["versions"]["cards"]) == 3
    assert list(new_machine.folder.glob(f"laptop/home/.claude/projects/*/{known.FORGOTTEN}.jsonl"))


def test_a_home_opens_whole(laptop):
    laptop.check_sessions(*WHEREABOUTS)
    laptop.check_everything()


def test_a_home_opens_whole_with_no_log_to_read_again(without_logs):
    without_logs.check_everything()


def test_a_rebuild_loses_nothing_and_brings_back_nothing_forgotten(laptop):
    laptop("index", "--rebuild")
    laptop.check_sessions(*WHEREABOUTS)
    laptop.check_everything()


def test_a_log_that_grows_is_read_on_from_where_the_release_stopped(laptop):
    log = ClaudeLog(laptop.folder / "laptop/home", f"{known.WRITTEN_IN}/laptop/home/code/till", session=known.ALIASED)
    log.prompt("Now the discounts.").reply("They are printed too.", input=77)
    then, now = laptop.then["messages"][known.ALIASED], laptop("show", known.ALIASED, "--tools", "--full")
    assert message_facts(now)[:-2] == message_facts(then)
    assert [message["text"] for message in now["messages"][-2:]] == ["Now the discounts.", "They are printed too."]
    assert now["session"]["input_tokens"] == then["session"]["input_tokens"] + 77


def test_an_offloaded_session_answers_without_the_storage(laptop):
    shutil.rmtree(laptop.folder / "storage")
    assert known.OFFLOADED in ids(laptop.found("chargebacks"))
    days = rows_by_key(laptop("stats", "--by", "day", "--until", "2024-12-31"), "activity", *COUNTS)
    assert days == {
        "2024-11-03": {"user_messages": 1, "assistant_messages": 1, "tool_calls": 2},
        "2024-11-04": {"user_messages": 1, "assistant_messages": 1, "tool_calls": 1},
    }
    assert ids(laptop("why", "refund")["sessions"]) == {known.OFFLOADED}
    fix = laptop("fix", known.REFUND_ERROR)["fixes"][0]
    assert (fix["session"], fix["files"]) == (known.OFFLOADED, ["refund.py"])


def test_an_offloaded_session_is_still_found_and_counted_after_a_rebuild(laptop):
    shutil.rmtree(laptop.folder / "storage")
    laptop("index", "--rebuild")
    (hit,) = laptop.found("chargebacks")
    assert (hit["id"], hit["message"], "chargebacks" in hit["snippet"].lower()) == (known.OFFLOADED, None, True)
    laptop.check_reports()


def test_an_offloaded_session_is_restored_from_the_storage(laptop):
    laptop("remote", "restore", "--all")
    shutil.rmtree(laptop.folder / "storage")
    assert laptop("remote", "status")["offloaded"] == 0
    laptop.check_messages([known.OFFLOADED])
    laptop.check_reports()


def test_why_and_fix_see_a_session_whose_log_is_gone(laptop):
    assert laptop("fix", known.TAX_ERROR)["fixes"][0]["session"] == known.TAX
    assert known.TAX in ids(laptop("why", "tax.py")["sessions"])


def test_cards_stay_tied_to_their_code(laptop):
    def stale():
        return {card["title"] for card in laptop("cards", "list", "--project", ".")["cards"] if card["stale"]}

    assert stale() == {"增值税率"}
    Path("price.py").write_text("def total(price, qty, discount):\n    return price * qty - discount\n")
    assert stale() == {"增值税率", "Keep prices in cents", "Totals multiply"}


def test_the_journal_of_moves_and_the_bill_are_kept(laptop):
    now, then = (
        [pick(move, "id", "state", "old", "new", "note") for move in it["moves"]] for it in laptop.both("moves")
    )
    assert now == then
    now, then = ([pick(run, "time", "purpose", "model", "tokens") for run in it["runs"]] for it in laptop.both("bill"))
    assert now == then


def test_a_new_machine_pulls_everything(new_machine):
    new_machine("remote", "pull")
    new_machine.check_everything()
    machines = {session["id"]: session["machine"] for session in new_machine("sessions")["sessions"]}
    assert (machines[known.TOTALS], machines[known.PULLED]) == ("laptop", "desktop")


def test_syncing_goes_on_with_the_same_storage(laptop, home, tmp_path, monkeypatch):
    laptop("remote", "pull")
    laptop("remote", "push")
    laptop.check_sessions(*WHEREABOUTS)
    laptop.check_cards()  # none has become a conflict

    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("BACKSTORY_HOME", str(tmp_path / "another"))
    laptop("remote", "pull")
    laptop.check_everything()


def test_what_the_release_synced_is_sent_again_only_if_its_log_was_read_again(laptop):
    def edits():
        with closing(sqlite3.connect(laptop.folder / "laptop/data/memory.db")) as store:
            return store.execute("SELECT kind, key, digest, edits FROM synced_record").fetchall()

    before = edits()
    laptop("remote", "restore", "--all")
    assert laptop("remote", "status")["unpushed"] == 7  # their logs are still here, and were read again
    assert laptop("remote", "push")["sessions"] == 7
    assert laptop("remote", "push")["sessions"] == 0
    assert pick(laptop("remote", "pull"), "sessions", "cards", "marks") == {"sessions": 0, "cards": 0, "marks": 0}
    assert edits() == before


def test_backups_restore(new_machine):
    for store in ("memory", "history"):
        [backup] = (new_machine.folder / "backups").glob(f"{store}-*.db")
        new_machine("restore", backup, "--yes")
    new_machine.check_everything()


def test_forget_reaches_the_backups_that_the_release_made(laptop):
    backups = laptop.folder / "laptop/data/backups"
    old = Path(shutil.copy(next((laptop.folder / "backups").glob("memory-*.db")), backups))
    summarised = next(session for session in laptop.then["sessions"]["sessions"] if session.get("summary"))
    summary = summarised["summary"].encode()
    assert summary in old.read_bytes()
    assert laptop("forget", summarised["id"], "--yes")["backups"] == []
    assert summary not in old.read_bytes()
    laptop("restore", old, "--yes")
    assert laptop.found("starves", "cards")


def test_a_vault_imports(new_machine):
    new_machine("cards", "import", new_machine.folder / "vault")
    new_machine.check_cards()


def test_a_vault_imports_over_its_own_cards_and_changes_none(laptop):
    laptop("cards", "import", laptop.folder / "vault")
    laptop.check_cards()


@pytest.mark.parametrize(
    "table", ["sqlite_schema", "session", "chunk", "chunk_text", "usage", "synced_session", "meta"]
)
def test_a_damaged_archive_is_repaired_and_upgraded(laptop, table):
    """No copy has been made yet, so what has no log comes from the damaged file or from the storage."""
    path = laptop.folder / "laptop/data/history.db"
    with closing(sqlite3.connect(path)) as store:
        roots = dict(store.execute("SELECT name, rootpage FROM sqlite_schema"), sqlite_schema=1)
    with path.open("rb+") as file:
        file.seek((roots[table] - 1) * 8192)
        file.write(bytes(8192))
    assert [repair["store"] for repair in laptop("doctor", "--repair")["repairs"]] == ["history.db"]
    laptop("remote", "pull")
    if table == "session":  # titles and folders were nowhere else
        laptop.check_messages()
    else:
        laptop.check_everything()
