"""Kimi Code's sessions: a `wire.jsonl` of flat records for the main agent and for each child."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory.agents.base.agent import children
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, dig, milliseconds, names, number, text_at, without_tags
from backstory.agents.kimi.messages import add_model_message, add_part

_IGNORED_FAMILIES = names(
    """config context forked full_compaction goal llm mcp metadata micro_compaction permission plan_mode profile
    swarm_mode task token_counting tools turn"""
)
_NOTE_ORIGINS = ("compaction_summary", "shell_command")
_COUNTS = ("inputOther", "output", "inputCacheRead", "inputCacheCreation")


class Event(Struct, gc=False, rename="camel"):
    type: str | None = None
    step_uuid: str | None = None
    part: Any = None
    tool_call_id: str | None = None
    name: str | None = None
    args: Any = None
    result: Any = None


class Record(Struct, gc=False):
    type: str | None = None
    time: Any = None
    cwd: str | None = None
    message: Any = None
    event: Event | None = None
    model: str | None = None
    usage: Json | None = None
    summary: Any = None


class State(Struct):
    has_own_turn: bool = False  # the importer writes messages only


def read(reading: Reading) -> None:
    folder = Path(reading.log.path).parent
    session = folder.parents[1]
    about = reading.sidecar(session / "state.json")
    imported = dig(about, "custom", "imported_from_kimi_cli") and folder.name == "main"
    state = State() if imported else reading.resume(State)
    transcript = reading.transcript(_session_id(session, folder.name))
    _describe(reading, transcript, about, folder)

    def handle(record: Record) -> None:
        if record.type != "context.append_message" and (record.type or "").startswith(("turn.", "context.append")):
            state.has_own_turn = True
        _record(reading, transcript, record)
        if imported and not state.has_own_turn:
            transcript.head.inherited = transcript.length

    if not imported:
        reading.follow(Record, handle)
        return
    reading.lines(reading.log.path, Record, handle)
    original = session.name.removeprefix("ses_")
    projects = children(str(reading.machine.folder("KIMI_SHARE_DIR", ".kimi") / "sessions"))
    if not any(Path(project.path, original).exists() for project in projects):
        transcript.head.inherited = 0
    elif state.has_own_turn:
        transcript.head.parent, transcript.head.relation = original, "fork"
    else:
        reading.transcripts.clear()  # the original says the same, with times and usage


def _session_id(session: Path, agent: str) -> str:
    return session.name if agent == "main" else f"{session.name}:{agent}"


def _describe(reading: Reading, transcript: Transcript, about: Json, folder: Path) -> None:
    head, session = transcript.head, folder.parents[1]
    head.cwd = text_at(about, "workDir") or text_at(about, "cwd") or head.cwd or _indexed_folder(reading, session.name)
    if folder.name != "main":
        dispatcher = text_at(about, "agents", folder.name, "parentAgentId") or "main"
        head.parent, head.relation = _session_id(session, dispatcher), "child"
        return
    head.title, head.created = text_at(about, "title"), milliseconds(about.get("createdAt"))
    if origin := text_at(about, "forkedFrom"):
        head.parent, head.relation = origin, "fork"


def _indexed_folder(reading: Reading, session_id: str) -> str:
    listed: list[Json] = []
    with suppress(OSError):
        reading.lines(str(Path(reading.log.root, "session_index.jsonl")), dict, listed.append)
    return next((text_at(line, "workDir") for line in reversed(listed) if line.get("sessionId") == session_id), "")


def _record(reading: Reading, transcript: Transcript, record: Record) -> None:
    kind, time = record.type or "", milliseconds(record.time)
    if kind == "context.append_loop_event" and record.event:
        _event(reading, transcript, record.event, time)
    elif kind == "context.append_message":
        _message(transcript, record.message, time)
    elif kind == "usage.record" and record.usage:
        counts = tuple([number(record.usage.get(name)) for name in _COUNTS])
        moment = time or f"{transcript.head.id}:{transcript.length}"  # a fork copies the file, times included
        transcript.spend_total(f"{moment}:{counts}", [time], record.model or "", counts)
    elif kind == "context.apply_compaction":
        transcript.note(text_at(record.summary), time)
    elif kind == "config.update":
        transcript.head.cwd = transcript.head.cwd or record.cwd or ""
    elif kind.partition(".")[0] not in _IGNORED_FAMILIES:
        reading.unknown(kind)


def _event(reading: Reading, transcript: Transcript, event: Event, time: int) -> None:
    if event.type == "content.part":
        add_part(transcript, event.part, time, event.step_uuid or "")
    elif event.type == "tool.call":
        transcript.call(event.tool_call_id or "", event.name or "", arguments(event.args), time)
    elif event.type == "tool.result":
        output, failed = text_at(event.result, "output"), dig(event.result, "isError")
        transcript.result(event.tool_call_id or "", output, not failed, time)
    elif event.type not in ("step.begin", "step.end"):
        reading.unknown(f"event/{event.type}")


def _message(transcript: Transcript, message: Json, time: int) -> None:
    if message.get("role") in ("assistant", "tool"):
        add_model_message(transcript, message, time)
    elif message.get("role") == "user":
        origin, text = text_at(message, "origin", "kind") or "user", text_at(message, "content")
        if origin == "user" or (origin == "system_trigger" and dig(message, "origin", "name") == "subagent"):
            if not text.startswith("<system>"):  # what Kimi CLI injected, in an imported session
                transcript.prompt(without_tags(text, "git-context", "system-reminder"), time)
        elif origin == "skill_activation" and text_at(message, "origin", "trigger") == "user-slash":
            name, request = text_at(message, "origin", "skillName"), text_at(message, "origin", "skillArgs")
            transcript.slash_command(f"/skill:{name}", request, time)
        elif origin in _NOTE_ORIGINS:
            transcript.note(text, time)
