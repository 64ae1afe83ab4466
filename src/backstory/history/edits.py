"""The edits that sessions made to files. Those that failed, and a fork's copies, are never among them."""

import re
import threading
from collections.abc import Iterable

from msgspec import Struct

from backstory.agents.base.records import Edit, Entry
from backstory.agents.base.tools import edits_made
from backstory.core.database import Database, as_json, column, rows, value
from backstory.history.chunks import POSITION_BITS, chunk_entries
from backstory.history.sessions import Session

_KEPT_CHARS = 32_000_000
_NEARBY_MESSAGES = 20
_SUBSTITUTES = re.compile(r"\b(?:g?sed|perl) +-|\.replace\(")
# Joins a row of `touch` to the chunk that holds its entry.
_ITS_CHUNK = f"""CROSS JOIN chunk ON chunk.key BETWEEN touch.session << {POSITION_BITS}
    AND (touch.session + 1 << {POSITION_BITS}) - 1 AND entry BETWEEN first AND last"""


class PastEdit(Struct, frozen=True):
    """Unmasked."""

    session: int
    message: int
    time: int
    edit: Edit
    everywhere: bool = False  # it replaced every occurrence
    blind: bool = False  # a command's substitution, which succeeds however often it matches, if at all


class _Recent(threading.local):
    """Edits by chunk, digest and last project move. A file that is asked about once is soon asked about again."""

    def __init__(self) -> None:
        self.edits: dict[tuple[int, int, int], list[PastEdit]] = {}
        self.chars = 0


_recent = _Recent()


def edits_in_chunks(db: Database, chunks: Iterable[int]) -> list[PastEdit]:
    """In the order in which they were made."""
    sql = f"""SELECT chunk.key, digest, inherited, session.started FROM json_each(?) AS wanted
              CROSS JOIN chunk ON chunk.key = wanted.value
              CROSS JOIN session ON session.key = chunk.key >> {POSITION_BITS} ORDER BY chunk.key"""
    moves = value(db, "SELECT count(*) FROM followed_move")
    found = [
        past
        for chunk, digest, inherited, started in rows(db, sql, as_json(set(chunks)))
        for past in _of_chunk(db, (chunk, digest, moves), started)
        if past.message > inherited
    ]
    return sorted(found, key=lambda past: past.time)


def edits_of_session(db: Database, session: Session) -> list[PastEdit]:
    sql = f"SELECT chunk.key FROM touch {_ITS_CHUNK} WHERE touch.session = ? AND edited"
    return edits_in_chunks(db, column(db, sql, session.key))


def edits_near(db: Database, edits: Iterable[PastEdit]) -> list[PastEdit]:
    """At least those that the same sessions made just before and after, to any file."""
    sql = f"""SELECT DISTINCT chunk.key FROM json_each(?) AS near CROSS JOIN touch ON touch.session = near.value ->> 0
              AND entry BETWEEN (near.value ->> 1) - {_NEARBY_MESSAGES} AND (near.value ->> 1) + {_NEARBY_MESSAGES}
              {_ITS_CHUNK} WHERE edited"""
    return edits_in_chunks(db, column(db, sql, as_json({(past.session, past.message) for past in edits})))


def chunks_that_edit(db: Database, files: Iterable[int], where: str, values: Iterable[object]) -> list[int]:
    """`where` is a condition on `session`."""
    sql = f"""SELECT DISTINCT chunk.key FROM touch INDEXED BY edits_by_file
              CROSS JOIN session ON session.key = touch.session {_ITS_CHUNK}
              WHERE file IN (SELECT value FROM json_each(?)) AND edited AND {where}"""
    return column(db, sql, as_json(list(files)), *values)


def _of_chunk(db: Database, version: tuple[int, int, int], started: int) -> list[PastEdit]:
    chunk, digest, _ = version
    if digest and version in _recent.edits:
        return _recent.edits[version]
    entries = chunk_entries(db, chunk, "work")
    found = [past for entry in entries for past in _of_entry(chunk >> POSITION_BITS, entry, started)]
    if _recent.chars > _KEPT_CHARS:
        _recent.edits, _recent.chars = {}, 0
    _recent.edits[version] = found
    _recent.chars += sum(len(past.edit.old) + len(past.edit.new) + 200 for past in found)
    return found


def _of_entry(session: int, entry: Entry, started: int) -> list[PastEdit]:
    if not (entry.call and (edits := edits_made(entry.call))):
        return []
    ends = f"{entry.text[:300]}{entry.text[-300:]}".lower().replace("_", "")
    everywhere = "replaceall: true" in ends or "allowmultiple: true" in ends
    substitutes = _SUBSTITUTES.search(entry.call.command) is not None
    return [
        PastEdit(session, entry.number, entry.time or started, edit, everywhere, substitutes and bool(edit.old))
        for edit in edits
    ]
