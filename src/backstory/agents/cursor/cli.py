"""The Cursor CLI's store: blobs addressed by their hash, with a root blob that lists the messages."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.json import Decoder

from backstory.agents.base.folders import folder_named, folder_of_files, md5_name
from backstory.agents.base.formats.anthropic import Block, Content, add_response, add_results
from backstory.agents.base.formats.protobuf import fields
from backstory.agents.base.reading import Reading
from backstory.agents.base.records import Head
from backstory.agents.base.sqlite import columns, read_only
from backstory.agents.base.tools import exit_status
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, decode, inside_tag, milliseconds, readable, text_at, text_of
from backstory.core.database import Database, as_json, rows, value

_INJECTED = ("<user_info>", "<system_reminder>", "<rules>", "<git_status>", "<agent_transcripts>")
_RANK = 2
_BLOBS_A_QUERY = 200
_MESSAGE_IDS = 1  # the root blob's field


class Message(Struct, gc=False):
    role: str | None = None
    content: Content = None


def read(reading: Reading) -> None:
    folder, decoder = Path(reading.log.path).parent, Decoder(Message)
    transcript = reading.transcript(folder.name)
    head = transcript.head

    def add(blob: bytes) -> None:
        message = decode(blob, decoder)
        add_message(transcript, message.role, message.content)

    with read_only(reading.log.path) as db, reading.record():
        root_id = text_at(describe(reading, db, head, folder), "latestRootBlobId")
        listed = fields(next(_blobs(db, [root_id]))) if root_id else []
        ids = [item.hex() for number, item in listed if number == _MESSAGE_IDS and isinstance(item, bytes)]
        reading.each(_blobs(db, ids), add)
    head.cwd, head.rank = head.cwd or folder_of_files(folder.parent.name, md5_name, transcript), _RANK
    if not transcript.entries:
        reading.transcripts.clear()  # unused, or in a form that only the transcript makes readable


def describe(reading: Reading, db: Database, head: Head, folder: Path) -> Json:
    """Fill in the head, and return the store's own metadata."""
    listed, stored = reading.sidecar(folder / "meta.json"), {}
    if columns(db, "meta") and (digits := value(db, "SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'")):
        with reading.record():
            stored = dict(decode(digits if digits.startswith("{") else bytes.fromhex(digits)))
    title = text_at(listed, "title") or text_at(stored, "name")
    head.title, head.model = "" if title == "New Agent" else title, text_at(stored, "lastUsedModel")
    head.cwd = text_at(listed, "cwd") or folder_named(folder.parent.name, md5_name, reading.machine.project_folders)
    head.created = milliseconds(listed.get("createdAtMs") or stored.get("createdAt"))
    head.updated = milliseconds(listed.get("updatedAtMs"))
    if parent := text_at(stored, "subagentInfo", "parentAgentId"):
        head.parent, head.relation = parent, "child"
    return stored


def add_message(transcript: Transcript, role: str | None, content: Content) -> None:
    """Add a message as the model saw it. Cursor's transcripts hold the same form."""
    if role == "assistant":
        add_response(transcript, content, 0, placeholder="[REDACTED]")
    elif role in ("user", "tool"):
        texts = add_results(transcript, content, 0, _outcome)
        queries = [query for text in texts if (query := inside_tag(text, "user_query")) is not None]
        if role == "user":
            typed = queries or [text for text in texts if not text.lstrip().startswith(_INJECTED)]
            transcript.prompt("\n".join(typed), 0)
    elif role != "system":
        transcript.unknown_blocks.append(f"role/{role}")


def _outcome(block: Block) -> tuple[str, bool]:
    output = readable(block.result) or text_of(block.content)
    return output, not (block.is_error or (output.startswith("Exit code") and exit_status(output[:40])))


def _blobs(db: Database, ids: list[str]) -> Iterator[bytes]:
    sql = "SELECT id, CAST(data AS BLOB) FROM blobs WHERE id IN (SELECT value FROM json_each(?))"
    for start in range(0, len(ids), _BLOBS_A_QUERY):
        wanted = ids[start : start + _BLOBS_A_QUERY]
        found = dict(rows(db, sql, as_json(wanted)))
        yield from (found.get(blob_id) or b"" for blob_id in wanted)
