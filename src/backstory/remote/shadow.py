"""What stays of an offloaded session: the keywords that it is found by, and what `why` and `fix` go by."""

import re
from collections.abc import Iterable, Iterator

import msgspec
import zstandard
from msgspec.structs import replace

from backstory.agents.base.records import Entry
from backstory.agents.base.tools import edits_made
from backstory.core.database import Database, column, row
from backstory.core.query import STOP_WORDS
from backstory.core.redaction import redact
from backstory.history.chunks import chunk_keys, session_entries, unpack
from backstory.history.commands import may_have_failed, only_looks
from backstory.history.digest import changed_files
from backstory.history.ingest.prepare import index_terms, is_echo
from backstory.history.ingest.writer import Writer
from backstory.history.offloaded import SHADOW_NUMBER
from backstory.history.sessions import Session

_SHADOW_CHARS = 12_000
_OUTPUT_END_CHARS = 2000
_LONGEST_WORD = 120  # anything longer is encoded data
# Chinese is searched as runs of characters, so a clause stays whole.
_WORD = re.compile(r"[^\s、。，；：！？]+[、。，；：！？]?")


def shadow_of(db: Database, session: Session) -> str:
    """Title, project and summary, then each word once: of the prompts, changed files, replies and commands."""
    words: dict[str, str] = {}
    size = 0
    for word in _words(_texts(db, session)):
        plain = word.strip(".,;:!?()\"'`*").casefold()
        if plain and plain not in words and plain not in STOP_WORDS:
            words[plain], size = word, size + len(word) + 1
            if size > _SHADOW_CHARS:
                break
    sql = "SELECT summary FROM memory.session_summary WHERE agent = ? AND id = ?"
    whole = [session.title, session.project or "", *column(db, sql, session.agent, session.id)]
    return "\n".join([*map(redact, whole), " ".join(words.values())])


def leave_shadow(writer: Writer, session: int, ended: int, shadow: str) -> None:
    db, note = writer.db, [Entry(SHADOW_NUMBER, "note", ended, shadow)]
    for chunk in column(db, "SELECT key FROM chunk WHERE key BETWEEN ? AND ? ORDER BY key", *chunk_keys(session)):
        talk, work = map(unpack, row(db, "SELECT talk, work FROM chunk_text WHERE key = ?", chunk))
        talk = note + [Entry(-entry.number, entry.role, entry.time, "") for entry in talk]
        work = [deed for entry in work if (deed := _deed(entry))]
        blobs = zstandard.compress(msgspec.msgpack.encode(talk)), zstandard.compress(msgspec.msgpack.encode(work))
        # No real chunk has the digest 0, so reading the log again replaces every one.
        writer.swap_text(chunk, blobs, index_terms(note, work), 0)
        note = []
    db.execute("DELETE FROM talk_vector WHERE item = ?", (session,))
    db.execute("DELETE FROM embedded_chunk WHERE chunk BETWEEN ? AND ?", chunk_keys(session))
    db.execute("UPDATE session SET offloaded = 1 WHERE key = ?", (session,))


def _deed(entry: Entry) -> Entry | None:
    """An edit, or a command that does more than look. Output stays only where it may tell of a failure."""
    if not (call := entry.call) or is_echo(entry) or (not edits_made(call) and only_looks(call.command)):
        return None
    output = call.output if call.command and may_have_failed(call) else ""
    return replace(entry, call=replace(call, output=_ends(output), reads=()))


def _ends(output: str) -> str:
    """In whole lines. Masked before it is cut, since half of a secret would not be known for one later."""
    if len(output) <= 2 * _OUTPUT_END_CHARS:
        return output
    masked = redact(output)
    start, end = masked[:_OUTPUT_END_CHARS], masked[-_OUTPUT_END_CHARS:]
    return "\n".join([start.rpartition("\n")[0], end.partition("\n")[2]])


def _texts(db: Database, session: Session) -> Iterator[str]:
    for role in ("user", "assistant"):
        yield from (entry.text for entry in session_entries(db, session.key, "talk") if entry.role == role)
        if role == "user":
            yield from changed_files(db, session)
    yield from column(db, "SELECT DISTINCT command FROM call WHERE session = ?", session.key)


def _words(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        # Masked first, since a secret is known by its context. One pasted file must not use up the room.
        found = _WORD.findall(redact(text)[: _SHADOW_CHARS // 4])
        yield from (word for word in found if len(word) <= _LONGEST_WORD or not word.isascii())
