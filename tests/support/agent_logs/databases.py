"""Writers for the formats that are SQLite databases."""

from hashlib import md5, sha256

import zstandard

from support.agent_logs.script import CACHED, INPUT, OUTPUT, dumps, iso, native, protobuf, save, save_rows, text

CURSOR_STORE = ".config/Cursor/User/globalStorage/state.vscdb"
KEY_VALUE_TABLES = """
    CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
    CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)"""


def cursor_editor(home, session):
    bubbles = {}
    for turn in session.turns:
        bubbles[turn.id] = {"type": 1, "text": turn.prompt, "createdAt": iso(turn.time)}
        for step in turn.steps:
            bubbles[step.id] = {"type": 2, "text": step.text, "createdAt": iso(step.time)}
            bubbles[step.id]["tokenCount"] = {"inputTokens": 0, "outputTokens": 0}
            if step.tool:
                result = {"output": step.output, "exitCode": 1} if step.failed else {"contents": step.output}
                call = {"name": step.name("read_file_v2", "run_terminal_cmd", "search_replace"), "status": "completed"}
                bubbles[step.id]["toolFormerData"] = call | {"rawArgs": dumps(step.given()), "result": dumps(result)}
    headers = [{"bubbleId": key, "type": bubble["type"]} for key, bubble in bubbles.items()]
    about = {"createdAt": session.time, "workspaceIdentifier": {"uri": {"fsPath": session.cwd}}}
    rows = [(f"bubbleId:{session.id}:{key}", bubble | {"bubbleId": key}) for key, bubble in bubbles.items()]
    rows.append((f"composerData:{session.id}", about | {"fullConversationHeadersOnly": headers}))
    return save_rows(home / CURSOR_STORE, KEY_VALUE_TABLES, cursorDiskKV=rows)


def cursor_cli(home, session):
    messages = []
    for turn in session.turns:
        messages.append({"role": "user", "content": [text(f"<user_query>{turn.prompt}</user_query>")]})
        for step in turn.calls:
            call = {"toolCallId": step.id, "toolName": step.name("Read", "Shell", "StrReplace")}
            result = "Exit code: 1\n" * step.failed + step.output
            messages.append(
                {"role": "assistant", "content": [{"type": "tool-call", **call, "args": step.given("path")}]}
            )
            messages.append({"role": "tool", "content": [{"type": "tool-result", **call, "result": result}]})
        messages.append({"role": "assistant", "content": [text(turn.reply)]})
    blobs = [dumps(message).encode() for message in messages]
    root = protobuf(*((1, sha256(blob).digest()) for blob in blobs))
    meta = dumps({"agentId": session.id, "latestRootBlobId": sha256(root).hexdigest()}).encode().hex()
    folder = home / ".cursor/chats" / md5(session.cwd.encode()).hexdigest() / session.id
    save(folder / "meta.json", {"cwd": session.cwd, "createdAtMs": session.time})
    schema = "CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB); CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT)"
    rows = [(sha256(blob).hexdigest(), blob) for blob in (*blobs, root)]
    return save_rows(folder / "store.db", schema, blobs=rows, meta=[("0", meta)])


def opencode(home, session, path=".local/share/opencode/opencode.db"):
    messages, parts = [], []

    def add(key, time, message, part):
        messages.append((key, session.id, time, time, message | {"time": {"created": time}}))
        parts.append((f"p{key}", key, session.id, time, time, part))

    tokens = {"input": INPUT, "output": OUTPUT, "reasoning": 0, "cache": {"read": CACHED, "write": 0}}
    for turn in session.turns:
        add(turn.id, turn.time, {"role": "user"}, text(turn.prompt))
        for step in turn.steps:
            state = {"status": "completed", "input": step.given("filePath", "oldString", "newString")}
            state |= {"output": step.output, "metadata": {"exit": int(step.failed)}}
            call = step.tool and {"type": "tool", "tool": step.name("read", "bash", "edit"), "state": state}
            add(
                step.id, step.time, {"role": "assistant", "modelID": "gpt-5", "tokens": tokens}, call or text(step.text)
            )
    schema = """
        CREATE TABLE session (id TEXT PRIMARY KEY, directory, title, version, time_created, time_updated);
        CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
        CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
        CREATE INDEX message_session ON message (session_id); CREATE INDEX part_session ON part (session_id)"""
    about = (session.id, session.cwd, "", "1.19.5", session.time, session.time)
    return save_rows(home / path, schema, session=[about], message=messages, part=parts)


def kilo(home, session):
    return opencode(home, session, ".local/share/kilo/kilo.db")


