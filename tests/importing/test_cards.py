"""Cards from other memory tools and from agents' memory files."""

import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cards import TOKEN
from support.logs import ClaudeLog
from support.projects import repository
from support.spoiling import EXAMPLES

ENGRAM = f"""
CREATE TABLE insights (id TEXT PRIMARY KEY, content TEXT NOT NULL, wing TEXT, room TEXT, source_session_id TEXT,
    importance INTEGER DEFAULT 5, created_at TEXT, insight_type TEXT DEFAULT 'semantic', superseded_by TEXT);
INSERT INTO insights VALUES
    ('old-1', 'Prices are floats.', 'shop', NULL, NULL, 5, '2026-01-01 08:00:00', 'semantic', 'new-1'),
    ('new-1', 'Prices are whole cents. Key {TOKEN}', 'shop', 'money', NULL, 4, '2026-02-01 08:00:00', NULL, NULL)
"""
MEMHUB = """
CREATE TABLE knowledge_items (id TEXT PRIMARY KEY, project TEXT, category TEXT, title TEXT, summary TEXT, tags TEXT,
    related_files TEXT, root_cause TEXT, solution_core TEXT, code_payload TEXT, extra_payload TEXT, session_id TEXT,
    status TEXT, superseded_by TEXT, time_created INTEGER, time_updated INTEGER);
INSERT INTO knowledge_items VALUES ('kb-1', 'shop', 'default', '价格用整数', 'Prices are', '["money"]', '["price.py"]',
    'Floats drift.', 'Prices are', 'Prices are whole cents.', '{}', NULL, 'active', NULL, 1769932800000, 1769932800000)
"""
CLAUDE_MEM = """
CREATE TABLE sdk_sessions (id INTEGER PRIMARY KEY, content_session_id TEXT, memory_session_id TEXT);
CREATE TABLE observations (id INTEGER PRIMARY KEY, memory_session_id TEXT, project TEXT, text TEXT, type TEXT,
    title TEXT, subtitle TEXT, facts TEXT, narrative TEXT, concepts TEXT, files_modified TEXT,
    created_at_epoch INTEGER);
CREATE TABLE session_summaries (id INTEGER PRIMARY KEY, memory_session_id TEXT, project TEXT, learned TEXT,
    completed TEXT, created_at_epoch INTEGER);
INSERT INTO sdk_sessions VALUES (1, 'session-1', 'memory-1');
INSERT INTO observations VALUES (1, 'memory-1', 'shop/wip', NULL, 'bugfix', 'Rounding', NULL, '["Floats drift"]',
    'Prices are whole cents.', '["gotcha"]', '["/srv/shop/price.py", "/etc/hosts"]', 1769932800000);
INSERT INTO session_summaries VALUES (1, 'memory-1', 'shop', 'Tax is rounded last.', 'Fixed it.', 1769932800000),
    (2, 'memory-1', 'shop', '', 'Ran the tests.', 1769932800000)
"""
STORES = {
    "Engram": (".engram/index.sqlite", ENGRAM, 2),
    "MemHub": (".memhub/memory.db", MEMHUB, 1),
    "claude-mem": (".claude-mem/claude-mem.db", CLAUDE_MEM, 2),
}


def run_sql(path, script):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", newline="\r\n")
    return path


def cards(cli):
    ids = [card["id"] for card in cli.json("cards", "list")["cards"]]
    return {card["title"]: card for card in cli.json("cards", "get", *ids)["cards"]} if ids else {}


@pytest.fixture
def shop(home):
    folder = repository(home / "shop")
    ClaudeLog(home, folder).prompt("Start the shop").reply("Started.")
    return folder


@pytest.mark.parametrize("tool", STORES)
def test_a_store_is_pointed_out_imported_once_and_left_as_it_was(tool, home, shop, cli):
    name, script, count = STORES[tool]
    path = run_sql(home / name, script)
    before = path.read_bytes()
    assert f"{tool} store: `backstory import ~/{name}`" in cli.text("setup", "--yes")
    assert cli.json("import", path, "--dry-run")["added"] == count
    assert cards(cli) == {}
    assert cli.json("import", path.parent)["added"] == count
    assert cli.json("import", path)["unchanged"] == count
    (card,) = (card for card in cards(cli).values() if "whole cents" in card["body"])
    assert (card["project_root"], card["created"][:19]) == (str(shop), "2026-02-01T08:00:00")
    assert [tie["path"] for tie in card["about"]] == ([] if tool == "Engram" else ["price.py"])
    assert TOKEN not in json.dumps(card)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]
    assert cli.json("setup", "--yes")["importable"] == []


def test_changes_on_either_side_are_kept(home, cli):
    path = run_sql(home / "copy.db", ENGRAM)
    cli.text("import", path)
    assert cli.json("cards", "get", "old-1")["cards"][0]["successor"] == "new-1"
    cli.text("cards", "edit", "new-1", "--title", "Cents")
    cli.text("cards", "rm", "old-1", "--yes")
    run_sql(path, "UPDATE insights SET importance = 1")
    report = cli.json("import", path)
    assert (report["updated"], report["left_out"]) == (1, {"deleted": 1})
    assert [(title, card["importance"]) for title, card in cards(cli).items()] == [("Cents", 1)]


def test_a_damaged_or_unknown_store_imports_nothing(home, cli):
    assert "of none of these" in cli.error("import", run_sql(home / "other.db", "CREATE TABLE notes (text)"))
    path = run_sql(home / "index.sqlite", ENGRAM)
    path.write_bytes(path.read_bytes()[:-100])
    assert "cut short" in cli.error("import", path)
    assert cards(cli) == {}


