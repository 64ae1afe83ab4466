"""What is particular to Cowork, Devin, Grok, Hermes, oh-my-pi, OpenClaw, OpenHands, Trae, Vibe and Warp."""

import gzip
from contextlib import closing

import apsw
import pytest
import zstandard
from support.agent_logs import chat_databases, documents, event_lines, fork_lines, lines
from support.agent_logs.script import CACHED, INPUT, OUTPUT, START, conversation, dumps, protobuf, save, save_rows, text

PARENT, CHILD = conversation(1, turns=1), conversation(2, turns=1)


def run(log, sql, *values):
    with closing(apsw.Connection(str(log))) as db:
        return db.execute(sql, values).fetchall()


def family(sessions):
    return {key: session["parent"] for key, session in sessions().items()}


def test_doctor_names_the_absent_agents_in_one_line(home, cli, write_settings):
    folder = chat_databases.hermes(home, PARENT).parent.relative_to(home).as_posix()
    write_settings('[sources]\ndisabled = ["zed"]')
    shown = cli.text("doctor").splitlines()
    assert [line.split()[0] for line in shown if f"~/{folder}" in line.replace("\\", "/")] == ["Hermes"]
    (absent,) = (line for line in shown if "Warp" in line)
    assert absent.startswith("No logs found: Aider, ")
    assert "Hermes" not in absent
    assert "Switched off: Zed." in shown


def test_cowork_files_get_their_paths_on_the_host(home, sessions, shown):
    fork_lines.cowork(home, conversation(turns=1, cwd="/sessions/calm-otter/mnt/shop"))
    save(
        home / fork_lines.COWORK / f"local_{PARENT.id}.json", {"title": "Prices", "userSelectedFolders": ["/srv/shop"]}
    )
    assert [(session["title"], session["cwd"]) for session in sessions().values()] == [("Prices", "/srv/shop")]
    read, _, edit = (message for message in shown(PARENT.id) if message.tool)
    assert [*read.files_read, edit.edits[0].path] == ["/srv/shop/price0.py"] * 2


