"""Junie's sessions: the events that draw its screen. A block is sent again, whole, each time it changes."""

from functools import lru_cache
from pathlib import Path

from backstory.agents.base.agent import Log, log_at
from backstory.agents.base.patches import edits_between
from backstory.agents.base.reading import BAD_RECORD, Reading
from backstory.agents.base.records import Edit
from backstory.agents.base.tools import set_edits
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, decode, dig, milliseconds, names, number, objects, text_at

_BLOCK = "BlockUpdatedEvent"
_IGNORED_EVENTS = names(
    """AgentCurrentStatusUpdatedEvent AgentPatchCreatedEvent AgentPlanUpdatedEvent AgentStartedEvent
    AgentStateUpdatedEvent AskAsyncRequestUpdatedEvent AskRequestUpdatedEvent AuthorizationAvailabilityEvent
    AvailablePullRequestsEvent CancelAgentEvent ChoiceRequestUpdatedEvent ContextWindowReportEvent
    EnvironmentVariablesUpdatedEvent NextPromptSuggestionEvent SendToAgentEvent ShowPlanProgressEvent SkillsStatusEvent
    SuggestPlanEvent SystemMessageEvent TaskContinueStopped TaskStartedEvent TaskState TipSuggestionCreatedEvent
    UserAsyncResponseEvent UserMessagesCommittedToHistory"""
)
_OUTCOMES = {"COMPLETED": True, "FINISHED": True, "FAILED": False, "CANCELED": False, "REJECTED": False}


def read(reading: Reading) -> None:
    folder = Path(reading.log.path).parent
    transcript = reading.transcript(folder.name)
    head = transcript.head
    if index := log_at(str(folder.with_name("index.jsonl")), reading.log.root):
        listed = _listed_sessions(index).get(head.id)
        head.cwd, head.title = text_at(listed, "projectDir"), text_at(listed, "taskName")
        head.created = milliseconds(dig(listed, "createdAt"))
    events: dict[object, Json] = {}  # in the order in which they first appear

    def collect(line: Json) -> None:
        event = dig(line, "event", "agentEvent") or line
        kind, step = event["kind"], text_at(event, "stepId")
        if kind == "CurrentDirectoryUpdatedEvent":
            head.cwd = head.cwd or text_at(event, "currentDirectory")
        elif kind not in _IGNORED_EVENTS:
            first = {"time": milliseconds(line.get("timestampMs"))}
            events.setdefault((kind, step) if step else len(events), first).update(event)

    reading.lines(reading.log.path, dict, collect)
    reading.each(events.values(), lambda event: _event(reading, transcript, event))


@lru_cache(maxsize=2)
def _listed_sessions(index: Log) -> dict[str, Json]:
    found = {}
    for line in Path(index.path).read_bytes().splitlines():
        try:
            session = decode(line)
            found[session["sessionId"]] = session
        except BAD_RECORD:  # a log stands without it
            continue
    return found


def _event(reading: Reading, transcript: Transcript, event: Json) -> None:
    kind, time = event["kind"], milliseconds(event["time"])
    if kind in ("UserPromptEvent", "UserResponseEvent"):
        transcript.prompt(text_at(event, "presentablePrompt") or text_at(event, "prompt"), time)
    elif kind in ("Result" + _BLOCK, "Markdown" + _BLOCK):
        transcript.reply(text_at(event, "result") or text_at(event), time)
    elif kind == "AgentThought" + _BLOCK:
        transcript.think(text_at(event), time)
    elif kind.endswith(_BLOCK):
        _call(transcript, kind.removesuffix(_BLOCK), event, time)
    elif kind == "LlmResponseMetadataEvent":
        for used in objects(event.get("modelUsage")):
            _spend(transcript, used, time)
    elif kind == "SessionTitleSetEvent":
        transcript.head.title = text_at(event, "name")
    elif kind == "AgentTaskNameUpdatedEvent":
        transcript.head.title = transcript.head.title or text_at(event, "name")
    elif kind == "AgentFailureEvent":
        transcript.note(text_at(event, "message"), time)
    else:
        reading.unknown(kind)


def _call(transcript: Transcript, block: str, event: Json, time: int) -> None:
    edits = [edit for change in objects(event.get("changes")) for edit in _edits(change)]
    given = {key: event.get(key) for key in ("command", "text", "name")}
    given["paths"] = [text_at(file, "relativePath") for file in objects(event.get("files"))] or None
    given["changes"] = [{"path": edit.path, "old": edit.old, "new": edit.new} for edit in edits] or None
    name = text_at(event, "toolName") or text_at(event, "toolType") or block
    ok = False if number(event.get("exitCode")) else _OUTCOMES.get(text_at(event, "status"))
    call = transcript.completed(name, given, event.get("output") or event.get("details"), ok, time)
    if edits:
        set_edits(call, edits, transcript.head.cwd)


def _edits(change: Json) -> list[Edit]:
    """A change holds the whole file, before and after."""
    before, after = text_at(change, "beforeRelativePath"), text_at(change, "afterRelativePath")
    if not after:
        return [Edit(before, kind="delete")] if before else []
    return edits_between(after, text_at(change, "beforeContent"), text_at(change, "afterContent"))


def _spend(transcript: Transcript, used: Json, time: int) -> None:
    transcript.spend(
        f"{transcript.head.id}:{len(transcript.usage)}",
        time or transcript.head.created,
        text_at(used, "model"),
        input=number(used.get("inputTokens")),
        output=number(used.get("outputTokens")),
        cache_read=number(used.get("cacheInputTokens")),
        cache_write=number(used.get("cacheCreateTokens")),
        reported_cost=used.get("cost") or None,
    )
