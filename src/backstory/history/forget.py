"""Erasing sessions from our files for good. The agent's own log is not touched; what it gains later is kept."""

from collections.abc import Iterable
from contextlib import closing, suppress

from msgspec import Struct

from backstory.agents.base.reading import Cursor
from backstory.agents.registry import agent_for
from backstory.core.database import Database, column, rows, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr
from backstory.history.copies import keep_copies
from backstory.history.ingest.forgotten import tombstone_for
from backstory.history.ingest.intake import Intake, prepare_version, stored_version, version_of
from backstory.history.ingest.lineage import sharing_with
from backstory.history.ingest.prepare import Job, read_log
from backstory.history.ingest.scan import agent_roots, stored_path, this_machine
from backstory.history.origins import copies_of
from backstory.history.sessions import SHORTEST_PREFIX, Session, find_session, select_sessions
from backstory.history.store import compact, history_lock, open_history, read_meta, reader, write_meta
from backstory.history.tombstones import Tombstone, forgotten_in, save_tombstones
from backstory.history.traces import erase_mentions, remove_files, scrub_backups

_LOCK_SECONDS = 120


class ExcludedSession(Struct, frozen=True):
    """A session that is kept out of the archive. Free pages, backups and remote storage may still hold it."""

    agent: str
    id: str
    log: str


class Doomed(Struct):
    """What forgetting would erase."""

    sessions: list[Session]  # with their children
    excluded: list[ExcludedSession]
    forks: list[Session]  # that lose the turns which they copied
    logs: list[str]  # the agents' own files, which stay; also those of forks and of the copies that `resume` wrote

    @property
    def ids(self) -> list[str]:
        return [session.id for session in self.sessions] + [session.id for session in self.excluded]


class Forgotten(Struct):
    ids: list[str]
    logs: list[str]  # the agents' own files, which still hold these sessions
    forks: list[str]  # sessions that had copied part of them, and stay without it
    exports: list[str]  # that were changed after we wrote them, or could not be removed
    backups: list[str] = []  # that may still hold them


def find_doomed(home: Home, session_ids: Iterable[str]) -> Doomed:
    db = reader(home)
    named, excluded = [], []
    for given in session_ids:
        try:
            named.append(find_session(home, given, even_excluded=True))
        except BackstoryError as error:
            found = _excluded_sessions(db, given) if error.code == "unknown_session" else []
            if len({session.id for session in found}) != 1:
                raise
            excluded += found
    sessions = _with_offspring(home, named, "child")
    forks = [fork for fork in _with_offspring(home, sessions, "fork") if fork not in sessions]
    sql = """SELECT path FROM log WHERE agent = ?1 AND (
                 key = (SELECT log FROM session WHERE key = ?2) OR instr(passed_over, json_quote(?3)))"""
    holders = [*sessions, *(fork for fork in forks if fork.inherited), *copies_of(home, [*sessions, *forks])]
    logs = {path for session in holders for path in column(db, sql, session.agent, session.key, session.id)}
    logs |= {session.log for session in excluded}
    return Doomed(sessions, list({each.id: each for each in excluded}.values()), forks, sorted(logs))


def _excluded_sessions(db: Database, given: str) -> list[ExcludedSession]:
    sql = "SELECT agent, other.key, log.path FROM log, json_each(passed_over) AS other WHERE other.value = 'excluded'"
    found, given = [ExcludedSession(*cells) for cells in rows(db, sql)], given.strip()
    if exact := [session for session in found if given in (session.id, f"{session.agent}:{session.id}")]:
        return exact
    return [session for session in found if len(given) >= SHORTEST_PREFIX and session.id.startswith(given)]


def _with_offspring(home: Home, sessions: list[Session], relation: str) -> list[Session]:
    found = {session.key: session for session in sessions}
    waiting = list(found.values())
    while waiting:
        parent = waiting.pop()
        where = "parent = ? AND parent != '' AND session.agent = ? AND relation = ?"
        new = [
            each for each in select_sessions(home, where, parent.id, parent.agent, relation) if each.key not in found
        ]
        found |= {session.key: session for session in new}
        waiting += new
    return list(found.values())


def forget_sessions(home: Home, session_ids: Iterable[str], progress: Progress = silent) -> Forgotten:
    """Erase these sessions and their children, here and from the backups of `memory.db`."""
    with history_lock(home, _LOCK_SECONDS):
        doomed = find_doomed(home, session_ids)
        tombstones = [_tombstone_of_stored(reader(home), session) for session in doomed.sessions]
        tombstones += [_tombstone_of_excluded(home, session) for session in doomed.excluded]
        # Recorded first: if this is interrupted, the next sync finishes the job.
        exports, backups = record_forgotten(home, tombstones)
        with closing(open_history(home)) as db:
            write_meta(db, "unscrubbed", 1)
            erase_forgotten(home, db, progress)
    return Forgotten(doomed.ids, doomed.logs, [fork.id for fork in doomed.forks], exports, backups)


def _tombstone_of_stored(db: Database, session: Session) -> Tombstone:
    version = stored_version(db, session.key)
    return tombstone_for(session.agent, session.id, version.ended, version.entries, session.inherited)