def test_a_devin_subagent_is_a_chain_of_its_own(home, sessions, said):
    log = chat_databases.devin(home, PARENT)
    asked = {"message_id": "m1", "role": "user", "content": "Find the tests", "metadata": {"is_user_input": None}}
    answer = {"message_id": "m2", "role": "assistant", "content": "In tests/"}
    nodes = [(None, PARENT.id, 50, None, asked, START // 1000), (None, PARENT.id, 51, 50, answer, START // 1000)]
    save_rows(log, "", message_nodes=nodes, subagent_heads=[(PARENT.id, "a1", 51)])
    assert family(sessions) == {PARENT.id: None, f"{PARENT.id}-a1": PARENT.id}
    assert said(f"{PARENT.id}-a1") == [("user", "Find the tests"), ("assistant", "In tests/")]


def test_grok_without_a_stream_is_read_from_the_models_messages(home, said):
    log = event_lines.grok(home, PARENT)
    messages = [
        {"type": "user", "content": [text("Rules")], "synthetic_reason": "project_instructions"},
        {"type": "user", "content": [text("<user_query>\nFix it\n</user_query>")]},
        {"role": "assistant", "content": "Fixed."},
    ]
    save(log.with_name("chat_history.jsonl"), messages)
    log.unlink()
    assert said(PARENT.id) == [("user", "Fix it"), ("assistant", "Fixed.")]


def test_a_grok_child_is_listed_by_its_parent(home, sessions):
    save(event_lines.grok(home, PARENT).with_name("subagents") / CHILD.id / "meta.json", {})
    event_lines.grok(home, conversation(2, turns=1, cwd="/srv/worktree"), session_kind="subagent")
    assert family(sessions) == {PARENT.id: None, CHILD.id: PARENT.id}


def test_a_hermes_skill_is_kept_as_it_was_typed(home, said):
    script = conversation(turns=1)
    script.turns[0].prompt = (
        '[IMPORTANT: The user has invoked the "review" skill, indicating more.]\n\nRead it all.\n\n'
        "The user has provided the following instruction alongside the skill invocation: the prices"
    )
    chat_databases.hermes(home, script)
    assert said(script.id)[0] == ("user", "/review the prices")


def test_what_hermes_writes_again_at_a_compaction_is_read_once(home, shown):
    log = chat_databases.hermes(home, PARENT)
    prompt, later = PARENT.turns[0].prompt, PARENT.time / 1000 + 60
    run(log, "UPDATE messages SET compacted = 1")
    save_rows(log, "", messages=[(None, PARENT.id, "user", "[CONTEXT SUMMARY]: prices", None, None, later, 0)])
    copy = "INSERT INTO messages SELECT NULL, session_id, role, content, tool_call_id, tool_calls, ?, 0 FROM messages"
    run(log, copy + " WHERE compacted", later)
    run(log, copy + " WHERE id = 1", later + 60)  # the user really says it again
    messages = shown(PARENT.id)
    assert [message.text for message in messages if message.role == "user"] == [prompt, prompt]
    assert len([message for message in messages if message.tool]) == 3


def test_hermes_counts_each_model_and_its_side_tasks(home, sessions):
    rows = [(PARENT.id, "gpt-5-mini", "", INPUT, OUTPUT, CACHED), (PARENT.id, "gpt-5-mini", "title", 7, 3, 0)]
    save_rows(chat_databases.hermes(home, PARENT), "", session_model_usage=rows)
    session = sessions()[PARENT.id]
    assert (session["input_tokens"], session["output_tokens"]) == (4 * INPUT + 7, 4 * OUTPUT + 3)


def test_half_a_character_in_a_hermes_prompt_is_replaced(home, said):
    log = chat_databases.hermes(home, PARENT)
    run(log, "UPDATE messages SET content = CAST(? AS TEXT) WHERE id = 1", b"Price \xe4\xbb")
    assert said(PARENT.id)[0] == ("user", "Price \ufffd")


@pytest.mark.parametrize(
    "details",
    [{"oldText": "a + b\n", "newText": "a * b\n"}, {"diff": "-12|a + b\n+12|a * b"}],
    ids=["whole-texts", "numbered-diff"],
)
def test_an_omp_edit_by_line_hashes_is_taken_from_its_result(home, shown, details):
    log = fork_lines.omp(home, PARENT)
    call = {"type": "toolCall", "id": "h", "name": "edit", "arguments": {"input": "[tax.py#1F2E]"}}
    result = {"role": "toolResult", "toolCallId": "h", "details": details | {"path": "tax.py"}}
    with log.open("a") as file:
        for message in ({"role": "assistant", "content": [call]}, result):
            file.write(dumps({"type": "message", "message": message}) + "\n")
    (edit,) = shown(PARENT.id)[-1].edits
    assert (edit.path, edit.old, edit.new) == ("/srv/shop/tax.py", "a + b", "a * b")


def test_an_omp_child_lies_in_its_parents_folder(home, sessions):
    save(fork_lines.omp(home, PARENT).with_suffix("") / "FindTests.jsonl", lines.pi_entries(CHILD))
    assert family(sessions) == {PARENT.id: None, CHILD.id: PARENT.id}
    assert sessions()[PARENT.id]["title"] == "Prices"


def test_an_openclaw_prompt_is_kept_without_the_gateways_envelope(home, said):
    script = conversation(turns=2)
    sender = 'Sender (untrusted metadata):\n```json\n{"id": "42"}\n```\n\n'
    script.turns[0].prompt = sender + "[Thu 2026-05-28 20:00 GMT+8] Fix the price\n[message_id: 7]"
    script.turns[1].prompt = "Read HEARTBEAT.md if it exists."
    log = fork_lines.openclaw(home, script)
    log.rename(f"{log}.reset.2026-05-29T00-00-00.000Z")
    assert [words for role, words in said(script.id) if role == "user"] == ["Fix the price"]


def test_openclaw_rows_may_be_compressed_and_outrank_the_files_that_they_came_from(home, sessions):
    fork_lines.openclaw(home, PARENT)
    chat_databases.openclaw(home, PARENT)
    log = chat_databases.openclaw(home, CHILD, spawned_by=f"agent:main:{PARENT.id}")
    for rowid, event in run(log, "SELECT rowid, event_json FROM transcript_events"):
        packed = zstandard.compress(event.encode())
        run(log, "UPDATE transcript_events SET event_json = NULL, event_zstd = ? WHERE rowid = ?", packed, rowid)
    assert family(sessions) == {PARENT.id: None, CHILD.id: PARENT.id}
    assert [(found["user_messages"], found["output_tokens"]) for found in sessions().values()] == [(1, 4 * OUTPUT)] * 2


def test_an_openhands_child_lies_in_its_parents_folder(home, sessions):
    parent, child = (session.id.replace("-", "") for session in (PARENT, CHILD))
    documents.openhands(home, PARENT)
    documents.openhands(home, CHILD, below=f"{parent}/subagents")
    assert family(sessions) == {parent: None, child: parent}


def test_traes_encrypted_conversations_are_reported(home, cli):
    chat_databases.trae_editor(home, PARENT)
    save(home / ".config/Trae/ModularData/ai-agent/database.db", "not SQLite")
    assert "encrypts its newer conversations" in cli.text("doctor")


def test_a_vibe_session_after_a_compaction_does_not_count_its_parents_tokens(home, sessions):
    event_lines.vibe(home, PARENT)
    summary = {"role": "user", "content": "Summary so far", "injected": True}
    event_lines.vibe(home, CHILD, [summary], parent_session_id=PARENT.id, stats={"session_completion_tokens": 50})
    assert sessions()[CHILD.id]["output_tokens"] == 50 - 4 * OUTPUT


def test_a_vibe_chunk_may_be_compressed_and_a_newer_layout_is_reported(home, cli, said):
    chunk = documents.vibe_snapshot(home, PARENT)
    chunk.with_suffix(".json.gz").write_bytes(gzip.compress(chunk.read_bytes()))
    chunk.unlink()
    save(chunk.parents[2] / CHILD.id / "CURRENT", {"layout": "log", "store_format_minor": 12})
    assert said(PARENT.id)[0] == ("user", PARENT.turns[0].prompt)
    assert "a newer version of Vibe wrote it" in cli.text("doctor")


def test_a_warp_subtask_is_a_child_and_an_early_conversation_has_its_prompts(home, sessions, said):
    log = chat_databases.warp(home, PARENT)
    reply = protobuf((3, protobuf((1, "Found them"))))
    task = protobuf((1, "subtask"), (3, protobuf((1, f"t{PARENT.id}"))), (5, reply))
    run(log, "DELETE FROM agent_tasks")
    save_rows(log, "", agent_tasks=[("subtask", PARENT.id, task)])
    assert family(sessions) == {PARENT.id: None, "subtask": PARENT.id}
    assert said(PARENT.id) == [("user", PARENT.turns[0].prompt)]
    assert said("subtask") == [("assistant", "Found them")]
