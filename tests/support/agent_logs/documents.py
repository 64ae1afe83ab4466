"""Writers for the formats that are one document a session, or a file that is read whole."""

from datetime import datetime
from hashlib import sha256

from support.agent_logs.script import CACHED, INPUT, OUTPUT, blocks, dumps, function_call, iso, save, text, tool_result

VS_CODE = ".config/Code/User"


def amp(home, session):
    messages = []
    for turn in session.turns:
        messages.append({"role": "user", "meta": {"sentAt": turn.time}, "content": [text(turn.prompt)]})
        for step in turn.steps:
            usage = {"model": "claude-sonnet-4-5", "timestamp": iso(step.time), "inputTokens": INPUT}
            usage |= {"outputTokens": OUTPUT, "cacheReadInputTokens": CACHED}
            content = blocks(
                step, ("Read", "Bash", "edit_file"), path="path", old="old_str", new="new_str", command="cmd"
            )
            messages.append({"role": "assistant", "usage": usage, "content": content})
            if step.tool:
                run = {
                    "status": "done",
                    "result": {"output": step.output, "exitCode": 1} if step.failed else step.output,
                }
                messages.append(
                    {"role": "user", "content": [{"type": "tool_result", "toolUseID": step.id, "run": run}]}
                )
    thread = {"id": f"T-{session.id}", "created": session.time, "env": {"initial": {"workingDirectory": session.cwd}}}
    return save(home / f".local/share/amp/threads/T-{session.id}.json", thread | {"messages": messages})


def cline_sdk(home, session):
    metrics = {"inputTokens": INPUT + CACHED, "outputTokens": OUTPUT, "cacheReadTokens": CACHED}
    messages = []
    for turn in session.turns:
        typed = text(f'<user_input mode="act">{turn.prompt}</user_input>')
        messages.append({"id": turn.id, "role": "user", "ts": turn.time, "content": [typed]})
        for step in turn.steps:
            content = blocks(
                step, ("read_files", "run_commands", "editor"), path="path", old="old_text", new="new_text"
            )
            if step.tool in ("read", "shell"):
                content[-1]["input"] = step.name({"files": [{"path": step.path}]}, {"commands": [step.command]}, None)
            about = {"modelInfo": {"id": "gpt-5"}, "metrics": metrics}
            messages.append({"id": step.id, "role": "assistant", "ts": step.time, "content": content, **about})
            if step.tool:
                result = tool_result(step, content=[{"result": step.output, "success": not step.failed}], is_error=None)
                messages.append({"id": step.id + "r", "role": "user", "ts": step.time, "content": [result]})
    folder = home / ".cline/data/sessions" / session.id
    save(folder / f"{session.id}.json", {"session_id": session.id, "cwd": session.cwd, "started_at": iso(session.time)})
    return save(
        folder / f"{session.id}.messages.json", {"agent": "lead", "sessionId": session.id, "messages": messages}
    )


def _search_replace(step, marks):
    return f"{marks[0] * 7} SEARCH\n{step.old}\n=======\n{step.new}\n{marks[1] * 7} REPLACE"


def cline_task(home, session):
    shown, sent = [], []

    def say(time, kind, words):
        shown.append({"ts": time, "type": "say", "say": kind, "text": words, "modelInfo": {"modelId": "gpt-5"}})

    for turn in session.turns:
        say(turn.time, "user_feedback" if shown else "task", turn.prompt)
        details = f"<environment_details>\n# Current Working Directory ({session.cwd}) Files\n</environment_details>"
        request = [text(f"<user_message>\n{turn.prompt}\n</user_message>"), text(details)]
        for step in turn.steps:
            sent.append({"role": "user", "content": request})
            usage = {"tokensIn": INPUT, "tokensOut": OUTPUT, "cacheReads": CACHED}
            say(step.time, "api_req_started", dumps({"request": "\n".join(one["text"] for one in request), **usage}))
            if not step.tool:
                say(step.time, "completion_result", step.text)
                sent.append(
                    {
                        "role": "assistant",
                        "content": f"<attempt_completion>\n<result>\n{step.text}\n</result>\n</attempt_completion>",
                    }
                )
                continue
            name, diff = step.name("read_file", "execute_command", "replace_in_file"), _search_replace(step, "-+")
            tool = {
                "tool": step.name("readFile", "", "editedExistingFile"),
                "path": step.path,
                "content": step.old and diff,
            }
            say(step.time, *(("command", step.command + "REQ_APP") if step.failed else ("tool", dumps(tool))))
            given = step.name({"path": step.path}, {"command": step.command}, {"path": step.path, "diff": diff})
            inner = "".join(f"<{key}>{item}</{key}>\n" for key, item in given.items())
            sent.append({"role": "assistant", "content": [text(f"<{name}>\n{inner}</{name}>")]})
            output = "Command failed with exit code 1.\n" * step.failed + step.output
            request = [text(f"[{name} for '{step.path or step.command}'] Result:"), text(output)]
    folder = home / VS_CODE / "globalStorage/saoudrizwan.claude-dev/tasks" / session.id
    save(folder / "api_conversation_history.json", sent)
    return save(folder / "ui_messages.json", shown)


