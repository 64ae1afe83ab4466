"""Writers for the formats that are JSON Lines. Each saves a session below a home folder and returns its log."""

from hashlib import md5

from support.agent_logs.script import (
    CACHED,
    INPUT,
    OUTPUT,
    blocks,
    dumps,
    iso,
    protobuf,
    save,
    save_rows,
    text,
    tool_result,
)

CLAUDE_TOOLS = ("Read", "Bash", "Edit")
GEMINI_TOOLS = ("read_file", "run_shell_command", "replace")


def _enveloped(session, key, time, kind, **more):
    common = {
        "sessionId": session.id,
        "cwd": session.cwd,
        "version": "2.1.0",
        "gitBranch": "main",
        "isSidechain": False,
    }
    return {"type": kind, "uuid": key, "parentUuid": None, "timestamp": iso(time), **common, **more}


def claude_code(home, session, root=".claude", model="claude-sonnet-4-5"):
    usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "cache_read_input_tokens": CACHED}
    lines = []
    for turn in session.turns:
        lines.append(_enveloped(session, turn.id, turn.time, "user", message={"role": "user", "content": turn.prompt}))
        for step in turn.steps:
            for block in blocks(step, CLAUDE_TOOLS):
                message = {"id": step.id, "role": "assistant", "model": model, "content": [block], "usage": usage}
                lines.append(_enveloped(session, step.id + block["type"], step.time, "assistant", message=message))
            if step.tool:
                message = {"role": "user", "content": [tool_result(step)]}
                lines.append(
                    _enveloped(session, step.id, step.time, "user", message=message, toolUseResult=step.output)
                )
    return save(home / root / "projects/-srv-shop" / f"{session.id}.jsonl", lines)


def minimax(home, session):
    return claude_code(home, session, model="MiniMax-M2")


def qoder(home, session):
    return claude_code(home, session, ".qoder", "efficient")


def codex(home, session, root=".codex"):
    def line(time, kind, **payload):
        return {"timestamp": iso(time), "type": kind, "payload": payload}

    def item(time, kind, **payload):
        return line(time, "response_item", type=kind, **payload)

    usage = {"input_tokens": INPUT + CACHED, "cached_input_tokens": CACHED, "output_tokens": OUTPUT}
    lines = [line(session.time, "session_meta", id=session.id, cwd=session.cwd)]
    for turn in session.turns:
        lines.append(line(turn.time, "turn_context", turn_id=turn.id, model="gpt-5", cwd=session.cwd))
        lines.append(item(turn.time, "message", role="user", content=[{"type": "input_text", "text": turn.prompt}]))
        for step in turn.calls:
            hunk = "\n".join(
                [*("-" + old for old in step.old.split("\n")), *("+" + new for new in step.new.split("\n"))]
            )
            patch = f"*** Begin Patch\n*** Update File: {step.path}\n@@\n{hunk}\n*** End Patch"
            given = step.name({"cmd": f"cat {step.path}"}, {"cmd": step.command}, {"input": patch})
            name = step.name("exec_command", "exec_command", "apply_patch")
            lines.append(item(step.time, "function_call", name=name, call_id=step.id, arguments=dumps(given)))
            output = f"Exit code: {int(step.failed)}\nOutput:\n{step.output}"
            lines.append(item(step.time, "function_call_output", call_id=step.id, output=output))
        lines.append(
            item(turn.time, "message", role="assistant", content=[{"type": "output_text", "text": turn.reply}])
        )
        lines += [line(step.time, "token_usage_record", response_id=step.id, usage=usage) for step in turn.steps]
    return save(home / root / f"sessions/2026/05/28/rollout-2026-05-28T20-00-00-{session.id}.jsonl", lines)


def _function_response(step):
    output = step.output + "\nExit Code: 1" * step.failed
    return {"functionResponse": {"id": step.id, "name": step.name(*GEMINI_TOOLS), "response": {"output": output}}}


