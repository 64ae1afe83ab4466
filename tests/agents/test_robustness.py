"""Whatever is wrong with one record, in any format, costs only that record."""

import json
import re
import shutil
from contextlib import closing

import apsw
import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.agent_logs import FORMATS
from support.agent_logs.reading import passes
from support.agent_logs.script import conversation, dumps
from support.spoiling import EXAMPLES, spoil

from backstory.agents.base import reading
from backstory.agents.base.records import Entry, Head, Usage

PROMPTS_OUTSIDE_JSON = ("hermes", "warp", "zed")
MESSAGE_TABLES = ("message", "message_nodes", "messages", "part", "transcript_events", "usage_ledger")
every_format = pytest.mark.parametrize("name", FORMATS)


def written(name, home, turns=3):
    script = conversation(turns=turns, cwd=FORMATS[name].cwd)
    return FORMATS[name].write(home, script), [turn.prompt for turn in script.turns]


def is_database(log):
    return log.suffix in (".db", ".vscdb", ".sqlite", ".sqlite3")


def read(name, home):
    """The entries, after checking that all is of the types that the store relies on, and what was skipped."""
    entries, skipped = [], reading.Skipped()
    for done in passes(FORMATS[name].agent, home):
        skipped = done.cursor.skipped
        for transcript in done.transcripts.values():
            found = (transcript.head, transcript.entries, transcript.usage)
            msgspec.msgpack.decode(msgspec.msgpack.encode(found), type=tuple[Head, list[Entry], dict[str, Usage]])
            entries += transcript.entries
    return entries, skipped


def prompts(name, home):
    return [entry.text for entry in read(name, home)[0] if entry.role == "user"]


def stored(cli):
    return [
        (
            [session[fact] for fact in ("cwd", "input_tokens", "output_tokens")],
            cli.json("show", session["id"], "--tools", "--full")["messages"],
        )
        for session in cli.json("sessions", "--limit", 0)["sessions"]
    ]


def rewrite(log, change):
    """Apply `change` to the log's bytes, or to each JSON value in its database."""
    if not is_database(log):
        for file in log.parent.iterdir() if log.parent.name == "events" else [log]:  # OpenHands has a file an event
            file.write_bytes(change(file.read_bytes()))
        return
    with closing(apsw.Connection(str(log))) as db, db:
        for table, column, rowid, cell in cells(db):
            if (data := cell.encode() if isinstance(cell, str) else cell) and str(data).startswith(("b'{", "b'[")):
                cast = "CAST(? AS TEXT)" if isinstance(cell, str) else "?"
                db.execute(f"UPDATE {table} SET {column} = {cast} WHERE rowid = ?", (change(data), rowid))


def cells(db):
    sql = "SELECT t.name, c.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'"
    return [
        (table, column, *found)
        for table, column in db.execute(sql + " AND NOT (c.pk AND c.type = 'INTEGER')").fetchall()
        for found in db.execute(f"SELECT rowid, {column} FROM {table}").fetchall()
    ]


@every_format
@settings(max_examples=EXAMPLES)
@given(data=st.data())
def test_a_null_or_a_wrong_type_costs_at_most_its_record(name, home, data):
    shutil.rmtree(home / "trial", ignore_errors=True)
    (home := home / "trial").mkdir()
    log, typed = written(name, home)
    FORMATS[name].write(home, other := conversation(2, turns=1, cwd=FORMATS[name].cwd))
    whole_session = False  # whether the spoiled value is the session's own, or holds all its messages
    if is_database(log):
        with closing(apsw.Connection(str(log))) as db:
            db.execute("PRAGMA synchronous = OFF")
            own = [cell for cell in cells(db) if "2x0" not in str(cell) and other.id not in str(cell)]
            table, column, rowid, cell = data.draw(st.sampled_from(own))
            is_json = isinstance(cell, str | bytes) and cell[:1] in ("{", "[", b"{")
            junk, way = spoil(json.loads(cell) if is_json else None, data)
            junk = junk if junk is None or isinstance(junk, str | float) else dumps(junk)
            db.execute(f"UPDATE OR IGNORE {table} SET {column} = ? WHERE rowid = ?", (junk, rowid))
            whole_session = len(way) < 2 and table not in MESSAGE_TABLES
            whole_session |= name == "trae-editor" and len(way) < 4  # one value holds the workspace's sessions
    elif log.suffix == ".md":
        lines = log.read_bytes().split(b"\n")
        lines[data.draw(st.integers(2, len(lines) - 20))] = data.draw(st.binary(max_size=8))
        log.write_bytes(b"\n".join(lines))
    else:
        is_lines = log.suffix == ".jsonl"
        document = (
            [json.loads(line) for line in log.read_bytes().splitlines()] if is_lines else json.loads(log.read_bytes())
        )
        document, way = spoil(document, data, shallowest=1)
        log.write_bytes("\n".join(map(dumps, document if is_lines else [document])).encode())
        whole_session = way in (("history",), ("messages",), ("requests",))
    kept = set(prompts(name, home)) & {*typed, other.turns[0].prompt}
    assert len(kept) >= (1 if whole_session else 3)


