"""A conversation's database, whose blobs are Protocol Buffers. The field numbers may change between releases."""

import re

from backstory.agents.base.folders import uri_path
from backstory.agents.base.formats.protobuf import message_at, string, varint
from backstory.agents.base.reading import Reading
from backstory.agents.base.sqlite import named_rows, read_only
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, milliseconds

_USER_STEP, _MODEL_STEP = 14, 15
_INPUT, _OUTPUT, _CACHE_READ = 2, 3, 5
# The URI's field is not known, but any string comes after its length.
_URI_AFTER_LENGTH = re.compile(rb"([\x80-\xff]?[\x00-\x7f])file://")


def read_database(reading: Reading, transcript: Transcript, path: str, step_times: dict[int, int] | None) -> str:
    """Add the usage, and without a transcript's `step_times` the text too. Returns the workspace, if one is named."""
    times = step_times or {}
    with read_only(path) as db:
        if not step_times:
            steps = named_rows(db, "steps", "idx step_type step_payload", "ORDER BY idx")
            reading.each(steps, lambda step: _step(transcript, step, times))
        calls = named_rows(db, "gen_metadata", "idx data", "ORDER BY idx")
        about = named_rows(db, "trajectory_metadata_blob", "data")
    reading.each(calls, lambda call: _spend(transcript, call, times))
    for row in about:
        if isinstance(row["data"], bytes) and (found := _URI_AFTER_LENGTH.search(row["data"])):
            size = varint(found[1], 0)[0]
            return uri_path(row["data"][found.end(1) :][:size].decode(errors="replace"))
    return ""


def _step(transcript: Transcript, step: Json, times: dict[int, int]) -> None:
    payload = step["step_payload"] or b""
    time = times[step["idx"]] = milliseconds(message_at(payload, 5, 1).get(1))
    if step["step_type"] == _USER_STEP:
        transcript.prompt(string(message_at(payload, 19), 2), time)
    elif step["step_type"] == _MODEL_STEP:
        transcript.reply(string(message_at(payload, 20), 1), time)


def _spend(transcript: Transcript, call: Json, times: dict[int, int]) -> None:
    whole = message_at(call["data"])
    response, steps_made = message_at(whole.get(1, b"")), whole.get(2)
    counts = message_at(response.get(4, b""))
    # The slug can be an alias, so "Gemini 3.1 Pro (High)" is the better guide to the price.
    model = "-".join(string(response, 21).partition("(")[0].lower().split()) or string(response, 19)
    step_time = times.get(varint(steps_made, 0)[0]) if steps_made else None
    transcript.spend(
        string(counts, 11) or f"{transcript.head.id}:{call['idx']}",
        step_time or max(times.values(), default=0),
        model,
        input=counts.get(_INPUT),
        output=counts.get(_OUTPUT),
        cache_read=counts.get(_CACHE_READ),
    )