def gemini_cli(home, session):
    lines = [{"sessionId": session.id, "startTime": iso(session.time)}]
    for turn in session.turns:
        lines.append({"id": turn.id, "timestamp": iso(turn.time), "type": "user", "content": [{"text": turn.prompt}]})
        for step in turn.steps:
            line = {"id": step.id, "timestamp": iso(step.time), "type": "gemini", "content": step.text}
            line |= {"model": "gemini-2.5-pro", "tokens": {"input": INPUT + CACHED, "output": OUTPUT, "cached": CACHED}}
            if step.tool:
                call = {"id": step.id, "name": step.name(*GEMINI_TOOLS), "args": step.given(), "status": "success"}
                line["toolCalls"] = [call | {"result": [_function_response(step)]}]
            lines.append(line)
    save(home / ".gemini/tmp/shop/.project_root", session.cwd)
    return save(home / f".gemini/tmp/shop/chats/session-2026-05-28T20-00-{session.id[:8]}.jsonl", lines)


def qwen(home, session):
    usage = {"promptTokenCount": INPUT + CACHED, "candidatesTokenCount": OUTPUT, "cachedContentTokenCount": CACHED}
    lines = []
    for turn in session.turns:
        lines.append(_enveloped(session, turn.id, turn.time, "user", message={"parts": [{"text": turn.prompt}]}))
        for step in turn.steps:
            call = step.tool and {
                "functionCall": {"id": step.id, "name": step.name(*GEMINI_TOOLS), "args": step.given()}
            }
            message = {"role": "model", "parts": [{"text": step.thought, "thought": True}, call or {"text": step.text}]}
            more = {"model": "qwen3-coder-plus", "usageMetadata": usage}
            lines.append(_enveloped(session, step.id, step.time, "assistant", message=message, **more))
            if step.tool:
                more = {"message": {"parts": [_function_response(step)]}, "toolCallResult": {"status": "success"}}
                lines.append(_enveloped(session, step.id + "r", step.time, "tool_result", **more))
    return save(home / f".qwen/projects/-srv-shop/chats/{session.id}.jsonl", lines)


def iflow(home, session):
    lines = []
    for turn in session.turns:
        lines.append(_enveloped(session, turn.id, turn.time, "user", message={"content": turn.prompt}))
        for step in turn.steps:
            content = blocks(step, GEMINI_TOOLS)[-1:]
            message = {
                "model": "glm-4.7",
                "content": content,
                "usage": {"input_tokens": INPUT, "output_tokens": OUTPUT},
            }
            for snapshot in "ab" if step.tool else "a":
                lines.append(_enveloped(session, step.id + snapshot, step.time, "assistant", message=message))
            if step.tool:
                result = tool_result(step, content={"responseParts": _function_response(step)}, is_error=None)
                outcome = {"toolName": step.name(*GEMINI_TOOLS), "status": "success"}
                lines.append(
                    _enveloped(
                        session, step.id, step.time, "user", message={"content": [result]}, toolUseResult=outcome
                    )
                )
    return save(home / f".iflow/projects/-srv-shop/{session.id}.jsonl", lines)


def kimi_cli(home, session):
    def line(time, kind, **payload):
        return {"timestamp": time / 1000, "message": {"type": kind, "payload": payload}}

    usage = {"input_other": INPUT, "output": OUTPUT, "input_cache_read": CACHED, "input_cache_creation": 0}
    lines = [{"type": "metadata", "protocol_version": "1.10"}]
    for turn in session.turns:
        lines.append(line(turn.time, "TurnBegin", user_input=turn.prompt))
        for step in turn.steps:
            lines += [line(step.time, "StepBegin", n=1), line(step.time, "ContentPart", **text(step.text))]
            if step.tool:
                given = dumps(
                    {"path": step.path, "edit": {"old": step.old, "new": step.new}} if step.old else step.given("path")
                )
                function = {"name": step.name("ReadFile", "Shell", "StrReplaceFile"), "arguments": given[:9]}
                lines.append(line(step.time, "ToolCall", id=step.id, function=function))
                lines.append(line(step.time, "ToolCallPart", arguments_part=given[9:]))
            lines.append(line(step.time, "StatusUpdate", token_usage=usage, message_id=step.id))
            if step.tool:
                returned = {"is_error": step.failed, "output": step.output, "message": ""}
                lines.append(line(step.time, "ToolResult", tool_call_id=step.id, return_value=returned))
    save(home / ".kimi/kimi.json", {"work_dirs": [{"path": session.cwd}]})
    return save(home / ".kimi/sessions" / md5(session.cwd.encode()).hexdigest() / session.id / "wire.jsonl", lines)


