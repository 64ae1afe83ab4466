"""The edits that sessions made to files. Those that failed, and a fork's copies, are never among them."""

import re
from collections.abc import Collection, Iterable

from msgspec import Struct

from backstory.agents.base.records import Edit, Entry
from backstory.agents.base.tools import edits_made
from backstory.core.database import Database, as_json, column, rows
from backstory.core.home import Home
from backstory.history.chunks import POSITION_BITS, chunk_entries
from backstory.history.filters import SessionFilter, folder_keys
from backstory.history.store import reader

_FIRST_SIGHTINGS = 2
_NEARBY_MESSAGES = 20
_SUBSTITUTES = re.compile(r"\b(?:g?sed|perl) +-|\.replace\(")
# Joins a row of `touch` to the chunk that holds its entry.
_ITS_CHUNK = f"""CROSS JOIN chunk ON chunk.key BETWEEN touch.session << {POSITION_BITS}
    AND (touch.session + 1 << {POSITION_BITS}) - 1 AND entry BETWEEN first AND last"""


class PastEdit(Struct, frozen=True):
    """An edit, and where in history it was made. Its text is not masked."""

    session: int
    message: int
    time: int
    edit: Edit
    everywhere: bool = False  # it replaced every occurrence
    blind: bool = False  # a command's substitution, which succeeds however often it matches, if at all


class Edits:
    """Finds edits for one question, reading each chunk once. Use it within one snapshot."""

    def __init__(self, home: Home) -> None:
        self._home, self._db = home, reader(home)
        self._by_chunk: dict[int, list[PastEdit]] = {}

    def of_session(self, session: int) -> list[PastEdit]:
        sql = f"SELECT chunk.key FROM touch {_ITS_CHUNK} WHERE touch.session = ? AND edited"
        return self._in_chunks(column(self._db, sql, session))

    def near(self, edits: Iterable[PastEdit]) -> list[PastEdit]:
        """At least the edits that the same sessions made just before and after these, to any file."""
        sql = f"""SELECT DISTINCT chunk.key FROM json_each(?) AS near
                  CROSS JOIN touch ON touch.session = near.value ->> 0
                  AND entry BETWEEN (near.value ->> 1) - {_NEARBY_MESSAGES} AND (near.value ->> 1) + {_NEARBY_MESSAGES}
                  {_ITS_CHUNK} WHERE edited"""
        return self._in_chunks(column(self._db, sql, as_json({(past.session, past.message) for past in edits})))

    def paths_like(self, path: str) -> list[str]:
        """The logged paths that may end in this one, whatever their letter case and their kind of slash."""
        pattern = "%" + re.sub(r"[^\x00-\x7f]+", "%", path).replace("/", "_")
        return column(self._db, "SELECT path FROM file WHERE path LIKE ?", pattern)

    def of_paths(self, paths: Collection[str]) -> list[PastEdit]:
        """The edits that visible sessions made to these paths, spelled as they were logged."""
        where, values = SessionFilter(whose="anyone").where(self._home)
        sql = f"""SELECT DISTINCT chunk.key FROM touch INDEXED BY edits_by_file
                  CROSS JOIN session ON session.key = touch.session {_ITS_CHUNK}
                  WHERE file IN (SELECT key FROM file WHERE path IN (SELECT value FROM json_each(?)))
                    AND edited AND {where}"""
        edits = self._in_chunks(column(self._db, sql, as_json(list(paths)), *values))
        return [past for past in edits if past.edit.path in paths or past.edit.moved_to in paths]

    def where_first_seen(self, queries: Iterable[str], project: str) -> list[PastEdit]:
        """The edits in the earliest chunks of a project that match each full-text query."""
        where, values = SessionFilter(project=project, whose="anyone").where(self._home)
        sql = f"""SELECT chunk.key FROM work CROSS JOIN session ON session.key = work.rowid >> {POSITION_BITS}
                  CROSS JOIN chunk ON chunk.key = work.rowid
                  WHERE work MATCH ? AND {where} AND EXISTS (
                      SELECT 1 FROM touch WHERE session = session.key AND entry BETWEEN first AND last AND edited)
                  ORDER BY chunk.started LIMIT {_FIRST_SIGHTINGS}"""
        return self._in_chunks(chunk for match in queries for chunk in column(self._db, sql, match, *values))

    def _in_chunks(self, chunks: Iterable[int]) -> list[PastEdit]:
        """The chunks' edits, in the order in which they were made."""
        sql = f"""SELECT chunk.key, inherited, session.started FROM json_each(?) AS wanted
                  CROSS JOIN chunk ON chunk.key = wanted.value
                  CROSS JOIN session ON session.key = chunk.key >> {POSITION_BITS} ORDER BY chunk.key"""
        found: list[PastEdit] = []
        for chunk, inherited, started in rows(self._db, sql, as_json(set(chunks))):
            if chunk not in self._by_chunk:
                own = [entry for entry in chunk_entries(self._db, chunk, "work") if entry.number > inherited]
                session = chunk >> POSITION_BITS
                self._by_chunk[chunk] = [past for entry in own for past in _of_entry(session, entry, started)]
            found += self._by_chunk[chunk]
        return sorted(found, key=lambda past: past.time)


def read_before_editing(db: Database, session: int, message: int) -> bool:
    """Whether a session had read a file before it edited that file in this message."""
    sql = """SELECT 1 FROM touch AS read JOIN touch AS wrote USING (session, file)
             WHERE session = :session AND wrote.entry = :message AND read.entry < :message AND NOT read.edited"""
    return bool(db.execute(sql, {"session": session, "message": message}).fetchall())


def project_folders(db: Database, project: str) -> list[tuple[str, str]]:
    """Each folder in which a project's sessions worked, with the root of its checkout."""
    sql = "SELECT path, root FROM folder WHERE key IN (SELECT value FROM json_each(?))"
    return [(path, root) for path, root in rows(db, sql, as_json(folder_keys(db, project)))]


def _of_entry(session: int, entry: Entry, started: int) -> list[PastEdit]:
    edits = edits_made(entry.call) if entry.call else []
    if not (entry.call and edits):
        return []
    ends = f"{entry.text[:300]}{entry.text[-300:]}".lower().replace("_", "")
    everywhere = "replaceall: true" in ends or "allowmultiple: true" in ends
    substitutes = _SUBSTITUTES.search(entry.call.command) is not None
    return [
        PastEdit(session, entry.number, entry.time or started, edit, everywhere, substitutes and bool(edit.old))
        for edit in edits
    ]
