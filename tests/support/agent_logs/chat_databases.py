"""Writers for more formats that are SQLite databases: those of Devin, Hermes, OpenClaw, Trae and Warp."""

from support.agent_logs.databases import KEY_VALUE_TABLES
from support.agent_logs.fork_lines import OPENCLAW
from support.agent_logs.lines import pi_entries
from support.agent_logs.script import CACHED, INPUT, OUTPUT, function_call, iso, native, protobuf, save, save_rows


def _sqlite_time(time):
    return iso(time)[:19].replace("T", " ")


def devin(home, session):
    nodes = []

    def add(key, time, role, content, metadata, **more):
        message = {"message_id": key, "role": role, "content": content, "metadata": metadata, **more}
        nodes.append((None, session.id, len(nodes), len(nodes) - 1 if nodes else None, message, time // 1000))

    metrics = {"input_tokens": INPUT, "output_tokens": OUTPUT, "cache_read_tokens": CACHED}
    for turn in session.turns:
        add(turn.id, turn.time, "user", turn.prompt, {"is_user_input": True})
        for step in turn.steps:
            calls = (
                [{"id": step.id, "name": step.name("read", "exec", "edit"), "arguments": step.given()}]
                if step.tool
                else []
            )
            for _ in range(2 if step.tool else 1):  # it is written again once its calls are drawn
                add(
                    step.id,
                    step.time,
                    "assistant",
                    step.text,
                    {"generation_model": "gpt-5", "metrics": metrics},
                    tool_calls=calls,
                )
            if step.tool:
                outcome = {"chisel/terminal_output": {"exit": {"exit_code": int(step.failed)}}}
                add(step.id + "r", step.time, "tool", step.output, {"extensions": outcome}, tool_call_id=step.id)
    schema = """
        CREATE TABLE sessions (
            id TEXT PRIMARY KEY, title, working_directory, model, created_at, last_activity_at, main_chain_id, hidden
        );
        CREATE TABLE message_nodes (
            row_id INTEGER PRIMARY KEY, session_id, node_id, parent_node_id, chat_message, created_at
        );
        CREATE TABLE subagent_heads (session_id, agent_id, chain_node_id);
        CREATE INDEX by_session ON message_nodes (session_id)"""
    about = (session.id, "", session.cwd, "adaptive", session.time // 1000, session.time // 1000, len(nodes) - 1, 0)
    return save_rows(
        native(home, ".local/share", "AppData/Roaming") / "devin/cli/sessions.db",
        schema,
        sessions=[about],
        message_nodes=nodes,
    )


def hermes(home, session):
    messages = []

    def add(time, role, content, call_id=None, calls=None):
        messages.append((None, session.id, role, content, call_id, calls, time / 1000, 0))

    for turn in session.turns:
        add(turn.time, "user", turn.prompt)
        for step in turn.calls:
            call = function_call(step, step.name("read_file", "terminal", "patch"), path="path")
            result = {"output": step.output, "exit_code": 1, "error": None} if step.failed else {"content": step.output}
            add(step.time, "assistant", "", calls=[call])
            add(step.time, "tool", result, step.id)
        add(turn.steps[-1].time, "assistant", turn.reply)
    schema = """
        CREATE TABLE sessions (
            id TEXT PRIMARY KEY, source, model, parent_session_id, started_at, cwd, title,
            input_tokens, output_tokens, cache_read_tokens
        );
        CREATE TABLE messages (
            id INTEGER PRIMARY KEY, session_id, role, content, tool_call_id, tool_calls, timestamp, compacted
        );
        CREATE TABLE session_model_usage (session_id, model, task, input_tokens, output_tokens, cache_read_tokens);
        CREATE INDEX by_session ON messages (session_id)"""
    counts = [4 * len(session.turns) * count for count in (INPUT, OUTPUT, CACHED)]
    about = (session.id, "cli", "gpt-5", None, session.time / 1000, session.cwd, None, *counts)
    return save_rows(
        native(home, ".hermes", "AppData/Local/hermes") / "state.db", schema, sessions=[about], messages=messages
    )


def openclaw(home, session, spawned_by=None):
    events = [
        (session.id, seq, entry, None, session.time) for seq, entry in enumerate(pi_entries(session, shell="exec"))
    ]
    schema = """
        CREATE TABLE session_nodes (session_key TEXT PRIMARY KEY, current_session_id, label);
        CREATE TABLE session_windows (session_id TEXT PRIMARY KEY, session_key, updated_at, spawned_by, display_name);
        CREATE TABLE transcript_events (
            session_id, seq, event_json, event_zstd, created_at, PRIMARY KEY (session_id, seq)
        )"""
    key = f"agent:main:{session.id}"
    return save_rows(
        home / OPENCLAW / "agent/openclaw-agent.sqlite",
        schema,
        session_nodes=[(key, session.id, "Prices")],
        session_windows=[(session.id, key, session.time, spawned_by, None)],
        transcript_events=events,
    )


def trae_editor(home, session):
    messages = []
    for turn in session.turns:
        messages.append({"role": "user", "content": turn.prompt, "timestamp": turn.time})
        messages.append({"role": "assistant", "content": "", "agentTaskContent": {"proposal": turn.reply}})
    chats = {"list": [{"sessionId": session.id, "createdAt": session.time, "messages": messages}]}
    folder = home / ".config/Trae/User/workspaceStorage" / session.id
    save(folder / "workspace.json", {"folder": f"file://{session.cwd}"})
    return save_rows(folder / "state.vscdb", KEY_VALUE_TABLES, ItemTable=[("memento/icube-ai-agent-storage", chats)])


def _nested(*path_and_value):
    *path, value = path_and_value
    for number in reversed(path):
        value = protobuf((number, value))
    return value


def warp(home, session):
    messages, queries = [], []

    def add(time, kind, body):
        messages.append((5, protobuf((kind, body), (14, protobuf((1, time // 1000))))))

    for turn in session.turns:
        asked = [{"Query": {"text": turn.prompt}}]
        queries.append((turn.id, session.id, _sqlite_time(turn.time), asked, session.cwd, "", "auto"))
        add(turn.time, 2, _nested(1, turn.prompt))
        for step in turn.calls:
            tool, request, result = {
                "read": (5, _nested(1, 1, step.path), _nested(1, 1, 2, step.output)),
                "shell": (2, _nested(1, step.command), _nested(5, protobuf((1, step.output), (2, 1)))),
                "edit": (6, _nested(2, protobuf((1, step.path), (2, step.old), (3, step.new))), _nested(1, b"")),
            }[step.tool]
            add(step.time, 4, protobuf((1, step.id), (tool, request)))
            add(step.time, 5, protobuf((1, step.id), (tool, result)))
        add(turn.steps[-1].time, 3, _nested(1, turn.reply))
    schema = """
        CREATE TABLE agent_conversations (conversation_id TEXT PRIMARY KEY, conversation_data, last_modified_at);
        CREATE TABLE agent_tasks (task_id TEXT PRIMARY KEY, conversation_id, task);
        CREATE TABLE ai_queries (
            exchange_id TEXT PRIMARY KEY, conversation_id, start_ts, input, working_directory, output_status, model_id
        )"""
    return save_rows(
        native(home, ".local/state/warp-terminal", "AppData/Local/warp/Warp/data") / "warp.sqlite",
        schema,
        agent_conversations=[(session.id, {}, _sqlite_time(session.time))],
        agent_tasks=[(f"t{session.id}", session.id, protobuf((1, f"t{session.id}"), (2, "Prices"), *messages))],
        ai_queries=queries,
    )