def kimi_code(home, session):
    def event(step, kind, **more):
        return {
            "type": "context.append_loop_event",
            "time": step.time,
            "event": {"type": kind, "stepUuid": step.id, **more},
        }

    usage = {"inputOther": INPUT, "output": OUTPUT, "inputCacheRead": CACHED}
    lines = []
    for turn in session.turns:
        message = {"role": "user", "content": [text(turn.prompt)], "origin": {"kind": "user"}}
        lines.append({"type": "context.append_message", "time": turn.time, "message": message})
        for step in turn.steps:
            lines += [event(step, "step.begin"), event(step, "content.part", part=text(step.text))]
            if step.tool:
                lines.append(
                    event(step, "tool.call", toolCallId=step.id, name=step.name(*CLAUDE_TOOLS), args=step.given("path"))
                )
                lines.append(
                    event(
                        step, "tool.result", toolCallId=step.id, result={"output": step.output, "isError": step.failed}
                    )
                )
            lines.append(event(step, "step.end", usage=usage))
            lines.append({"type": "usage.record", "time": step.time, "model": "kimi-k2", "usage": usage})
    folder = home / ".kimi-code/sessions/wd_shop_0123456789ab" / session.id
    save(folder / "state.json", {"workDir": session.cwd, "createdAt": session.time})
    return save(folder / "agents/main/wire.jsonl", lines)


def copilot(home, session):
    def event(key, time, kind, **data):
        return {"type": kind, "data": data, "id": f"{key}-{kind}", "timestamp": iso(time), "parentId": None}

    usage = {"model": "gpt-5", "inputTokens": INPUT + CACHED, "outputTokens": OUTPUT, "cacheReadTokens": CACHED}
    lines = [event(session.id, session.time, "session.start", sessionId=session.id, context={"cwd": session.cwd})]
    for turn in session.turns:
        lines.append(event(turn.id, turn.time, "user.message", content=turn.prompt))
        for step in turn.steps:
            at, given = (step.id, step.time), step.given("path", "old_str", "new_str")
            name = step.tool and step.name("view", "bash", "edit")
            requests = [{"toolCallId": step.id, "name": name, "arguments": given}] if step.tool else []
            lines.append(event(*at, "session.usage_record", usage=usage))
            lines.append(event(*at, "assistant.message", content=step.text, toolRequests=requests, apiCallId=step.id))
            if step.tool:
                result = {"content": step.output + "\n<shellId: 0 completed with exit code 1>" * step.failed}
                lines.append(event(*at, "tool.execution_start", toolCallId=step.id, toolName=name, arguments=given))
                lines.append(event(*at, "tool.execution_complete", toolCallId=step.id, success=True, result=result))
    return save(home / f".copilot/session-state/{session.id}/events.jsonl", lines)


def _entry(key, time, role, content, beside=None, **more):
    message = {"role": role, "content": content, **more}
    return {
        "type": "message",
        "id": key,
        "parentId": None,
        "timestamp": iso(time),
        "message": message,
        **(beside or {}),
    }


def _header(session, kind="session"):
    return {"type": kind, "version": 3, "id": session.id, "timestamp": iso(session.time), "cwd": session.cwd}


