"""Taking a session's text out of the archive, and putting it back. The caller keeps the copy in between.

An offloaded session keeps its rows, so counts, costs, calls and touched files do not change. Its chunks hold no prompts
or replies: `offloaded_session` has keywords to find it by, and `offloaded_message` the times to count by. Edits and
commands stay in the chunks, without most of their output, for `why` and `fix`.
"""

import re
import shutil
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from backstory.agents.base.records import Entry
from backstory.agents.base.tools import edits_made
from backstory.core.database import Database, column, rows, snapshot
from backstory.core.home import Home
from backstory.core.progress import Progress
from backstory.core.query import STOP_WORDS
from backstory.core.redaction import redact
from backstory.core.times import DAY, now
from backstory.core.translation import tr
from backstory.history.chunks import (
    POSITION_BITS,
    Blobs,
    chunk_keys,
    compressed_size,
    pack,
    session_entries,
    stored_blobs,
    unpack,
)
from backstory.history.commands import may_have_failed, only_looks
from backstory.history.decisions.store import DECISIONS
from backstory.history.episodes.outline import outline_of
from backstory.history.episodes.store import EPISODES
from backstory.history.filters import SessionFilter
from backstory.history.ingest.prepare import chunk_from_blobs, index_terms, is_echo
from backstory.history.ingest.writer import CHUNKS_A_FLUSH, UNKNOWN_DIGEST, Writer
from backstory.history.sessions import Session, sessions_by_key
from backstory.history.store import compact, history_lock, history_path, read_count, reader, write_meta

_KEYWORD_CHARS = 12_000
_OUTPUT_END_CHARS = 2000
_LONGEST_WORD = 120  # anything longer is encoded data
# Chinese is searched as runs of characters, so a clause stays whole.
_WORD = re.compile(r"[^\s、。，；：！？]+[、。，；：！？]?")
_WORTH_COMPACTING = 0.02  # of the file, in purged text; its index takes several times as much


class ColdSession(Struct):
    key: int
    id: str
    bytes: int  # of compressed text


def cold_sessions(home: Home, idle_since: int) -> list[ColdSession]:
    """Hidden sessions and those idle since then, the largest and oldest first. Never favourites or their children."""
    visible, visible_values = SessionFilter(whose="anyone").where(home)
    allowed, allowed_values = SessionFilter(include_hidden=True, whose="anyone").where(home)
    sql = f"""
        SELECT session.key, session.id, (
            SELECT total(length(talk) + length(work)) FROM chunk_text
            WHERE key BETWEEN session.key << {POSITION_BITS} AND (session.key + 1 << {POSITION_BITS}) - 1) AS size
        FROM session JOIN folder ON folder.key = session.folder
        WHERE NOT offloaded AND entries AND ended > 0 AND (NOT ({visible}) OR ended <= ?) AND {allowed}
          AND NOT EXISTS (SELECT 1 FROM memory.session_mark AS mark WHERE mark.favourite AND mark.agent = session.agent
                          AND mark.id IN (session.id, iif(session.relation = 'child', session.parent, '')))
        ORDER BY size * (1 + (? - ended) / {DAY}.0) DESC"""
    found = rows(reader(home), sql, *visible_values, idle_since, *allowed_values, now())
    return [ColdSession(key, name, int(size)) for key, name, size in found]


def offloaded_keys(db: Database) -> list[int]:
    return column(db, "SELECT session FROM offloaded_session ORDER BY session")


def outdated_keys(db: Database) -> list[int]:
    """The offloaded sessions whose text is needed for a merge."""
    return column(db, "SELECT session FROM offloaded_session WHERE outdated ORDER BY session")


def purge_text(writer: Writer, session: int, keywords: str) -> int:
    """Offload a session, inside the caller's transaction. Returns the compressed size of the text that it had."""
    db, stored = writer.db, stored_blobs(writer.db, session)
    lowest, highest = chunk_keys(session)
    EPISODES.keep(db, session)
    DECISIONS.keep(db, session)
    db.execute("UPDATE session SET offloaded = 1 WHERE key = ?", (session,))
    sql = "INSERT INTO offloaded_session (session, keywords, entries) SELECT key, ?, entries FROM session WHERE key = ?"
    db.execute(sql, (keywords, session))
    for chunk, (talk, work) in enumerate(stored, lowest):
        db.executemany(
            "INSERT INTO offloaded_message (session, entry, role, time) VALUES (?, ?, ?, ?)",
            [(session, entry.number, entry.role, entry.time) for entry in unpack(talk)],
        )
        kept = list(_edits_and_commands(unpack(work)))
        terms = index_terms([keywords] if chunk == lowest else [], kept)
        writer.swap_text(chunk, (pack([]), pack(kept)), terms, UNKNOWN_DIGEST)
    db.execute("DELETE FROM talk_vector WHERE item = ?", (session,))
    db.execute("DELETE FROM embedded_chunk WHERE chunk BETWEEN ? AND ?", (lowest, highest))
    size = compressed_size(stored)
    write_meta(db, "purged_bytes", read_count(db, "purged_bytes") + size)
    return size


