"""Writers for the formats that have a folder for each session, with JSON Lines in it."""

from urllib.parse import quote

from support.agent_logs.script import CACHED, INPUT, OUTPUT, function_call, iso, save, text


def grok_update(time, kind, **update):
    return {
        "timestamp": time // 1000,
        "method": "session/update",
        "params": {"update": {"sessionUpdate": kind, **update}},
    }


def grok(home, session, **summary):
    used = {"inputTokens": 4 * (INPUT + CACHED), "outputTokens": 4 * OUTPUT, "cachedReadTokens": 4 * CACHED}
    usage = {"modelUsage": {"grok-4": used | {"modelCalls": 4}}}
    lines = []
    for turn in session.turns:
        lines.append(grok_update(turn.time, "user_message_chunk", content=text(turn.prompt)))
        for step in turn.calls:
            name = step.name("read_file", "run_terminal_command", "search_replace")
            result = {"content": [{"type": "content", "content": text(step.output)}], "status": "completed"}
            result["rawOutput"] = {"type": "Bash", "exit_code": 1} if step.failed else {}
            lines.append(grok_update(step.time, "tool_call", toolCallId=step.id, title=name, rawInput=step.given()))
            lines.append(grok_update(step.time, "tool_call_update", toolCallId=step.id, **result))
        end = turn.steps[-1].time
        lines += [grok_update(end, "agent_message_chunk", content=text(part)) for part in turn.reply.partition(" ")]
        lines.append(grok_update(end, "turn_completed", prompt_id=turn.id, usage=usage))
    folder = home / ".grok/sessions" / quote(session.cwd, safe="") / session.id
    save(
        folder / "summary.json",
        {"info": {"id": session.id, "cwd": session.cwd}, "created_at": iso(session.time), **summary},
    )
    return save(folder / "updates.jsonl", lines)


def junie(home, session):
    def event(time, kind, **fields):
        return {"kind": "SessionA2uxEvent", "timestampMs": time, "event": {"agentEvent": {"kind": kind, **fields}}}

    usage = [{"model": "gpt-5", "inputTokens": INPUT, "outputTokens": OUTPUT, "cacheInputTokens": CACHED}]
    lines = []
    for turn in session.turns:
        lines.append({"kind": "UserPromptEvent", "prompt": turn.prompt, "timestampMs": turn.time})
        for step in turn.steps:
            name = step.path.removeprefix(session.cwd + "/")
            change = {"beforeRelativePath": name, "afterRelativePath": name}
            change |= {"beforeContent": {"text": step.old}, "afterContent": {"text": step.new}}
            kind, block = {
                "read": ("ViewFiles", {"files": [{"relativePath": name}]}),
                "shell": ("Terminal", {"command": step.command, "output": step.output, "exitCode": 1}),
                "edit": ("FileChanges", {"changes": [change]}),
                "": ("Result", {"result": step.text}),
            }[step.tool]
            lines.append(event(step.time, "LlmResponseMetadataEvent", modelUsage=usage))
            lines.append(event(step.time, f"{kind}BlockUpdatedEvent", stepId=step.id, status="IN_PROGRESS"))
            lines.append(event(step.time, f"{kind}BlockUpdatedEvent", stepId=step.id, status="COMPLETED", **block))
    lines.insert(1, event(session.time, "CurrentDirectoryUpdatedEvent", currentDirectory=session.cwd))
    return save(home / ".junie/sessions" / f"session-{session.id}/events.jsonl", lines)


def vibe(home, session, opening=(), **about):
    lines = list(opening)
    for turn in session.turns:
        lines.append({"role": "user", "content": turn.prompt, "injected": False})
        for step in turn.calls:
            call = function_call(step, step.name("read_file", "bash", "edit"))
            output = f"<tool_error>{step.output}</tool_error>" if step.failed else step.output
            lines.append({"role": "assistant", "content": "", "tool_calls": [call]})
            lines.append({"role": "tool", "content": output, "tool_call_id": step.id})
        lines.append({"role": "assistant", "content": turn.reply})
    count = 4 * len(session.turns)
    stats = {"session_prompt_tokens": (INPUT + CACHED) * count, "session_completion_tokens": OUTPUT * count}
    meta = {
        "session_id": session.id,
        "start_time": iso(session.time),
        "end_time": iso(session.turns[-1].time),
        "environment": {"working_directory": session.cwd},
        "stats": stats | {"session_cached_tokens": CACHED * count},
        "config": {"active_model": "small", "models": [{"name": "devstral-small-latest", "alias": "small"}]},
    }
    folder = home / ".vibe/logs/session" / f"session_20260528_200000_{session.id[:8]}"
    save(folder / "meta.json", meta | about)
    return save(folder / "messages.jsonl", lines)
