"""The traps in the logs of agents that run in a terminal."""

import json
from contextlib import closing
from hashlib import md5

import apsw
import pytest
from support.agent_logs import FORMATS
from support.agent_logs.script import START, conversation, dumps, iso, protobuf, save, save_rows, text
from support.logs import CodexLog

from backstory.agents.base.formats.gemini import AFTER_SUMMARY


def tokens(session):
    return tuple(session[f"{kind}_tokens"] for kind in ("input", "output", "cache_read", "cache_write"))


def append(log, *records):
    with log.open("ab") as file:
        file.write("".join(dumps(record) + "\n" for record in records).encode())


def qwen_reply(uuid, **more):
    return {"type": "assistant", "uuid": uuid, "message": {"parts": [{"text": "Hi"}]}, **more}


def test_qwen_adds_thoughts_only_where_the_total_says_so(home, sessions):
    counts = {"promptTokenCount": 100, "candidatesTokenCount": 20, "thoughtsTokenCount": 5}
    for name, total in (("openai", 120), ("gemini", 125)):
        reply = qwen_reply(name, usageMetadata=counts | {"totalTokenCount": total})
        save(home / f".qwen/projects/p/chats/archive/{name}.jsonl", [reply])
    assert {name: found["output_tokens"] for name, found in sessions().items()} == {"openai": 20, "gemini": 25}


def test_qwen_telemetry_counts_only_where_replies_have_no_usage(home, sessions):
    event = {"event.name": "qwen-code.api_response", "input_token_count": 50, "output_token_count": 7}
    logs = {}
    for name in ("old", "new"):
        telemetry = {"type": "system", "uuid": name, "subtype": "ui_telemetry", "systemPayload": {"uiEvent": event}}
        logs[name] = save(home / f".qwen/projects/p/chats/{name}.jsonl", [telemetry])
    sessions()
    append(logs["old"], qwen_reply("a"))
    append(logs["new"], qwen_reply("b", usageMetadata={"promptTokenCount": 50, "candidatesTokenCount": 7}))
    assert [tokens(found) for found in sessions().values()] == [(50, 7, 0, 0)] * 2


def test_qwen_joins_the_pieces_of_a_prompt(home, said):
    pieces = [{"type": "user", "uuid": uuid, "message": {"parts": [{"text": uuid}]}} for uuid in "aab"]
    save(home / ".qwen/projects/p/chats/s.jsonl", pieces)
    assert said("s") == [("user", "a\na"), ("user", "b")]


@pytest.mark.parametrize(
    ("report", "output", "ok"),
    [
        ("Command: a\nb\nDirectory: (root)\nOutput: (empty)\nError: (none)\nExit Code: 0\nSignal: (none)", "", True),
        ("Command: a\nDirectory: .\nOutput: No\nError: (none)\nExit Code: 2\nSignal: 0", "No\nExit Code: 2", False),
        ("Command: a\nDirectory: .\nStdout: (empty)\nStderr: No\nError: Gone", "Stderr: No\nError: Gone", True),
        ("<untrusted_context>\nOutput: 1\n2\nProcess Group PGID: 45\n</untrusted_context>", "1\n2", True),
        ("Error: (none)", "Error: (none)", True),
    ],
)
def test_qwen_and_gemini_keep_only_what_a_command_printed(home, sessions, report, output, ok, shown):
    call = {"id": "1", "name": "run_shell_command", "args": {"command": "a"}}
    answer = {"functionResponse": call | {"response": {"output": report}}}
    records = [qwen_reply("r", message={"parts": [{"functionCall": call}]})]
    save(home / ".qwen/projects/p/chats/q.jsonl", [*records, {"type": "tool_result", "message": {"parts": [answer]}}])
    calls = [call | {"status": "success", "result": [answer]}]
    save(home / ".gemini/tmp/p/chats/g.jsonl", [{"id": "1", "type": "gemini", "toolCalls": calls}])
    for session in sessions():
        (message,) = shown(session, "tool")
        assert (message.output or "", message.ok) == (output, ok)
    assert len(sessions()) == 2