def goose(home, session):
    messages, ledger = [], []
    for turn in session.turns:
        messages.append((None, session.id, "user", [text(turn.prompt)], turn.time // 1000, None))
        for step in turn.steps:
            ledger.append((None, session.id, step.time // 1000, "gpt-5", INPUT + CACHED, OUTPUT, CACHED))
            if not step.tool:
                messages.append((None, session.id, "assistant", [text(step.text)], step.time // 1000, None))
                continue
            given = {"command": step.name("view", "", "str_replace")} | step.given("path", "old_str", "new_str")
            call = {"name": "developer__shell" if step.failed else "developer__text_editor", "arguments": given}
            result = {"status": "success", "value": {"content": [text(step.output)], "isError": step.failed}}
            request = {"type": "toolRequest", "id": step.id, "toolCall": {"status": "success", "value": call}}
            response = {"type": "toolResponse", "id": step.id, "toolResult": result}
            messages.append((None, session.id, "assistant", [request], step.time // 1000, None))
            messages.append((None, session.id, "user", [response], step.time // 1000, None))
    schema = """
        CREATE TABLE sessions (id TEXT PRIMARY KEY, name, working_dir, updated_at);
        CREATE TABLE messages (
            id INTEGER PRIMARY KEY, session_id, role, content_json, created_timestamp, metadata_json
        );
        CREATE TABLE usage_ledger (
            id INTEGER PRIMARY KEY, session_id, created_timestamp, model, input_tokens, output_tokens, cache_read_tokens
        );
        CREATE INDEX by_session ON messages (session_id); CREATE INDEX ledger_by_session ON usage_ledger (session_id)"""
    about = (session.id, "", session.cwd, iso(session.time)[:19].replace("T", " "))
    path = native(home, ".local/share/goose", "AppData/Roaming/Block/goose/data") / "sessions/sessions.db"
    return save_rows(path, schema, sessions=[about], messages=messages, usage_ledger=ledger)


def crush(home, session):
    messages = []

    def add(key, time, role, kind, **data):
        messages.append((key, session.id, role, [{"type": kind, "data": data}], "gpt-5", time // 1000, time // 1000))

    for turn in session.turns:
        add(turn.id, turn.time, "user", "text", text=turn.prompt)
        for step in turn.calls:
            name, output = step.name("view", "bash", "edit"), step.output + "\nExit code 1" * step.failed
            add(step.id, step.time, "assistant", "tool_call", id=step.id, name=name, input=dumps(step.given()))
            add(step.id + "r", step.time, "tool", "tool_result", tool_call_id=step.id, content=output, is_error=False)
        add(turn.steps[-1].id, turn.steps[-1].time, "assistant", "text", text=turn.reply)
    schema = """
        CREATE TABLE sessions (id TEXT PRIMARY KEY, parent_session_id, title, cost, created_at, updated_at);
        CREATE TABLE messages (id TEXT PRIMARY KEY, session_id, role, parts, model, created_at, updated_at);
        CREATE INDEX by_session ON messages (session_id)"""
    save(
        native(home, ".local/share", "AppData/Local") / "crush/projects.json",
        {"projects": [{"path": str(home), "data_dir": "crush-data"}]},
    )
    about = (session.id, None, "", 0.25, session.time // 1000, session.time // 1000)
    return save_rows(home / "crush-data/crush.db", schema, sessions=[about], messages=messages)


def zed(home, session, data_type="zstd"):
    messages = []
    for turn in session.turns:
        messages.append({"User": {"id": turn.id, "content": [{"Text": turn.prompt}]}})
        for step in turn.calls:
            use = {"id": step.id, "name": step.name("read_file", "terminal", "edit_file")}
            use["input"] = step.given("path", "old_text", "new_text") | (
                {"path": step.path[len("/srv/") :]} if step.path else {}
            )
            output = f'Command "{step.command}" failed with exit code 1.\n' * step.failed + step.output
            results = {step.id: {"is_error": False, "content": [{"Text": output}]}}
            messages.append({"Agent": {"content": [{"ToolUse": use}], "tool_results": results}})
        messages.append({"Agent": {"content": [{"Text": turn.reply}], "tool_results": {}}})
    count = 4 * len(session.turns)
    usage = {"input_tokens": INPUT * count, "output_tokens": OUTPUT * count, "cache_read_input_tokens": CACHED * count}
    data = dumps(
        {"version": "0.3.0", "model": {"model": "gpt-5"}, "cumulative_token_usage": usage, "messages": messages}
    )
    data = zstandard.ZstdCompressor(write_content_size=False).compress(data.encode()) if data_type == "zstd" else data
    schema = "CREATE TABLE threads (id TEXT PRIMARY KEY, summary, updated_at, data_type, data, parent_id, folder_paths)"
    row = (session.id, "", iso(session.time), data_type, data, None, session.cwd)
    return save_rows(home / ".local/share/zed/threads/threads.db", schema, threads=[row])


def zed_uncompressed(home, session):
    return zed(home, session, "json")


def kiro_database(home, session):
    history = []
    for turn in session.turns:
        content = {"Prompt": {"prompt": turn.prompt}}
        for step in turn.steps:
            user = {"timestamp": iso(step.time), "content": content}
            if not step.tool:
                history.append({"user": user, "assistant": {"Response": {"content": step.text}}})
                continue
            given = {"command": "str_replace"} if step.old else {}
            use = {"id": step.id, "name": step.name("fs_read", "execute_bash", "fs_write")}
            use["args"] = given | step.given("path", "old_str", "new_str")
            history.append({"user": user, "assistant": {"ToolUse": {"content": "", "tool_uses": [use]}}})
            item = {"Json": {"exit_status": "1", "stdout": step.output}} if step.failed else {"Text": step.output}
            content = {
                "ToolUseResults": {
                    "tool_use_results": [{"tool_use_id": step.id, "content": [item], "status": "Success"}]
                }
            }
    schema = """
        CREATE TABLE conversations_v2 (
            key, conversation_id, value, created_at, updated_at, PRIMARY KEY (key, conversation_id)
        );
        CREATE INDEX by_time ON conversations_v2 (updated_at)"""
    row = (session.cwd, session.id, {"history": history}, session.time, session.time)
    return save_rows(home / ".local/share/kiro-cli/data.sqlite3", schema, conversations_v2=[row])
