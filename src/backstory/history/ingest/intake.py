"""The way into the archive, for sessions from logs and from other machines alike. Nothing stored is lost by it."""

from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple

from msgspec.structs import replace

from backstory.agents.base.records import Entry
from backstory.core.database import Database, column, row, rows, value
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.paths import follow_all
from backstory.history.chunks import Blobs, chunk_keys, stored_blobs, unpack
from backstory.history.ingest.forgotten import ForgottenTurns
from backstory.history.ingest.lineage import stored_head
from backstory.history.ingest.merge import Version, merge
from backstory.history.ingest.prepare import Chunk, Prepared, Response, Surcharge, first_prompt, prepare_chunks
from backstory.history.ingest.writer import Writer
from backstory.history.moves import moves_of
from backstory.history.tombstones import forgotten_in


class Stored(NamedTuple):
    """Where a session in the archive stands."""

    key: int
    log: int | None
    folder: int
    entries: int
    offloaded: bool


class Merged(NamedTuple):
    """What comes of a version that has arrived, and the stored one."""

    version: Version
    leads: bool  # the arrival gives the session its title and its folder
    is_arrival: bool  # the archive had nothing to add to it
    is_stored: bool  # it had nothing to add to the archive


def entries_in(chunks: Iterable[Blobs]) -> list[Entry]:
    return [entry for blobs in chunks for entry in unpack(*blobs)]


def version_of(prepared: Prepared) -> Version:
    entries = entries_in(chunk.blobs for chunk in prepared.chunks)
    return Version(prepared.head, entries, prepared.usage, prepared.surcharges, prepared.ended)


def prepare_version(version: Version, chunks: list[Chunk] | None = None) -> Prepared:
    """A version, ready to write. Give its `chunks` if they have been made already."""
    if chunks is None:
        chunks = prepare_chunks(version.entries, 0)
    prompt = first_prompt(version.entries)
    return Prepared(version.head, False, 0, chunks, version.usage, prompt, version.ended, version.surcharges)


def stored_usage(db: Database, session: int) -> tuple[list[Response], list[Surcharge]]:
    sql = """SELECT response, time, model, input, output, cache_read, cache_write, cache_write_1h, reported_cost, entry
             FROM usage WHERE session = ?"""
    usage = [Response(*cells) for cells in rows(db, sql, session)]
    sql = "SELECT response, tier, web_searches FROM usage WHERE session = ? AND (tier != '' OR web_searches)"
    return usage, [Surcharge(*cells) for cells in rows(db, sql, session)]


def stored_version(db: Database, session: int) -> Version:
    """A session as the archive has it. Of an offloaded one, that is only the entries that it has gained since."""
    head = stored_head(db, session)
    assert head
    offloaded = _offloaded_entries(db, session)
    entries = [entry for entry in entries_in(stored_blobs(db, session)) if entry.number > offloaded]
    ended = value(db, "SELECT ended FROM session WHERE key = ?", session)
    return Version(head, entries, *stored_usage(db, session), ended)


def _offloaded_entries(db: Database, session: int) -> int:
    return value(db, "SELECT entries FROM offloaded_session WHERE session = ?", session) or 0