@pytest.mark.parametrize("imported", [False, True])
def test_gemini_compression_repeats_and_invents_nothing(home, said, imported):
    def message(key, kind, words, **more):
        return {"id": key, "type": kind, "content": [{"text": words}], **more}

    originals = [message("1", "user", "Why?"), message("2", "gemini", "Because", tokens={"output": 1})]
    summary = [message("3", "user", "<state_snapshot>"), message("4", "gemini", AFTER_SUMMARY)]
    copies = [message("5", "user", "Why?"), message("6", "gemini", "Because"), {"$patch": {"removeIds": ["1", "2"]}}]
    lines = [*originals * (not imported), *summary, *copies, message("7", "user", "Why?")]
    save(home / ".gemini/tmp/p/chats/s.jsonl", lines)
    talk = [pair for pair in said("s") if pair[0] != "note"]
    assert talk == [("user", "Why?"), ("assistant", "Because"), ("user", "Why?")]


def test_codex_summary_for_compaction_is_no_reply(home, said):
    summary = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "So far"}]}
    log = CodexLog(home).prompt("Why?")
    append(log.path, {"type": "response_item", "payload": summary, "metadata": {"compaction_output": True}})
    assert said(log.id) == [("user", "Why?"), ("note", "So far")]


def test_opencode_notes_in_the_newer_table_do_not_hide_the_conversation(home, sessions):
    log = FORMATS["opencode"].write(home, script := conversation())
    with closing(apsw.Connection(str(log))) as db:
        db.execute("CREATE TABLE session_message (id, session_id, type, time_created, time_updated, data)")
        db.execute("INSERT INTO session_message VALUES (1, ?, 'shell', 0, 0, ?)", (script.id, '{"command": "ls"}'))
    assert sessions()[script.id]["user_messages"] == len(script.turns)


@pytest.mark.parametrize(
    ("written", "title"),
    [("Plain: 1", "Plain: 1"), ("'It''s #1'", "It's #1"), ('"\\u4ef7"', "价"), (">-\n  Two\n  lines", "Two lines")],
)
def test_copilot_titles_are_yaml(home, sessions, written, title):
    log = save(home / ".copilot/session-state/s/events.jsonl", [copilot_event("a", "user.message", content="Hi")])
    save(log.with_name("workspace.yaml"), f"name: {written}\ncwd: /srv/app\n")
    assert (sessions()["s"]["title"], sessions()["s"]["cwd"]) == (title, "/srv/app")


def copilot_event(key, kind, **data):
    return {"type": kind, "id": key, "timestamp": iso(START), "data": data}


