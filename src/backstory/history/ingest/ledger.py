"""What is known of each log: where to read on from, and which of its sessions it speaks for."""

import os

import msgspec

from backstory.agents.base.agent import Log, Machine
from backstory.agents.base.asking.own_runs import is_own_run
from backstory.agents.base.reading import Cursor
from backstory.agents.registry import agent_for
from backstory.core.database import Database, as_json, column, row, rows, value
from backstory.core.home import Home
from backstory.core.paths import follow_all
from backstory.core.projects import identify
from backstory.history.chunks import chunk_keys
from backstory.history.exclusions import FolderRules, folder_rules
from backstory.history.ingest.intake import Intake, Stored, prepare_version, version_of
from backstory.history.ingest.prepare import Job, Outcome, Prepared, Tail
from backstory.history.ingest.scan import stored_path
from backstory.history.moves import moves_of

_REOPENED_CHUNKS = 8  # a call that is unanswered further back than this was abandoned

# The reasons to pass over a session after which the log's new lines cannot simply be added to what is stored.
# A "copy" is a log that has been merged into a session, but is not the whole of it or not the one that it goes by.
_NOT_CONTINUED = ("copy", "forgotten")


class _NeedsWholeLog(Exception):
    """A pass gave part of a session that has to be merged."""


class Ledger:
    """Plans the reading of logs and records what was found. Make it while holding the archive's lock."""

    def __init__(self, home: Home, db: Database) -> None:
        self.home, self.db = home, db
        self.rules = folder_rules(home, db)
        self.intake = Intake(home, db)
        self.writer = self.intake.writer
        self._folders: dict[str, int] = {}

    def job(self, agent: str, log: Log, machine: Machine) -> Job:
        """The next pass over a log: from where the last one stopped, unless it must be read whole."""
        sql = "SELECT key, cursor, passed_over FROM log WHERE agent = ? AND path = ?"
        key, saved, passed_over = row(self.db, sql, agent, stored_path(log.path)) or (None, None, "")
        cursor = msgspec.msgpack.decode(saved, type=Cursor) if saved else Cursor()
        offloaded = column(self.db, "SELECT DISTINCT offloaded FROM session WHERE log = ?", key)
        is_passed_over = any(f'"{reason}"' in passed_over for reason in _NOT_CONTINUED)
        if is_passed_over or any(offloaded):
            cursor.offset = 0  # the messages that new lines would continue are not the ones that are stored
        sql = "SELECT id, key, head, prompts > 0 FROM session WHERE log = ?"
        sessions = rows(self.db, sql, key) if cursor.offset else []
        tails = {session_id: self._tail(*stored) for session_id, *stored in sessions}
        return Job(agent, log, machine.project_folders, cursor, tails, in_one_pass=is_passed_over or bool(offloaded))

    def _tail(self, session: int, head: bytes, has_prompt: bool) -> Tail:
        lowest, highest = chunk_keys(session)
        sql = "SELECT key, awaiting FROM chunk WHERE key BETWEEN ? AND ? ORDER BY key DESC LIMIT ?"
        recent = rows(self.db, sql, lowest, highest, _REOPENED_CHUNKS)
        # The chunk before the last may hold the start of a reply that the next lines continue.
        start = min([key for key, awaiting in recent if awaiting] + [key for key, _ in recent[:2]], default=lowest)
        blobs = rows(self.db, "SELECT talk, work FROM chunk_text WHERE key BETWEEN ? AND ?", start, highest)
        return Tail(head, start - lowest, [blob for pair in blobs for blob in pair], has_prompt)

    def record(self, outcome: Outcome) -> None:
        """Store a pass's sessions together with its cursor, inside the caller's transaction."""
        db, agent, path = self.db, outcome.agent, stored_path(outcome.log.path)
        db.execute("INSERT OR IGNORE INTO log (agent, path) VALUES (?, ?)", (agent, path))
        log, saved = row(db, "SELECT key, passed_over FROM log WHERE agent = ? AND path = ?", agent, path)
        stamp = "" if outcome.more or outcome.try_again else outcome.log.stamp
        if (cursor := outcome.cursor) is None:
            db.execute("UPDATE log SET stamp = ?, error = ? WHERE key = ?", (stamp, outcome.error, log))
            return
        passed_over: dict[str, str] = msgspec.json.decode(saved)
        for prepared in outcome.sessions:
            session_id = prepared.head.id
            earlier = passed_over.pop(session_id, None)
            try:
                reason = self._store(outcome, log, prepared, earlier)
            except _NeedsWholeLog:
                outcome.more = True
                sql = "UPDATE log SET stamp = '', cursor = NULL, passed_over = ? WHERE key = ?"
                db.execute(sql, (as_json(passed_over | {session_id: "copy"}), log))
                return
            if reason:
                passed_over[session_id] = reason
        if outcome.present is not None and not outcome.more:
            sql = "UPDATE session SET log = NULL WHERE log = ? AND id NOT IN (SELECT value FROM json_each(?))"
            db.execute(sql, (log, as_json(outcome.present)))
        skipped = msgspec.msgpack.encode(cursor.skipped) if cursor.skipped.records or cursor.skipped.unknown else None
        db.execute(
            "UPDATE log SET stamp = ?, error = '', skipped = ?, passed_over = ?, cursor = ? WHERE key = ?",
            (stamp, skipped, as_json(passed_over), msgspec.msgpack.encode(cursor), log),
        )

    def _store(self, outcome: Outcome, log: int, prepared: Prepared, earlier: str | None) -> str | None:
        """Store a session, and return why it is passed over, if it is. `earlier` is why it was the last time."""
        agent, head = outcome.agent, prepared.head
        if outcome.continued and earlier:
            if earlier in _NOT_CONTINUED:
                raise _NeedsWholeLog
            return earlier
        if is_own_run(self.home, agent_for(agent), head):
            return "own run"
        cwd = follow_all(head.cwd, moves_of(self.db, agent, head.id))
        if cwd and not self._keeps(cwd):
            return "excluded"
        stored = self.intake.find(agent, head.id)
        opening = prepared.chunks[0].blobs if prepared.chunks and not prepared.position else None
        has_forgotten = self.intake.forgotten.may_be_in(agent, head, opening)
        if not has_forgotten and (not stored or prepared.continues):
            self.intake.write(agent, log, self._folder(cwd), prepared)
            return None
        if outcome.continued or (outcome.more and outcome.cursor and outcome.cursor.offset):
            raise _NeedsWholeLog
        return self._merge(agent, log, cwd, prepared, stored, has_forgotten=has_forgotten)

    def _merge(
        self, agent: str, log: int, cwd: str, prepared: Prepared, stored: Stored | None, *, has_forgotten: bool
    ) -> str | None:
        """Merge the whole of a log's session into the archive. The log that leads is the one the session goes by."""
        intake, logged = self.intake, version_of(prepared)
        arrival = intake.forgotten.taken_from(agent, logged) if has_forgotten else logged
        if not arrival:
            return "forgotten"
        is_emptied = bool(stored and stored.entries and not arrival.entries)
        if stored and (is_emptied or intake.waits_for_text(agent, stored, arrival)):
            if stored.log == log:
                intake.mark_merged(stored.key)
            return "copy"
        merged = intake.merge(stored, arrival, wins_ties=not stored or stored.log in (log, None))
        is_as_logged = merged.is_arrival and arrival is logged
        if stored and not merged.leads:
            owner, folder = stored.log or self._unless_pulled(log, stored.folder), stored.folder
        else:
            owner, folder = log, self._folder(cwd)
        if stored and merged.is_stored and not merged.leads:
            session = stored.key
            self.db.execute("UPDATE session SET log = ? WHERE key = ?", (owner, session))
        else:
            version = prepare_version(merged.version, prepared.chunks if is_as_logged else None)
            session = intake.write(agent, owner, folder, version)
            if stored and stored.log != log:
                intake.pass_over(stored.log, arrival.head.id, "copy")
        if owner == log or not merged.is_stored:
            intake.mark_merged(session, is_merged=not (owner == log and merged.is_arrival))
        return None if is_as_logged and merged.leads and not has_forgotten else "copy"

    def _folder(self, path: str) -> int:
        if path not in self._folders:
            self._folders[path] = folder_key(self.db, path, self.rules)
        return self._folders[path]

    def _unless_pulled(self, log: int, folder: int) -> int | None:
        """A session that went on at another machine goes by no log here."""
        return None if value(self.db, "SELECT machine FROM folder WHERE key = ?", folder) else log

    def _keeps(self, cwd: str) -> bool:
        if not (self.rules.include or self.rules.exclude):
            return True
        return self.rules.keeps(cwd, identify(cwd).root)

    def mark_gone(self, gone: list[tuple[str, str]]) -> None:
        """Drop logs that no longer exist. Their sessions stay, and copies that were passed over are read again."""
        db, orphans = self.db, set()
        for agent, path in gone:
            log = value(db, "SELECT key FROM log WHERE agent = ? AND path = ?", agent, path)
            orphans.update(column(db, "SELECT id FROM session WHERE log = ?", log))
            db.execute("DELETE FROM log WHERE key = ?", (log,))
        passed_over = rows(db, "SELECT log.key, other.key FROM log, json_each(passed_over) AS other")
        copies = [(log,) for log, session_id in passed_over if session_id in orphans]
        db.executemany("UPDATE log SET stamp = '', cursor = NULL WHERE key = ?", copies)

    def hide_excluded(self) -> None:
        """Judge every folder by globs that have changed. The logs that were kept out are read again."""
        for key, path, root in rows(self.db, "SELECT key, path, root FROM folder"):
            self.db.execute("UPDATE folder SET excluded = ? WHERE key = ?", (not self.rules.keeps(path, root), key))
        self.db.execute("""UPDATE log SET stamp = '', cursor = NULL WHERE instr(passed_over, '"excluded"')""")

    def drop_excluded(self) -> None:
        """Remove excluded sessions that could be read back from their logs. The rest stay stored, and hidden."""
        sql = """SELECT session.key, id, log, log.path FROM session JOIN log ON log.key = session.log
                 JOIN folder ON folder.key = session.folder
                 WHERE excluded AND folder.path != '' AND error = '' AND NOT merged"""
        for session, session_id, log, path in rows(self.db, sql):
            if os.path.exists(path):
                self.writer.remove(session)
                self.intake.pass_over(log, session_id, "excluded")


def folder_key(db: Database, path: str, rules: FolderRules) -> int:
    """The key of a folder of this machine, with its project brought up to date unless the folder is gone."""
    known = row(db, "SELECT key, project, name, root FROM folder WHERE path = ? AND machine = ''", path)
    if known and not os.path.isdir(path):
        return int(known[0])
    project = identify(path)
    if known and known[1:] == (project.key, project.name, project.root):
        return int(known[0])
    sql = """INSERT INTO folder (path, project, name, root, excluded) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE
             SET (project, name, root, excluded) = (excluded.project, excluded.name, excluded.root, excluded.excluded)
             RETURNING key"""
    return int(value(db, sql, path, project.key, project.name, project.root, not rules.keeps(path, project.root)))
