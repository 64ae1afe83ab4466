"""Zed's threads: a row each, holding one JSON document. Messages have no time or model of their own."""

import re
from typing import Any

import zstandard

from backstory.agents.base.patches import diff_edits
from backstory.agents.base.reading import MAX_DOCUMENT_BYTES, PASS_BYTES, Reading
from backstory.agents.base.sqlite import columns, named_rows, read_only
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, decode, dig, milliseconds, number, objects, readable, text_at, text_of
from backstory.core.database import rows
from backstory.core.paths import absolute, base_name

_COLUMNS = "id summary updated_at data_type data parent_id folder_paths folder_paths_order created_at"
_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_FAILED = re.compile(r"Command .{0,2000}?failed with exit code -?[1-9]", re.DOTALL)


def read(reading: Reading) -> None:
    with read_only(reading.log.path) as db:
        if not columns(db, "threads"):
            return
        listing = "SELECT id, updated_at || ' ' || octet_length(data) FROM threads WHERE typeof(id) = 'text' ORDER BY 2"
        for thread_id in reading.changed(lambda: {key: str(mark) for key, mark in rows(db, listing)}):
            reading.each(
                named_rows(db, "threads", _COLUMNS, "WHERE id = ?", thread_id), lambda row: _thread(reading, row)
            )


def _thread(reading: Reading, row: Json) -> None:
    thread = dict(decode(_decompressed(row["data"]) if row.get("data_type") == "zstd" else row["data"]))
    transcript, folders = reading.transcript(row["id"]), _folders(row, thread)
    head = transcript.head
    head.cwd, head.model = next(iter(folders), ""), text_at(thread, "model", "model")
    head.title = text_at(row, "summary") or text_at(thread, "title")
    head.created, head.updated = milliseconds(row.get("created_at")), milliseconds(row.get("updated_at"))
    if parent := text_at(row, "parent_id") or text_at(thread, "subagent_context", "parent_thread_id"):
        head.parent, head.relation = parent, "child"
    reading.each(objects(thread.get("messages")), _Messages(reading, transcript, folders).add)
    counts = _sum([thread.get("cumulative_token_usage")])
    if not any(counts):
        by_prompt = thread.get("request_token_usage")
        counts = _sum(list(by_prompt.values()) if isinstance(by_prompt, dict) else objects(by_prompt))
    transcript.spend_total(head.id, transcript.times_of_responses(), head.model, counts)


class _Messages:
    def __init__(self, reading: Reading, transcript: Transcript, folders: list[str]) -> None:
        self.reading, self.transcript = reading, transcript
        self.folders = {base_name(folder): folder for folder in folders}

    def add(self, message: Json) -> None:
        if "User" in message:
            self.transcript.prompt("".join([text_at(item, "Text") for item in message["User"]["content"]]), 0)
        elif "Agent" in message:
            self._agent(message["Agent"])
        elif "Compaction" in message:
            self.transcript.note(text_at(message, "Compaction", "Summary"), 0)
        elif "role" in message:
            self._before_version_3(message)
        else:
            self.reading.unknown(next(iter(message), "{}"))

    def _agent(self, message: Json) -> None:
        response = f"#{self.transcript.length}"
        for item in objects(message["content"]):
            if "ToolUse" in item:
                self._call(item["ToolUse"])
            elif "Text" in item:
                self.transcript.reply(text_at(item, "Text"), 0, response)
            else:
                self.transcript.think(text_at(item, "Thinking"), 0)
        for call_id, result in (message.get("tool_results") or {}).items():
            self._result(call_id, result)

    def _before_version_3(self, message: Json) -> None:
        texts = [text_at(message)]
        for segment in objects(message.get("segments")):
            if segment.get("type") == "text":
                texts.append(text_at(segment))
            else:
                self.transcript.think(text_at(segment), 0)
        if message["role"] == "assistant":
            self.transcript.reply("".join(texts), 0)
        elif message["role"] == "user" and not message.get("is_hidden"):
            self.transcript.prompt("".join(texts), 0)
        for call in objects(message.get("tool_uses")):
            self._call(call)
        for result in objects(message.get("tool_results")):
            self._result(text_at(result, "tool_use_id"), result)

    def _call(self, use: Json) -> None:
        given = use.get("input")
        root, _, below = text_at(given, "path").replace("\\", "/").partition("/")
        if below and root in self.folders:  # a path starts with the name of one of the project's folders
            given = {**use["input"], "path": absolute(below, self.folders[root])}
        self.transcript.call(text_at(use, "id"), text_at(use, "name"), given, 0)

    def _result(self, call_id: str, result: Json) -> None:
        content: Any = result.get("content")
        items = content if isinstance(content, list) else [content]
        output = "\n".join([text_at(item, "Text") or text_of(item) for item in items]) or readable(result.get("output"))
        call = self.transcript.awaiting(call_id)
        if call and call.edits and not call.edits[0].new and (diff := text_at(result, "output", "diff")):
            call.edits = tuple(diff_edits(call.edits[0].path, diff))  # a second model wrote the edit
        failed = result.get("is_error") or (call and call.command and _FAILED.match(output))
        self.transcript.result(call_id, output, not failed, 0)


def _decompressed(data: bytes) -> bytes:
    """A thread's document, unpacked piece by piece, since a frame need not state its size."""
    pieces: list[bytes] = []
    try:
        stream = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True)
        while piece := stream.read(PASS_BYTES // 32):
            pieces.append(piece)
            if stream.tell() > MAX_DOCUMENT_BYTES:
                raise ValueError(f"a thread has more than {MAX_DOCUMENT_BYTES >> 20} MiB")
    except zstandard.ZstdError as error:
        raise ValueError(error) from None
    return b"".join(pieces)


def _folders(row: Json, thread: Json) -> list[str]:
    """The project's roots, as the person ordered them."""
    folders, places = text_at(row, "folder_paths").splitlines(), text_at(row, "folder_paths_order").split(",")
    if len(places) == len(folders):
        folders = [folder for _, folder in sorted(zip([place.zfill(4) for place in places], folders, strict=True))]
    snapshots = objects(dig(thread, "initial_project_snapshot", "worktree_snapshots"))
    return folders or [text_at(snapshot, "worktree_path") for snapshot in snapshots]


def _sum(usages: list[Any]) -> tuple[int, ...]:
    return tuple(sum(number(dig(usage, name)) for usage in usages) for name in _COUNTS)