def pi_entries(session, shell="bash"):
    usage = {"input": INPUT, "output": OUTPUT, "cacheRead": CACHED, "cacheWrite": 0, "cost": {"total": 0}}
    lines = [_header(session)]
    for turn in session.turns:
        lines.append(_entry(turn.id, turn.time, "user", [text(turn.prompt)]))
        for step in turn.steps:
            call = step.tool and {"type": "toolCall", "id": step.id, "name": step.name("read", shell, "edit")}
            content = call | {"arguments": step.given("path", "oldText", "newText")} if call else text(step.text)
            lines.append(_entry(step.id, step.time, "assistant", [content], model="gpt-5", usage=usage))
            if step.tool:
                more = {"toolCallId": step.id, "isError": step.failed}
                lines.append(_entry(step.id + "r", step.time, "toolResult", [text(step.output)], **more))
    return lines


def pi(home, session):
    name = f"2026-05-28T20-00-00-000Z_{session.id}.jsonl"
    return save(home / ".pi/agent/sessions/--srv-shop--" / name, pi_entries(session))


def commandcode(home, session):
    usage = {"inputTokens": INPUT + CACHED, "outputTokens": OUTPUT, "cacheReadTokens": CACHED}
    lines = [_header(session)]
    for turn in session.turns:
        lines.append(_entry(turn.id, turn.time, "user", [text(turn.prompt)], meta={"source": "user"}))
        for step in turn.steps:
            content = blocks(step, ("read_file", "shell_command", "edit_file"))
            lines.append(_entry(step.id, step.time, "assistant", content, {"model": "gpt-5", "usage": usage}))
            if step.tool:
                result = tool_result(step, content=[text("Exit code: 1\n" * step.failed + step.output)], is_error=None)
                lines.append(_entry(step.id + "r", step.time, "user", [result]))
    return save(home / f".commandcode/projects/srv-shop/{session.id}.jsonl", lines)


def droid(home, session):
    lines = [_header(session, "session_start")]
    for turn in session.turns:
        lines.append(_entry(turn.id, turn.time, "user", [text(turn.prompt)]))
        for step in turn.steps:
            content = blocks(step, ("Read", "Execute", "Edit"), old="old_str", new="new_str")
            lines.append(_entry(step.id, step.time, "assistant", content))
            lines += [_entry(step.id + "r", step.time, "user", [tool_result(step)])] if step.tool else []
    count = 4 * len(session.turns)
    usage = {"inputTokens": INPUT * count, "outputTokens": OUTPUT * count, "cacheReadTokens": CACHED * count}
    save(home / f".factory/sessions/-srv-shop/{session.id}.settings.json", {"model": "gpt-5", "tokenUsage": usage})
    return save(home / f".factory/sessions/-srv-shop/{session.id}.jsonl", lines)


