"""Task folders: what the panel showed is the transcript, and what the model was sent adds the tools' results."""

import os
import re
from collections import defaultdict, deque
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from backstory.agents.base.agent import Log, log_at
from backstory.agents.base.reading import Reading
from backstory.agents.base.records import Call, Head
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import (
    Json,
    arguments,
    dig,
    json_file,
    milliseconds,
    names,
    number,
    objects,
    text_at,
)
from backstory.agents.cline import API_LOG, UI_LOG
from backstory.agents.cline.api_history import ApiHistory
from backstory.agents.cline.sdk import split_input

_WORKING_FOLDER = re.compile(r"Current Work(?:ing|space) Directory \((?!Primary: )(.{1,4096}?)\) Files")
_COUNTS = ("tokensIn", "tokensOut", "cacheReads", "cacheWrites")
_JSON_REPLIES = {"followup": "question", "plan_mode_respond": "response", "act_mode_respond": "response"}
_OTHER_CALLS = names("browser_action browser_action_launch use_mcp_server use_subagents")
_NOTES = names("api_req_failed diff_error error subtask_result user_feedback_diff")
_IGNORED = names(
    """api_req_deleted api_req_finished api_req_rate_limit_wait api_req_retried api_req_retry_delayed
    auto_approval_max_req_reached browser_action_result checkpoint_created checkpoint_saved clineignore_error
    codebase_search_result completion_result condense condense_context error_retry hook hook_output_stream hook_status
    info load_mcp_documentation mcp_notification mcp_server_request_started mistake_limit_reached new_task report_bug
    resume_completed_task resume_task rooignore_error shell_integration_warning sliding_window_truncation subagent
    summarize_task task_progress"""
)


def read(reading: Reading) -> None:
    path = Path(reading.log.path)
    folder, shown, sent = path.parent, list[Json](), list[Json]()
    if path.name == UI_LOG:
        shown = reading.document(str(path), list)
        with reading.record(), suppress(FileNotFoundError):
            sent = reading.document(str(folder / API_LOG), list)
    else:
        sent = reading.document(str(path), list)
    own_item = reading.sidecar(folder / "history_item.json")
    about = own_item or _listed_task(folder)
    is_roo_or_kilo = bool(own_item) or any(
        word in str(folder.parents[1]).lower() for word in ("roo-cline", "kilo-code")
    )
    transcript = reading.transcript(folder.name)
    head = transcript.head
    head.cwd = text_at(about, "cwdOnTaskInitialization") or text_at(about, "workspace") or _stated_folder(shown, sent)
    head.model, head.updated = text_at(about, "modelId"), milliseconds(about.get("ts"))
    if parent := text_at(about, "parentTaskId"):
        head.parent, head.relation = parent, "child"
    history = ApiHistory(_side_transcript(transcript) if shown else transcript)
    reading.each(sent, history.add)
    head.model = history.models[-1] if history.models else head.model
    if shown:
        panel = _Panel(reading, transcript, history, input_has_cache=is_roo_or_kilo)
        reading.each(shown, panel.add)
    else:
        counts = _counts(about, input_has_cache=is_roo_or_kilo)
        transcript.spend_total(head.id, transcript.times_of_responses(), head.model, counts, about.get("totalCost"))


def _side_transcript(main: Transcript) -> Transcript:
    """A transcript of the same session that is not stored."""
    side = Transcript(Head(main.head.id, main.head.source, main.head.cwd))
    side.tools = main.tools
    return side


class _Panel:
    def __init__(self, reading: Reading, transcript: Transcript, history: ApiHistory, *, input_has_cache: bool) -> None:
        self.reading, self.transcript, self.models = reading, transcript, history.models
        self.input_has_cache, self.requests = input_has_cache, 0
        self.last_call: Call | None = None
        self.answered: defaultdict[object, deque[Call]] = defaultdict(deque)
        for entry in history.transcript.entries:
            if entry.call:
                self.answered[_subject(entry.call)].append(entry.call)

    def add(self, record: Json) -> None:
        transcript, kind = self.transcript, record.get("say") or record.get("ask")
        time, text, response = milliseconds(record.get("ts")), text_at(record), str(self.requests)
        opens = kind == "text" and not transcript.length and not self.requests  # Roo and Kilo have no `task`
        if opens or kind in ("task", "user_feedback"):
            transcript.prompt(text, time)
        elif kind in ("text", "completion_result") and record.get("say"):
            transcript.reply(text.removesuffix("HAS_CHANGES"), time, response)
        elif kind in _JSON_REPLIES:
            wrapped = arguments(text)
            transcript.reply(
                text_at(wrapped, _JSON_REPLIES[kind]) if isinstance(wrapped, dict) else text, time, response
            )
        elif kind == "reasoning":
            transcript.think(text or text_at(record, "reasoning"), time)
        elif kind in ("api_req_started", "deleted_api_reqs", "subagent_usage"):
            self._request(record, kind, arguments(text), time)
        elif kind == "command":
            self._call("execute_command", {"command": text.removesuffix("REQ_APP")}, time)
        elif kind == "tool" or kind in _OTHER_CALLS:
            given = arguments(text)
            self._call(text_at(given, "tool") or text_at(given, "toolName") or kind, given, time)
        elif kind in ("command_output", "mcp_server_response"):
            if self.last_call:
                self.last_call.output += f"\n{text}" if self.last_call.output else text
        elif kind in _NOTES:
            transcript.note(text, time)
        elif kind not in _IGNORED:
            self.reading.unknown(kind)

    def _call(self, name: str, given: object, time: int) -> None:
        call = self.transcript.completed(name, given, "", None, time)
        self.last_call = call
        if (subject := _subject(call)) and (answers := self.answered.get(subject)):
            answer = answers.popleft()
            call.output, call.ok, call.edits = answer.output, answer.ok, answer.edits or call.edits
            self.last_call = None if call.output else call

    def _request(self, record: Json, kind: str, usage: object, time: int) -> None:
        head = self.transcript.head
        stated = self.models[min(self.requests, len(self.models) - 1)] if self.models else ""
        model = text_at(record, "modelInfo", "modelId") or stated or head.model
        if kind == "api_req_started":
            self.requests += 1
        counts = _counts(usage, input_has_cache=self.input_has_cache)
        key = f"{head.id}:{len(self.transcript.usage)}"
        self.transcript.spend_total(key, [time], model, counts, dig(usage, "cost"))


def _subject(call: Call) -> object:
    """What a call acts on. The two logs name tools differently and share no ids, so calls are matched by that."""
    edited = ("edit", call.edits[0].path) if call.edits else None
    return call.command.strip() or call.reads or edited


def _counts(usage: object, *, input_has_cache: bool) -> tuple[int, ...]:
    counts = tuple([number(dig(usage, name)) for name in _COUNTS])
    return split_input(counts) if input_has_cache else counts


def _stated_folder(shown: list[Json], sent: list[Json]) -> str:
    texts = [text_at(arguments(text_at(record)), "request") for record in shown[:5]]
    found = _WORKING_FOLDER.search("\n".join([*texts, *(text_at(message, "content") for message in sent[:1])]))
    return found[1] if found else ""


def _listed_task(folder: Path) -> Json:
    listing = log_at(os.path.join(folder.parents[1], "state", "taskHistory.json"), "")
    return _listed_tasks(listing).get(folder.name, {}) if listing else {}


@lru_cache(maxsize=4)
def _listed_tasks(listing: Log) -> dict[str, Json]:
    return {str(task.get("id")): task for task in objects(json_file(listing.path))}
