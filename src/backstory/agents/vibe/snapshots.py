"""Vibe 3: `CURRENT` names the latest snapshot, whose history lies in chunks. A turn is in it once it has ended."""

import gzip
import zlib
from pathlib import Path
from typing import Any

from backstory.agents.base.reading import MAX_DOCUMENT_BYTES, Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, decode, dig, milliseconds, number, objects, text_at
from backstory.agents.vibe.metadata import describe

_COUNTS = ("inputTokens", "outputTokens", "cachedInputTokens")
_OUTCOMES = {"completed": True, "failed": False, "cancelled": False, "skipped": False}


def read(reading: Reading) -> None:
    folder = Path(reading.log.path).parent
    current = reading.document(reading.log.path, dict)
    if "generation" not in current:
        raise ValueError("a newer version of Vibe wrote it, in a layout that Backstory does not know")
    generation = folder / "generations" / Path(current["generation"]).name
    manifest = reading.document(str(generation / "manifest.json"), dict)
    snapshot = reading.document(str(generation / "projection-state.json"), dict)["snapshot"]
    entries = objects(dig(snapshot, "history", "entries"))
    for name in dig(manifest, "projection_state", "chunks") or ():
        entries += objects(_chunk(reading, folder / "chunks" / f"{Path(name).name}.json"))

    transcript, session = reading.transcript(folder.name), snapshot["session"]
    head, about = transcript.head, reading.sidecar(folder / "meta.json")
    describe(head, about)
    head.title = head.title or text_at(session, "title")
    if not head.cwd or session.get("parentSessionId"):  # a subagent's folder and role are only in the runtime's state
        runtime = reading.sidecar(generation / "runtime-state.json")
        head.cwd = head.cwd or text_at(runtime, "session_metadata", "cwd")
        if parent := text_at(session, "parentSessionId"):
            head.parent, head.relation = parent, "child" if dig(runtime, "identity", "depth") else "fork"
    if not head.parent and (origin := text_at(about, "import_provenance", "source", "session_id")):
        head.parent, head.relation = origin, "fork"  # resuming an older session copies it
    reading.each(entries, lambda entry: _entry(reading, transcript, entry))
    whole_input, output, cached = (number(dig(session, "tokenUsage", name)) for name in _COUNTS)
    counts = (whole_input - cached, output, cached, 0)
    transcript.spend_total(f"{head.id}:snapshot", transcript.times_of_responses(), head.model, counts)


def _chunk(reading: Reading, path: Path) -> Any:
    if path.exists():
        return reading.document(str(path), list)
    try:
        with gzip.open(f"{path}.gz") as file:
            return decode(file.read(MAX_DOCUMENT_BYTES))
    except (EOFError, zlib.error) as error:
        raise ValueError(error) from error


def _entry(reading: Reading, transcript: Transcript, entry: Json) -> None:
    kind, time, text = entry.get("type"), milliseconds(entry.get("createdAt")), text_at(entry, "content")
    if kind == "message" and entry["role"] == "assistant":
        transcript.reply(text, time)
    elif kind == "message" and entry["role"] == "user" and entry.get("source") != "harness":
        transcript.prompt(text, time)
    elif kind == "message":
        transcript.note(text, time)
    elif kind == "reasoning":
        transcript.think(text_at(entry) or text_at(entry, "summary"), time)
    elif kind == "effect":
        _call(transcript, entry["detail"], entry["state"], time)
    elif kind not in ("callback", "checkpoint", "notice"):
        reading.unknown(kind)


def _call(transcript: Transcript, detail: Json, state: Json, time: int) -> None:
    result = dig(state, "output", "structured_content")
    printed = "\n".join(filter(None, (text_at(result, key) for key in ("content", "stdout", "stderr"))))
    output = printed or text_at(state, "error", "message") or text_at(state, "outputText") or result
    ok = False if dig(result, "returncode") else _OUTCOMES.get(text_at(state, "status"))
    name = text_at(detail, "toolName").removeprefix("file_system.")
    transcript.completed(name, detail.get("input"), output, ok, time)