def restore_text(db: Database, session: int, chunks: list[Blobs]) -> None:
    """Give an offloaded session its text back, inside the caller's transaction."""
    writer = Writer(db)
    lowest, highest = chunk_keys(session)
    for position, blobs in enumerate(chunks):
        chunk = chunk_from_blobs(position, blobs)
        writer.swap_text(lowest + position, blobs, chunk.terms, chunk.digest)
        if (position + 1) % CHUNKS_A_FLUSH == 0:
            writer.flush()
    db.execute("DELETE FROM embedded_chunk WHERE chunk BETWEEN ? AND ?", (lowest, highest))
    writer.mark_local(session)
    writer.flush()


def compact_if_worth_it(home: Home, db: Database, wait_seconds: float, progress: Progress) -> None:
    """Shrink the file once enough text has been purged. Without room to do so, later sessions reuse the free pages."""
    size = file_bytes(db)
    in_use = size - db.pragma("freelist_count") * db.pragma("page_size")
    has_room = shutil.disk_usage(history_path(home)).free > 2 * in_use
    if read_count(db, "purged_bytes") > size * _WORTH_COMPACTING and has_room:
        with history_lock(home, wait_seconds):
            compact(db, progress, tr("Compacting"))
            write_meta(db, "purged_bytes", 0)


def file_bytes(db: Database) -> int:
    return int(db.pragma("page_count") * db.pragma("page_size"))


def choose_keywords(home: Home, key: int) -> str:
    """A session's title, project and summary, then each word once: of prompts, changed files, replies and commands."""
    db = reader(home)
    with snapshot(db):
        session = sessions_by_key(home, [key]).get(key)
        if session is None:  # forgotten meanwhile
            return ""
        words = _distinct_words(_texts(db, session, outline_of(home, session).files))
    headings = [session.title, session.project or "", session.summary or ""]
    return "\n".join([*(redact(heading) for heading in headings if heading), " ".join(words)])


def _texts(db: Database, session: Session, files: list[str]) -> Iterator[str]:
    def said_by(role: str) -> Iterator[str]:
        return (entry.text for entry in session_entries(db, session.key, "talk") if entry.role == role)

    yield from said_by("user")
    yield from files
    yield from said_by("assistant")
    yield from column(db, "SELECT DISTINCT command FROM call WHERE session = ?", session.key)


def _distinct_words(texts: Iterable[str]) -> list[str]:
    words: dict[str, str] = {}
    size = 0
    for word in _words(texts):
        plain = word.strip(".,;:!?()\"'`*").casefold()
        if plain and plain not in words and plain not in STOP_WORDS:
            words[plain] = word
            size += len(word) + 1
            if size > _KEYWORD_CHARS:
                break
    return list(words.values())


def _words(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        # Masked first, since a secret is known by its context. One pasted file must not use up the room.
        found = _WORD.findall(redact(text)[: _KEYWORD_CHARS // 4])
        yield from (word for word in found if len(word) <= _LONGEST_WORD or not word.isascii())


def _edits_and_commands(work: list[Entry]) -> Iterator[Entry]:
    """The edits, and the commands that do more than look. Output stays only where it may tell of a failure."""
    for entry in work:
        call = entry.call
        if call is None or is_echo(entry):
            continue
        if edits_made(call) or not only_looks(call.command):
            output = _ends(call.output) if call.command and may_have_failed(call) else ""
            yield replace(entry, call=replace(call, output=output, reads=()))


def _ends(output: str) -> str:
    """Its first and last lines. It is masked before it is cut, since half of a secret would not be known for one."""
    if len(output) <= 2 * _OUTPUT_END_CHARS:
        return output
    masked = redact(output)
    start, end = masked[:_OUTPUT_END_CHARS], masked[-_OUTPUT_END_CHARS:]
    return "\n".join([start.rpartition("\n")[0], end.partition("\n")[2]])