def _vscode_request(turn):
    parts, rounds, results = [], [], {}
    for step in turn.calls:
        name = step.name("read_file", "run_in_terminal", "replace_string_in_file")
        call = {
            "id": f"{step.id}__vscode-1",
            "name": name,
            "arguments": dumps(step.given("filePath", "oldString", "newString")),
        }
        part = {
            "kind": "toolInvocationSerialized",
            "toolId": f"copilot_{name}",
            "toolCallId": step.id,
            "isComplete": True,
        }
        parts.append(part | ({"toolSpecificData": {"terminalCommandState": {"exitCode": 1}}} if step.failed else {}))
        rounds.append({"response": "", "toolCalls": [call]})
        results[call["id"]] = {"content": [{"value": {"node": {"children": [{"text": step.output}]}}}]}
    metadata = {
        "resolvedModel": "gpt-5",
        "promptTokens": 4 * INPUT,
        "toolCallRounds": rounds,
        "toolCallResults": results,
    }
    request = {"requestId": turn.id, "timestamp": turn.time, "message": {"text": turn.prompt}}
    return request, {
        "response": [*parts, {"value": turn.reply}],
        "completionTokens": 4 * OUTPUT,
        "result": {"metadata": metadata},
    }


def _vscode_file(home, session, suffix, content):
    save(home / VS_CODE / "workspaceStorage/0123/workspace.json", {"folder": f"file://{session.cwd}"})
    return save(home / VS_CODE / f"workspaceStorage/0123/chatSessions/{session.id}{suffix}", content)


def vscode(home, session):
    lines = [{"kind": 0, "v": {"sessionId": session.id, "creationDate": session.time, "requests": []}}]
    for number, (request, answer) in enumerate(map(_vscode_request, session.turns)):
        lines.append({"kind": 2, "k": ["requests"], "v": [request]})
        lines += [
            {"kind": 2 if key == "response" else 1, "k": ["requests", number, key], "v": answer[key]} for key in answer
        ]
    return _vscode_file(home, session, ".jsonl", lines)


def vscode_json(home, session):
    requests = [request | answer for request, answer in map(_vscode_request, session.turns)]
    return _vscode_file(home, session, ".json", {"sessionId": session.id, "requests": requests})


