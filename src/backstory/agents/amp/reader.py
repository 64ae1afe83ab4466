"""Amp's threads: one JSON object each."""

from pathlib import Path

from msgspec import convert

from backstory.agents.base.folders import uri_path
from backstory.agents.base.formats.anthropic import IGNORED_BLOCKS, Block, add_response
from backstory.agents.base.reading import Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, dig, milliseconds, number, objects, text_at

_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def read(reading: Reading) -> None:
    thread: Json = reading.document(reading.log.path, dict)
    if not (messages := objects(thread.get("messages"))):
        return  # a stub of a thread that is on the server
    transcript = reading.transcript(text_at(thread, "id") or Path(reading.log.path).stem)
    head, start = transcript.head, dig(thread, "env", "initial")
    trees = objects(dig(start, "trees"))
    head.cwd = uri_path(text_at(start, "workingDirectory") or (trees[0].get("uri") if trees else ""))
    head.title, head.created = text_at(thread, "title"), milliseconds(thread.get("created"))
    head.updated = milliseconds(thread.get("updatedAt"))
    reading.each(messages, lambda message: _message(reading, transcript, message))
    if not transcript.usage:  # the ledger lists the same calls
        for place, event in enumerate(objects(dig(thread, "usageLedger", "events"))):
            counts = (number(dig(event, "tokens", "input")), number(dig(event, "tokens", "output")), 0, 0)
            time = milliseconds(event.get("timestamp")) or head.created
            transcript.spend_total(f"{head.id}:{place}", [time], text_at(event, "model"), counts)


def _message(reading: Reading, transcript: Transcript, message: Json) -> None:
    role, usage = message.get("role"), message.get("usage")
    stated = milliseconds(dig(message, "meta", "sentAt") or dig(usage, "timestamp"))
    time = stated or (transcript.entries[-1].time if transcript.entries else transcript.head.created)
    blocks = objects(message.get("content")) or [{"type": "text", "text": text_at(message, "content")}]
    if role == "assistant":
        add_response(transcript, convert(blocks, list[Block]), time)
        model = transcript.head.model = text_at(usage, "model") or ""
        fresh, output, cached, written = (number(dig(usage, name)) for name in _COUNTS)
        if model.startswith("gpt-"):  # OpenAI has no cache writes, and Amp files plain input there
            fresh, written = fresh + written, 0
        moment = stated or f"{transcript.head.id}:{transcript.length}"  # a forked thread copies times and counts
        transcript.spend_total(f"{moment}:{fresh}:{output}", [time], model, (fresh, output, cached, written))
    elif role == "user":
        for block in blocks:
            if block.get("type") == "tool_result":
                _result(transcript, text_at(block, "toolUseID"), block.get("run"), time)
            elif (kind := text_at(block, "type")) != "text" and kind not in IGNORED_BLOCKS:
                transcript.unknown_blocks.append(kind)
        transcript.prompt(text_at([block for block in blocks if block.get("type") == "text"]), time)
    elif role == "info":
        summaries = [dig(block, "summary", "summary") or block.get("summary") or block for block in blocks]
        transcript.note(text_at(summaries), time)
    else:
        reading.unknown(role)


def _result(transcript: Transcript, call_id: str, run: object, time: int) -> None:
    status, result = dig(run, "status"), dig(run, "result")
    ok = None
    if status != "in-progress":
        ok = status == "done" and not dig(result, "exitCode")
    transcript.result(call_id, dig(result, "output") or result or dig(run, "error", "message"), ok, time)