def _tombstone_of_excluded(home: Home, session: ExcludedSession) -> Tombstone:
    """Its log is read for the turns to know it by. If that fails, the time has to do."""
    db, agent = reader(home), agent_for(session.agent)
    machine = this_machine(db)
    logs = [log for root in agent_roots(home, db, machine).get(agent, ()) for log in agent.logs(root, machine)]
    for log in (log for log in logs if stored_path(log.path) == session.log):
        outcome = read_log(Job(agent.name, log, machine.project_folders, Cursor(), {}, in_one_pass=True))
        for version in (version_of(prepared) for prepared in outcome.sessions if prepared.head.id == session.id):
            return tombstone_for(agent.name, session.id, version.ended, version.entries, version.head.inherited)
    return tombstone_for(agent.name, session.id, 0, [], 0)


def forgotten_sessions(home: Home) -> set[Tombstone]:
    return set(forgotten_in(reader(home)))


def forget_as_told(home: Home, told: Iterable[Tombstone], progress: Progress) -> int:
    """Forget what other machines have, with the children that are here. Returns how many sessions that erased."""
    news = set(told) - forgotten_sessions(home)
    if not news:
        return 0
    with history_lock(home, _LOCK_SECONDS):
        tombstones = list(news)
        for tombstone in news:
            stored = select_sessions(home, "session.agent = ? AND session.id = ?", *tombstone.identity)
            tombstones += [tombstone.for_child(child.id) for child in _with_offspring(home, stored, "child")[1:]]
        record_forgotten(home, tombstones)
        with closing(open_history(home)) as db:
            return erase_forgotten(home, db, progress)


def record_forgotten(home: Home, tombstones: Iterable[Tombstone]) -> tuple[list[str], list[str]]:
    """Note sessions as forgotten, and erase their traces. Returns the exports and backups that are left."""
    with closing(open_memory(home)) as memory:
        with transaction(memory):
            news = save_tombstones(memory, tombstones)
            exports = [path for tombstone in news for path in remove_files(memory, *tombstone.identity)]
            erase_mentions(memory, news)
        memory.pragma("wal_checkpoint", "truncate")
        return exports, scrub_backups(home, forgotten_in(memory), [tombstone.id for tombstone in news])


def erase_forgotten(home: Home, db: Database, progress: Progress) -> int:
    """Apply the tombstones that the archive has not seen, and leave no trace in the file. It needs the lock.

    Returns how many sessions were erased, in whole or in part.
    """
    applied = set(rows(db, "SELECT agent, id, time FROM applied_tombstone"))
    pending = [each for each in forgotten_in(reader(home)) if (*each.identity, each.time) not in applied]
    with transaction(db):
        intake = Intake(home, db)
        suspects = {suspect for tombstone in pending for suspect in _family(db, *tombstone.identity)}
        erased = sum(_erase_from(intake, *suspect) for suspect in sorted(suspects))
        intake.writer.flush()
        sql = "REPLACE INTO applied_tombstone (agent, id, time) VALUES (?, ?, ?)"
        db.executemany(sql, [(*tombstone.identity, tombstone.time) for tombstone in pending])
        if erased:
            write_meta(db, "unscrubbed", 1)
    if read_meta(db, "unscrubbed"):
        with transaction(db):
            db.execute("DELETE FROM file WHERE key NOT IN (SELECT file FROM touch)")
            db.execute("DELETE FROM folder WHERE key NOT IN (SELECT folder FROM session)")
        compact(db, progress, tr("Erasing"))
        write_meta(db, "unscrubbed", 0)
        with suppress(OSError):  # the next sync tries again, and reports it
            keep_copies(home, db, progress)
    return erased


def _family(db: Database, agent: str, session_id: str) -> set[tuple[str, str]]:
    """The agent and id of the session, of all that descend from it, and of all that share its responses."""
    sql = """WITH RECURSIVE family (id) AS (
                 VALUES (?2) UNION
                 SELECT session.id FROM session JOIN family ON parent = family.id WHERE agent = ?1 AND parent != '')
             SELECT key FROM family JOIN session USING (id) WHERE agent = ?1"""
    keys = set(column(db, sql, agent, session_id))
    keys |= {other for key in keys for other in sharing_with(db, key)}
    return {identity for key in keys for identity in rows(db, "SELECT agent, id FROM session WHERE key = ?", key)}


def _erase_from(intake: Intake, agent: str, session_id: str) -> bool:
    """Take the forgotten turns out of a stored session. Returns whether it had any."""
    db, stored = intake.db, intake.find(agent, session_id)
    assert stored
    if stored.offloaded and not intake.forgotten.has_tombstone(agent, session_id):
        return False  # its text is not here
    version = stored_version(db, stored.key)
    kept = intake.forgotten.taken_from(agent, version)
    if kept and len(kept.entries) == stored.entries:
        return False
    intake.writer.remove(stored.key)
    db.execute("UPDATE log SET cursor = NULL, skipped = NULL WHERE key = ?", (stored.log,))
    if kept:
        intake.mark_merged(intake.write(agent, stored.log, stored.folder, prepare_version(kept)))
        db.execute("UPDATE log SET stamp = '' WHERE key = ?", (stored.log,))
    return True