class Intake:
    """Use it with the archive's lock, inside a transaction, and flush its `writer` before each commit."""

    def __init__(self, home: Home, db: Database) -> None:
        self.db, self.writer = db, Writer(db)
        with closing(open_memory(home)) as memory:
            self.forgotten = ForgottenTurns(forgotten_in(memory))

    def find(self, agent: str, session_id: str) -> Stored | None:
        sql = "SELECT key, log, folder, entries, offloaded FROM session WHERE id = ? AND agent = ?"
        cells = row(self.db, sql, session_id, agent)
        return Stored(*cells) if cells else None

    def merge(self, stored: Stored | None, arrival: Version, *, wins_ties: bool) -> Merged:
        """Merge a version with the stored one, and write nothing yet. See `waits_for_text` first."""
        if not stored:
            return Merged(arrival, leads=True, is_arrival=True, is_stored=False)
        held = stored_version(self.db, stored.key)
        if held.gives_way_to(arrival):
            return Merged(arrival, leads=True, is_arrival=True, is_stored=False)
        if arrival.gives_way_to(held):
            return Merged(held, leads=False, is_arrival=False, is_stored=True)
        leads = arrival.standing > held.standing or (wins_ties and arrival.standing == held.standing)
        leads = leads or not stored.entries
        version = merge(arrival, held) if leads else merge(held, arrival)
        is_stored = not stored.offloaded and version.head == held.head and version.has_content_of(held)
        return Merged(version, leads, version.has_content_of(arrival), is_stored)

    def waits_for_text(self, agent: str, stored: Stored | None, arrival: Version) -> bool:
        """Whether the merge must wait until offloaded text is back, because the arrival lacks some of it.

        What is later than all that is stored needs no merge, and is added at once.
        """
        if not stored or not stored.offloaded or self._has_offloaded_text(stored.key, arrival):
            return False
        held = stored_version(self.db, stored.key)
        if arrival.ended > held.ended:
            self.db.execute("UPDATE offloaded_session SET outdated = 1 WHERE session = ?", (stored.key,))
            self._add_later_entries(agent, stored, held, arrival)
        return True

    def write(self, agent: str, log: int | None, folder: int, prepared: Prepared) -> int:
        """Store a session as it is given, and return its key."""
        if moves := moves_of(self.db, agent, prepared.head.id):
            for chunk in prepared.chunks:
                touches = {(entry, follow_all(path, moves)): edited for entry, path, edited in chunk.touches}
                chunk.touches = [(*touch, edited) for touch, edited in touches.items()]
        return self.writer.store(agent, log, folder, prepared)

    def mark_merged(self, session: int, *, is_merged: bool = True) -> None:
        """Note whether a session holds more than its log."""
        self.db.execute("UPDATE session SET merged = ?2 WHERE key = ?1 AND merged != ?2", (session, is_merged))

    def pass_over(self, log: int | None, session_id: str, reason: str) -> None:
        """Note that the stored session is not simply this log's."""
        sql = "UPDATE log SET passed_over = json_patch(passed_over, json_object(?, ?)) WHERE key = ?"
        self.db.execute(sql, (session_id, reason, log))

    def _has_offloaded_text(self, session: int, arrival: Version) -> bool:
        """Whether a version has all that was offloaded: by the times of the messages, or else by their length."""
        db, count = self.db, _offloaded_entries(self.db, session)
        times = set(column(db, "SELECT time FROM offloaded_message WHERE session = ?", session))
        sql = "SELECT max(ended), total(talk_size) FROM chunk WHERE key BETWEEN ? AND ? AND last <= ?"
        latest, size = row(db, sql, *chunk_keys(session), count)
        if len(times) > 1 and 0 not in times:
            return times | {latest} <= {entry.time for entry in arrival.entries}
        said = [entry for entry in arrival.entries[:count] if entry.role in ("user", "assistant")]
        is_same = {entry.time for entry in said} == times and sum(len(entry.text) for entry in said) == size
        return is_same and len(arrival.entries) >= count

    def _add_later_entries(self, agent: str, stored: Stored, held: Version, arrival: Version) -> None:
        later = [entry for entry in arrival.entries if entry.time > held.ended]
        numbers = {entry.number: number for number, entry in enumerate(later, stored.entries + 1)}
        entries = [replace(entry, number=numbers[entry.number]) for entry in later]
        usage = [replace(used, entry=numbers[used.entry]) for used in arrival.usage if used.entry in numbers]
        position = value(self.db, "SELECT count(*) FROM chunk WHERE key BETWEEN ? AND ?", *chunk_keys(stored.key))
        if entries:
            chunks = prepare_chunks(entries, position)
            prepared = Prepared(held.head, True, position, chunks, usage, "", arrival.ended, arrival.surcharges)
            self.write(agent, stored.log, stored.folder, prepared)