def kiro_cli(home, session):
    def line(kind, block_kind, block, **more):
        return {"version": "v1", "kind": kind, "data": {"content": [{"kind": block_kind, "data": block}], **more}}

    lines = []
    for turn in session.turns:
        lines.append(line("Prompt", "text", turn.prompt, meta={"timestamp": turn.time // 1000}))
        for step in turn.calls:
            edit = {"command": "strReplace", **step.given("path", "oldStr", "newStr")}
            given = step.name({"operations": [{"path": step.path}]}, step.given(), edit)
            use = {"toolUseId": step.id, "name": step.name("read", "shell", "write"), "input": given}
            ran = {"kind": "json", "data": {"exit_status": "exit status: 1", "stdout": step.output, "stderr": ""}}
            content = [ran if step.failed else {"kind": "text", "data": step.output}]
            lines.append(line("AssistantMessage", "toolUse", use))
            lines.append(
                line("ToolResults", "toolResult", {"toolUseId": step.id, "status": "success", "content": content})
            )
        lines.append(line("AssistantMessage", "text", turn.reply))
    save(home / f".kiro/sessions/cli/{session.id}.json", {"session_id": session.id, "cwd": session.cwd})
    return save(home / f".kiro/sessions/cli/{session.id}.jsonl", lines)


def kiro_editor(home, session):
    payloads = []
    for turn in session.turns:
        payloads.append({"type": "user", "content": turn.prompt})
        for step in turn.calls:
            name, given = step.name("readFile", "executeBash", "strReplace"), step.given("path", "oldStr", "newStr")
            payloads.append({"type": "tool_call", "toolCallId": step.id, "toolName": name, "args": given})
            payloads.append(
                {"type": "tool_result", "toolCallId": step.id, "content": step.output, "success": not step.failed}
            )
        payloads.append({"type": "assistant", "content": turn.reply})
    folder = home / f".kiro/sessions/0123abcd/sess_{session.id}"
    save(folder / "session.json", {"workspacePaths": [session.cwd]})
    return save(folder / "messages.jsonl", [{"timestamp": iso(session.time), "payload": one} for one in payloads])


def windsurf(home, session):
    steps = []
    for turn in session.turns:
        steps.append(("user_input", {"user_response": turn.prompt}))
        read, shell, edit = turn.calls
        steps.append(("view_file", {"path": read.path, "output": read.output}))
        steps.append(
            ("run_command", {"command": shell.command, "cwd": session.cwd, "output": shell.output, "exit_code": 1})
        )
        steps += [
            ("code_action", {"path": edit.path, "new_content": edit.new}),
            ("planner_response", {"response": turn.reply}),
        ]
    lines = [{"type": kind, "status": "done", kind: payload} for kind, payload in steps]
    return save(home / f".windsurf/transcripts/{session.id}.jsonl", lines)


def antigravity(home, session):
    lines, calls = [], []

    def add(time, source, kind, **more):
        lines.append(
            {
                "step_index": len(lines),
                "source": source,
                "type": kind,
                "status": "DONE",
                "created_at": iso(time),
                **more,
            }
        )

    for turn in session.turns:
        add(turn.time, "USER_EXPLICIT", "USER_INPUT", content=f"<USER_REQUEST>\n{turn.prompt}\n</USER_REQUEST>")
        for step in turn.steps:
            usage = protobuf((2, INPUT), (3, OUTPUT), (5, CACHED), (11, step.id))
            response = protobuf((4, usage), (19, "gemini-pro-default"), (21, "Gemini 3.1 Pro (High)"))
            calls.append((len(calls), protobuf((2, protobuf((1, len(lines)))[1:]), (1, response))))
            if not step.tool:
                add(step.time, "MODEL", "PLANNER_RESPONSE", content=step.text)
                continue
            given = step.given(
                "AbsolutePath" if step.tool == "read" else "TargetFile",
                "TargetContent",
                "ReplacementContent",
                "CommandLine",
            )
            given |= {"Cwd": session.cwd} if step.failed else {}
            name = step.name("view_file", "run_command", "replace_file_content")
            call = {"name": name, "args": {key: dumps(item) for key, item in given.items()}}
            add(step.time, "MODEL", "PLANNER_RESPONSE", thinking=step.thought, tool_calls=[call])
            output = "The command failed with exit code: 1\n" * step.failed + step.output
            add(step.time, "MODEL", step.name("VIEW_FILE", "RUN_COMMAND", "CODE_ACTION"), content=output)
    root = home / ".gemini/antigravity-cli"
    save_rows(
        root / f"conversations/{session.id}.db", "CREATE TABLE gen_metadata (idx PRIMARY KEY, data)", gen_metadata=calls
    )
    return save(root / f"brain/{session.id}/.system_generated/logs/transcript.jsonl", lines)


def cursor_transcript(home, session):
    messages = []
    for turn in session.turns:
        messages.append(("user", [text(f"<user_query>\n{turn.prompt}\n</user_query>")]))
        messages += [
            ("assistant", blocks(step, ("Read", "Shell", "StrReplace"), path="path")[-1:]) for step in turn.steps
        ]
    lines = [{"role": role, "message": {"content": content}} for role, content in messages]
    return save(home / f".cursor/projects/srv-shop/agent-transcripts/{session.id}/{session.id}.jsonl", lines)