def test_claude_codes_memories_go_to_their_project(home, shop, cli):
    (folder,) = (home / ".claude/projects").iterdir()
    note = "---\nname: cents\ndescription: Keep prices in cents\ntype: feedback\n---\nFloats drift.\n"
    write(folder / "memory/cents.md", note)
    index = "# Memory\n\n- [Cents](cents.md) — prices\n\n## Build\nRun:\n```sh\n# first\nmake\n```\n"
    write(folder / "memory/MEMORY.md", index)
    write(home / ".claude/projects/-srv-gone/memory/old.md", "# Old\nThe queue is drained at night.")
    assert cli.json("import", folder / "memory")["added"] == 2
    assert cli.json("import", home / ".claude")["added"] == 1
    found = cards(cli)
    assert {title: card["project_name"] for title, card in found.items()} == {
        "Keep prices in cents": "shop",
        "Build": "shop",
        "Old": "-srv-gone",
    }
    assert found["Keep prices in cents"]["category"] == "feedback"
    write(folder / "memory/cents.md", note.replace("drift", "lose money"))
    assert cli.json("import", home / ".claude", "--project", shop)["updated"] == 2
    assert cards(cli)["Old"]["project_name"] == "shop"


def test_an_agents_other_notes_are_no_memories_but_a_copied_folder_is(home, cli):
    write(home / ".claude/commands/review.md", "Review the change.")
    assert cli.json("import", home / ".claude")["found"] == 0
    write(home / "saved/MEMORY.md", "- [Cents](cents.md)")
    write(home / "saved/cents.md", "---\nname: Cents\n---\nFloats drift.")
    cli.text("import", home / "saved")
    assert list(cards(cli)) == ["Cents"]


def test_the_memories_of_codex_and_gemini(home, shop, cli):
    group = f"# Task Group: Prices\napplies_to: cwd={shop}; reuse_rule=always\n\n## Reusable knowledge\n- Use cents.\n"
    write(home / ".codex/memories/MEMORY.md", group)
    write(
        home / ".gemini/GEMINI.md", "Be brief.\n\n## Gemini Added Memories\n- Tabs are wide.\n\n## Style\n- Be kind.\n"
    )
    cli.text("import", home / ".codex")
    cli.text("import", home / ".gemini/GEMINI.md")
    assert [(card["project_name"], card["body"][-10:]) for _, card in sorted(cards(cli).items())] == [
        ("global", " are wide."),
        ("shop", "Use cents."),
    ]


def test_vaults_and_json_lines_go_to_the_card_import(home, cli):
    write(home / "notes/Queue.md", "The queue is drained at night.")
    line = json.dumps({"title": "Cents", "body": "Prices are whole cents."}) + "\n"
    assert cli.json("import", home / "notes")["added"] == 1
    many = "".join(json.dumps({"title": f"Note {number}", "body": "Text " * 9}) + "\n" for number in range(900))
    (home / "spoilt.jsonl").write_bytes(many.encode() + b'{"title": "bl\xe9"}\n')
    assert "not UTF-8" in cli.error("import", home / "spoilt.jsonl")
    assert cli.json("import", write(home / "cards.jsonl", line))["added"] == 1
    assert sorted(cards(cli)) == ["Cents", "Queue"]


ODD_CELLS = ["NULL", "x'ff00'", "CAST(x'e4bb' AS TEXT)", "1e300", "-5", "'[[1], {}]'", "printf('%.*c', 5000, '[')"]


@settings(max_examples=EXAMPLES)
@given(tool=st.sampled_from(sorted(STORES)), cell=st.sampled_from(ODD_CELLS), data=st.data())
def test_whatever_a_cell_holds_every_card_is_accounted_for(backstory, home, tool, cell, data):
    _, script, count = STORES[tool]
    (home / "store.db").unlink(missing_ok=True)
    with closing(sqlite3.connect(run_sql(home / "store.db", script))) as db, db:
        sql = """SELECT t.name, c.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
                 WHERE NOT c.pk AND c.name != 'learned'"""  # a summary that has learned nothing is no card
        table, column = data.draw(st.sampled_from(db.execute(sql).fetchall()))
        db.execute(f"UPDATE OR IGNORE {table} SET {column} = {cell} WHERE rowid = 1")
    report = backstory.import_(home / "store.db", dry_run=True)
    assert report.found == report.added + len(report.skipped) + sum(report.left_out.values()) == count


def test_cards_that_their_tool_has_deleted_are_counted(cli, home):
    run_sql(home / ".memhub/memory.db", f"{MEMHUB}; UPDATE knowledge_items SET status = 'deleted'")
    assert "0 added, 1 left out as deleted" in cli.text("import", home / ".memhub")


def test_a_memory_whose_description_is_not_valid_yaml_is_imported(cli, home):
    write(home / "memory/MEMORY.md", "- [Money](money.md)\n")
    write(home / "memory/money.md", "---\ndescription: Money: whole cents\ntype: feedback\n---\nFloats drift.\n")
    assert cli.json("import", home / "memory")["skipped"] == []
    assert cards(cli)["Money: whole cents"]["category"] == "feedback"


@pytest.mark.parametrize(
    ("old", "new"), [("\n", "\r"), ("\n", " \n"), ("- ", "* "), ("Added Memories", "added memories")]
)
def test_how_a_list_of_memories_was_saved_changes_nothing(old, new, cli, home):
    text = "Be brief.\n\n## Gemini Added Memories\n- Use cents\n- Deploy on Tuesdays\n"
    (home / ".gemini").mkdir()
    (home / ".gemini/GEMINI.md").write_bytes(text.replace(old, new).encode())
    cli.text("import", home / ".gemini")
    assert set(cards(cli)) == {"Use cents", "Deploy on Tuesdays"}