@every_format
@settings(max_examples=max(EXAMPLES // 8, 3))
@given(share=st.integers(1, 10**6))
def test_a_log_cut_at_any_byte_keeps_the_rest_and_recovers(name, home, cli, share):
    for folder in home.iterdir():
        shutil.rmtree(folder) if folder.is_dir() else folder.unlink()
    log, typed = written(name, home)
    whole, expected = log.read_bytes(), stored(cli)
    assert expected
    cut = whole[: share * 7919 % len(whole)]
    log.write_bytes(cut)
    if log.suffix in (".jsonl", ".md"):
        complete = [prompt for prompt in typed if prompt.encode() in cut.rpartition(b"\n")[0]]
        assert prompts(name, home)[: len(complete)] == complete
        cli.text("index")
    else:
        assert stored(cli) == expected  # a document caught while it is written leaves the earlier result
    with log.open("ab") as file:
        file.write(whole[len(cut) :])
    assert stored(cli) == expected


@every_format
@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data + b"\n\n \n",
        lambda data: data.removesuffix(b"\n"),
        lambda data: data.replace(b'":10,', b'":10.0,'),
        lambda data: re.sub(rb'(?<!\\)":10,', b'":"10",', data),
    ],
    ids=["crlf", "byte-order-mark", "empty-lines", "no-final-newline", "counts-with-a-point", "counts-as-text"],
)
def test_how_a_file_was_saved_changes_nothing(name, home, change):
    log, _ = written(name, home)
    clean = read(name, home)
    rewrite(log, change)
    assert read(name, home) == clean


@pytest.mark.parametrize("name", [name for name in FORMATS if name not in PROMPTS_OUTSIDE_JSON])
@pytest.mark.parametrize("half", [rb"\ud83d", b"\xe4\xbb"], ids=["lone-surrogate", "cut-utf-8"])
def test_half_a_character_is_replaced(name, home, half):
    log, typed = written(name, home)
    rewrite(log, lambda data: data.replace("价".encode(), half))
    replacement = half.decode() if name == "aider" and half.isascii() else "\ufffd"
    assert prompts(name, home) == [prompt.replace("价", replacement) for prompt in typed]


LINE_FORMATS = sorted(
    name for name, form in FORMATS.items() if form.write.__module__.endswith("lines") or name == "vscode"
)


@pytest.mark.parametrize("name", LINE_FORMATS)
def test_an_unknown_record_is_counted_and_changes_nothing(name, home):
    log, _ = written(name, home)
    clean, _ = read(name, home)
    first, *rest = log.read_bytes().splitlines(keepends=True)
    novel = {"type": "hologram", "kind": "hologram", "payload": {"type": "hologram"}}
    log.write_bytes(b"".join([first, dumps(novel).encode() + b"\n", *rest]))
    entries, skipped = read(name, home)
    assert entries == clean
    assert list(skipped.unknown.values()) == [1]


@pytest.mark.parametrize("name", ["amp", "cline-sdk", "commandcode", "cursor-transcript", "droid", "iflow", "pi"])
def test_an_unknown_block_is_counted(name, home):
    log, _ = written(name, home)
    rewrite(log, lambda data: data.replace(b'"type":"text"', b'"type":"hologram"', 1))
    assert read(name, home)[1].unknown == {"block/hologram": 1}


@pytest.mark.parametrize(
    ("name", "word"),
    [("codex", "user"), ("cursor-transcript", "user"), ("kiro-cli", "toolUse"), ("vscode", "toolInvocationSerialized")],
)
def test_an_unknown_role_or_kind_is_counted(name, word, home):
    log, _ = written(name, home)
    rewrite(log, lambda data: data.replace(f':"{word}"'.encode(), b':"hologram"', 1))
    assert ["hologram" in kind for kind in read(name, home)[1].unknown] == [True]


@pytest.mark.parametrize("name", LINE_FORMATS)
def test_a_line_over_the_limit_is_skipped_and_counted(name, home, monkeypatch):
    monkeypatch.setattr(reading, "MAX_LINE_BYTES", 10_000)
    monkeypatch.setattr("backstory.agents.vscode.reader.MAX_DOCUMENT_BYTES", 10_000)
    log, typed = written(name, home)
    first, *rest = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join([first, b'{"text":"' + b"x" * 30_000 + b'"}\n', *rest]))
    entries, skipped = read(name, home)
    assert [entry.text for entry in entries if entry.role == "user"] == typed
    assert (skipped.records, "longer than" in skipped.reason) == (1, True)


def test_a_line_of_100_megabytes_keeps_the_rest(home):
    log, typed = written("pi", home)
    first, *rest = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join([first, b'{"text":"' + b"x" * 100_000_000 + b'"}\n', *rest]))
    assert prompts("pi", home) == typed
    log.unlink()