def aider(home, session):
    started = datetime.fromtimestamp(session.time // 1000)
    parts = [f"\n# aider chat started at {started}\n\n> aider --yes  \n> Model: gpt-5 with diff edit format  \n"]
    for turn in session.turns:
        edit = turn.calls[-1]
        name = edit.path.rpartition("/")[2]
        parts.append("\n" + "".join(f"#### {line}  \n" for line in turn.prompt.split("\n")))
        parts.append(f"\n{turn.reply}\n\n{name}\n```python\n{_search_replace(edit, '<>')}\n```\n\n")
        parts.append(f"> Tokens: {4 * (INPUT + CACHED)} sent, {4 * CACHED} cache hit, {4 * OUTPUT} received.  \n")
        parts.append(f"> Applied edit to {name}  \n")
    path = home / ".aider.chat.history.md"
    with path.open("ab") as file:
        file.write("".join(parts).encode())
    return path


def continue_dev(home, session):
    usage = {"prompt_tokens": INPUT + CACHED, "completion_tokens": OUTPUT, "model": "gpt-5"}
    usage["prompt_tokens_details"] = {"cached_tokens": CACHED}
    history = []
    for turn in session.turns:
        history.append({"message": {"role": "user", "content": turn.prompt}, "contextItems": []})
        for step in turn.steps:
            item = {"message": {"role": "assistant", "content": step.text, "usage": usage}, "contextItems": []}
            if step.tool:
                call = function_call(step, step.name("Read", "Bash", "Edit"), path="filepath")
                state = {"toolCall": call, "status": "errored" if step.failed else "done"}
                item["message"]["toolCalls"] = [call]
                item["toolCallStates"] = [state | {"output": [{"content": step.output}]}]
            history.append(item)
    about = {"sessionId": session.id, "title": "Untitled Session", "workspaceDirectory": session.cwd}
    return save(home / ".continue/sessions" / f"{session.id}.json", about | {"history": history})


def openhands(home, session, below=""):
    """Returns the first event's file."""
    events, usages = [], []
    used = {"model": "gpt-5", "prompt_tokens": INPUT + CACHED, "completion_tokens": OUTPUT, "cache_read_tokens": CACHED}

    def add(time, kind, source, **fields):
        events.append({"kind": kind, "timestamp": iso(time), "source": source, **fields})

    for turn in session.turns:
        add(turn.time, "MessageEvent", "user", llm_message={"role": "user", "content": [text(turn.prompt)]})
        for step in turn.steps:
            usages.append(used | {"response_id": step.id})
            name, given = "finish", {"message": step.text}
            if step.tool:
                name = step.name("file_editor", "terminal", "file_editor")
                given = {"command": step.name("view", "", "str_replace")} | step.given("path", "old_str", "new_str")
            call = {"tool_name": name, "tool_call_id": step.id}
            result = {"content": [text(step.output)], "is_error": False, "exit_code": int(step.failed)}
            add(
                step.time,
                "ActionEvent",
                "agent",
                tool_call={"arguments": dumps(given)},
                llm_response_id=step.id,
                **call,
            )
            add(step.time, "ObservationEvent", "environment", observation=result, **call)
    folder = home / ".openhands/conversations" / below / session.id.replace("-", "")
    stats = {"usage_to_metrics": {"agent": {"token_usages": usages}}}
    save(folder / "base_state.json", {"id": session.id, "workspace": {"working_dir": session.cwd}, "stats": stats})
    files = [save(folder / f"events/event-{place:05d}-e{place}.json", event) for place, event in enumerate(events)]
    return files[0]


def vibe_snapshot(home, session):
    """Returns the chunk that has the history."""
    entries = []
    for turn in session.turns:
        asked = {"role": "user", "source": "turn_start", "content": [text(turn.prompt)]}
        entries.append({"type": "message", "createdAt": turn.time, **asked})
        for step in turn.calls:
            detail = {"toolName": "file_system." + step.name("read_file", "bash", "edit"), "input": step.given()}
            result = {"stdout": step.output, "returncode": 1} if step.failed else {"content": step.output}
            state = {"status": "completed", "output": {"structured_content": result}}
            entries.append({"type": "effect", "createdAt": step.time, "detail": detail, "state": state})
        answer = {"role": "assistant", "source": "harness", "content": [text(turn.reply)]}
        entries.append({"type": "message", "createdAt": turn.steps[-1].time, **answer})
    count = 4 * len(session.turns)
    usage = {
        "inputTokens": (INPUT + CACHED) * count,
        "outputTokens": OUTPUT * count,
        "cachedInputTokens": CACHED * count,
    }
    folder, generation = home / ".vibe/logs/session/unified" / session.id, f"{count:016d}"
    digest = sha256(dumps(entries).encode()).hexdigest()
    snapshot = {"history": {"entries": []}, "session": {"id": session.id, "tokenUsage": usage}}
    save(folder / "generations" / generation / "manifest.json", {"projection_state": {"chunks": [digest]}})
    save(folder / "generations" / generation / "projection-state.json", {"snapshot": snapshot})
    save(
        folder / "meta.json", {"environment": {"working_directory": session.cwd}, "config": {"model_name": "devstral"}}
    )
    save(folder / "CURRENT", {"generation": generation, "store_format_minor": 10})
    return save(folder / "chunks" / f"{digest}.json", entries)