def copilot_shutdown(key, whole_input, output):
    usage = {"inputTokens": whole_input, "outputTokens": output, "cacheReadTokens": whole_input // 2}
    return copilot_event(key, "session.shutdown", modelMetrics={"gpt-5": {"usage": usage, "requests": {"count": 3}}})


@pytest.mark.parametrize("added", ["", '\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\n<Hi>'])
def test_copilot_keeps_only_what_a_command_printed(home, sessions, added, shown):
    start = copilot_event("a", "tool.execution_start", toolCallId="1", toolName="bash", arguments={"command": "a"})
    result = {"content": f"No\n<shellId: 0 completed with exit code 2>{added}"}
    end = copilot_event("b", "tool.execution_complete", toolCallId="1", success=True, result=result)
    save(home / ".copilot/session-state/s.jsonl", [start, end])
    sessions()
    (message,) = shown("s", "tool")
    assert (message.output, message.ok) == ("No\nExit Code: 2", False)


def test_copilot_running_totals_are_counted_once(home, sessions):
    def reply(key, output):
        return copilot_event(key, "assistant.message", content="Hi", model="gpt-5", outputTokens=output, apiCallId=key)

    log = save(home / ".copilot/session-state/flat.jsonl", [reply("a", 7), reply("a", 7)])
    assert (tokens(sessions()["flat"]), sessions()["flat"]["assistant_messages"]) == ((0, 7, 0, 0), 1)
    append(log, copilot_shutdown("s1", 100, 7), reply("b", 3), copilot_shutdown("s2", 300, 10))
    assert tokens(sessions()["flat"]) == (150, 10, 150, 0)
    append(log, reply("c", 2), copilot_shutdown("restarted", 20, 2))
    assert tokens(sessions()["flat"]) == (160, 12, 160, 0)


def test_copilot_undo_cuts_the_log_which_then_grows_again(home, said):
    lines = [copilot_event(word, "user.message", content=word) for word in ("one", "two", "six", "ten")]
    log = home / ".copilot/session-state/s/events.jsonl"
    save(log, [*lines[:2], copilot_event("k", "user.message", content="A skill", source="skill-pdf")])
    assert said("s") == [("user", "one"), ("user", "two")]
    save(log, [lines[0], *lines[2:], lines[2]])
    assert [words for _, words in said("s")] == ["one", "two", "six", "ten"]


def test_kimi_falls_back_to_the_context_and_finds_a_remote_folder(home, said, sessions):
    save(home / ".kimi/kimi.json", {"work_dirs": [{"path": "/srv/app"}]})
    context = [
        {"role": "_usage", "token_count": 900},
        {"role": "user", "content": "<system>Checkpoint</system>"},
        {"role": "user", "content": "Why?"},
        {"role": "assistant", "content": [{"type": "think", "think": "Hm"}, text("Because")]},
    ]
    save(home / f".kimi/sessions/ssh_{md5(b'/srv/app').hexdigest()}/s/context.jsonl", context)
    assert said("s") == [("user", "Why?"), ("thinking", "Hm"), ("assistant", "Because")]
    assert sessions()["s"]["cwd"] == "/srv/app"


@pytest.mark.parametrize("start", ["s/context", "s"])
def test_early_kimi_children_are_contexts_beside_their_parents(home, said, sessions, start):
    save(home / f".kimi/sessions/0/{start}.jsonl", [{"role": "user", "content": "Why?"}])
    save(home / f".kimi/sessions/0/{start}_sub_1.jsonl", [{"role": "user", "content": "Work"}])
    assert {key: found["parent"] for key, found in sessions().items()} == {"s": None, "s:sub_1": "s"}
    assert said("s:sub_1") == [("user", "Work")]


def test_a_kimi_fork_costs_nothing_again(home, sessions):
    log = FORMATS["kimi-cli"].write(home, conversation())
    save(log.parents[1] / "0/wire.jsonl", log.read_text("utf-8"))
    save(log.parents[1] / "0/state.json", {"custom_title": "Fork: Question"})
    assert {key: found["output_tokens"] for key, found in sessions().items()} == {"0": 0, log.parent.name: 60}


def test_a_kimi_child_without_a_file_is_read_from_its_parent(home, said, sessions):
    event = {"agent_id": "a1", "event": {"type": "TurnBegin", "payload": {"user_input": "Work"}}}
    save(home / ".kimi/sessions/0/s/wire.jsonl", [{"message": {"type": "SubagentEvent", "payload": event}}])
    assert (said("a1"), said("s"), sessions()["a1"]["parent"]) == ([("user", "Work")], [], "s")


def test_a_session_that_kimi_code_imported_shows_once_until_it_goes_on(home, sessions):
    script = conversation()
    FORMATS["kimi-cli"].write(home, script)
    folder = home / f".kimi-code/sessions/wd_shop_0/ses_{script.id}"
    save(folder / "state.json", {"custom": {"imported_from_kimi_cli": True}})
    message = {"type": "context.append_message", "message": {"role": "user", "content": [text("Question")]}}
    log = save(folder / "agents/main/wire.jsonl", [message])
    assert list(sessions()) == [script.id]
    append(log, {"type": "turn.prompt"}, message)
    assert sessions()[f"ses_{script.id}"]["parent"] == script.id


def test_pi_counts_requests_outside_the_conversation(home, sessions):
    log = FORMATS["pi"].write(home, script := conversation(turns=1))
    spent = {"timestamp": iso(START), "usage": {"output": 100}}
    append(log, {"type": "compaction", "id": "c", "summary": "So far"} | spent, {"type": "usage", "id": "u"} | spent)
    assert sessions()[script.id]["output_tokens"] == 220


def test_commandcode_2_finds_its_folder_from_the_files_it_read(home, sessions, shown):
    call = {"type": "tool-call", "toolCallId": "1", "toolName": "read_file", "input": '{"filePath": "/dev/myApp/a.ts"}'}
    result = {"type": "tool-result", "toolCallId": "1", "output": {"type": "error-text", "value": "No such file"}}
    lines = [{"role": "assistant", "content": [call]}, {"role": "tool", "content": [result]}]
    save(home / ".commandcode/projects/dev-my-app/s.jsonl", lines)
    save(home / ".commandcode/projects/dev-my-app/s.prompts.jsonl", [{"role": "user", "content": "Again"}])
    assert [found["cwd"] for found in sessions().values()] == ["/dev/myApp"]
    (message,) = shown("s", "tool")
    assert (message.output, message.ok) == ("No such file", False)


def test_droid_hides_injected_text_and_follows_its_settings(home, said, sessions):
    def message(*texts, **more):
        return {"type": "message", "message": {"role": "user", "content": list(map(text, texts)), **more}}

    start = {"type": "session_start", "callingSessionId": "boss"}
    typed = message("<system-reminder>Rules</system-reminder>", "Go")
    save(home / ".factory/sessions/s.jsonl", [start, message("Context", visibility="llm_only"), typed])
    assert said("s") == [("user", "Go")]
    assert (sessions()["s"]["parent"], sessions()["s"]["input_tokens"]) == ("boss", None)
    usage = {"tokenUsage": {"inputTokens": 7}, "inclusiveTokenUsage": {"inputTokens": 99}}
    save(home / ".factory/sessions/s.settings.json", usage)
    assert sessions()["s"]["input_tokens"] == 7


def test_amp_counts_messages_or_the_ledger(home, sessions):
    ledger = {"usageLedger": {"events": [{"tokens": {"input": 3, "output": 4}}]}}
    usage = {"model": "gpt-5", "inputTokens": 1, "cacheCreationInputTokens": 2, "outputTokens": 4}
    for name, more in (("both", {"usage": usage}), ("ledger", {})):
        messages = [{"role": "assistant", "content": [text("Hi")], **more}]
        save(home / f".local/share/amp/threads/{name}.json", {"messages": messages, **ledger})
    save(home / ".local/share/amp/threads/stub.json", {"id": "stub", "messages": []})
    assert [tokens(found) for found in sessions().values()] == [(3, 4, 0, 0)] * 2


def test_goose_prefers_its_database_and_reads_times_as_utc(home, sessions, said):
    about = {"working_dir": "/srv/a", "input_tokens": 9, "accumulated_input_tokens": 50, "accumulated_output_tokens": 3}
    hidden = {"role": "user", "content": [text("Summary")], "metadata": {"userVisible": False}}
    lines = [about | {"updated_at": "2026-05-01 10:00:00"}, {"role": "user", "content": [text("Old")]}, hidden]
    script = conversation()
    folder = FORMATS["goose"].write(home, script).parent
    for name in ("legacy", script.id):
        save(folder / f"{name}.jsonl", lines)
    assert (said("legacy"), tokens(sessions()["legacy"])) == ([("user", "Old")], (50, 3, 0, 0))
    assert sessions()["legacy"]["ended"].startswith("2026-05-01T10:00:00")
    assert sessions()[script.id]["user_messages"] == 4  # with the prompt that only the older file has


def test_crush_hides_title_sessions_and_is_found_in_the_current_folder(home, sessions, monkeypatch):
    log = FORMATS["crush"].write(home, script := conversation())
    save_rows(log, "", sessions=[("title-1", script.id, "", 0, 1, 1), ("m$$t", script.id, "", 0.1, 1, 1)])
    (home / "app").mkdir()
    log.parent.rename(home / "app/.crush")
    monkeypatch.chdir(home / "app")
    found = {key: (session["parent"], session["cwd"]) for key, session in sessions().items()}
    assert found == {script.id: (None, str(home / "app")), "m$$t": (script.id, str(home / "app"))}


AIDER = """
# aider chat started at 2026-04-25 21:00:00

> aider --message two
lines··
> Main model: sonnet with diff edit format··

#### /add a.py··
> Added a.py to the chat··

#### Explain··
####···
#### this··

<thinking-content-1a>
Hm
</thinking-content-1a>

#### A heading
> A quote

> Tokens: 12k sent, 2.5k cache write, 8.0k cache hit, 16 received.
Cost: $0.02 message, $0.50 session.··

#### <blank>··

# aider chat started at 2026-04-25 22:00:00

> aider··
""".replace("·", " ")


def test_aider_tells_its_own_lines_from_a_reply(home, said, sessions, monkeypatch):
    save(home / "app/.aider.chat.history.md", AIDER)
    for folder in ("app/.git", "app/src"):
        (home / folder).mkdir()
    assert sessions() == {}
    monkeypatch.chdir(home / "app/src")
    ((key, session),) = sessions().items()
    assert (session["cwd"], session["model"], tokens(session)) == (str(home / "app"), "sonnet", (1500, 16, 8000, 2500))
    reply = ("assistant", "#### A heading\n> A quote")
    assert said(key) == [("note", "/add a.py"), ("user", "Explain\n\nthis"), ("thinking", "Hm"), reply]

    monkeypatch.chdir(home)
    (home / "app").rename(home / "moved")
    monkeypatch.chdir(home / "moved")
    assert [(key, found["cwd"]) for key, found in sessions().items()] == [(key, str(home / "moved"))]


def antigravity_steps(home, name, *steps, file="transcript.jsonl"):
    lines = [{"step_index": n, "created_at": iso(START), "source": "MODEL"} | step for n, step in enumerate(steps)]
    save(home / f".gemini/antigravity-cli/brain/{name}/.system_generated/logs/{file}", lines[::-1])


def test_antigravity_links_a_child_and_finds_folders(home, sessions, said):
    def prompt(words):
        return {"type": "USER_INPUT", "source": "USER_EXPLICIT", "content": f"<USER_REQUEST>{words}</USER_REQUEST>"}

    started = dumps({"conversationId": "child", "workspaceUris": ["file:///srv/my%20app"]})
    antigravity_steps(home, "parent", prompt("Delegate"), {"type": "INVOKE_SUBAGENT", "content": started})
    antigravity_steps(home, "child", prompt("Cut short"))
    antigravity_steps(home, "child", prompt("Work"), prompt("More"), file="transcript_full.jsonl")
    typed = {"display": "Delegate", "timestamp": START, "workspace": "/srv/a"}
    save(home / ".gemini/antigravity-cli/history.jsonl", [typed])
    save(
        home / ".engram/cache/antigravity/parent.jsonl",
        [{"id": "parent", "cwd": "/x"}, {"role": "user", "content": "Old"}],
    )
    found = {key: (session["parent"], session["cwd"]) for key, session in sessions().items()}
    assert found == {"parent": (None, "/srv/a"), "child": ("parent", "/srv/my app")}
    assert said("child") == [("user", "Work"), ("user", "More")]


def test_antigravity_without_a_transcript_is_read_from_its_database(home, said, sessions):
    steps = [(0, 14, protobuf((19, protobuf((2, "Why?"))))), (1, 15, protobuf((20, protobuf((1, "Because")))))]
    about = protobuf((1, protobuf((1, "file:///srv/app"), (4, "main"))))
    schema = "CREATE TABLE steps (idx, step_type, step_payload); CREATE TABLE trajectory_metadata_blob (data)"
    save_rows(home / ".gemini/antigravity/conversations/s.db", schema, steps=steps, trajectory_metadata_blob=[(about,)])
    assert said("s") == [("user", "Why?"), ("assistant", "Because")]
    assert sessions()["s"]["cwd"] == "/srv/app"


@pytest.mark.parametrize("placeholder", ["title", "sessionTitle"])
def test_droids_placeholder_is_no_title(cli, home, placeholder):
    titles = {"title": "Round totals", "sessionTitle": "Round totals"} | {placeholder: "New Session"}
    prompt = {"type": "message", "message": {"role": "user", "content": "The cents are off"}}
    log = home / ".factory/sessions/-srv-shop/d1.jsonl"
    log.parent.mkdir(parents=True)
    log.write_text(f"{json.dumps({'type': 'session_start', **titles})}\n{json.dumps(prompt)}\n", encoding="utf-8")
    assert [session["title"] for session in cli.json("sessions", "--all")["sessions"]] == ["Round totals"]
