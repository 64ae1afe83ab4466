"""What is known of each log: where to read on from, and which of its sessions it speaks for."""

import math
import os
from contextlib import closing

import msgspec

from backstory.agents.base.agent import Log, Machine
from backstory.agents.base.asking.own_runs import is_own_run
from backstory.agents.base.reading import Cursor
from backstory.agents.registry import agent_for
from backstory.core.database import Database, as_json, row, rows, value
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.paths import follow_all
from backstory.core.projects import identify
from backstory.history.chunks import chunk_keys
from backstory.history.exclusions import HistorySettings
from backstory.history.ingest.prepare import Job, Outcome, Prepared, Tail
from backstory.history.ingest.scan import stored_path
from backstory.history.ingest.writer import Writer
from backstory.history.moves import moves_of
from backstory.history.traces import forgotten_in

_REOPENED_CHUNKS = 8  # a call that is unanswered further back than this was abandoned


class Ledger:
    """Plans the reading of logs and records what was found. Make it while holding the archive's lock."""

    def __init__(self, home: Home, db: Database) -> None:
        self.home, self.db = home, db
        self.rules = home.settings.load(HistorySettings)
        with closing(open_memory(home)) as memory:
            self.forgotten = set(forgotten_in(memory))
        self.writer = Writer(db)

    def job(self, agent: str, log: Log, machine: Machine, *, next_pass: bool = False) -> Job:
        """The next pass over a log: from where the last one stopped, unless it must be read whole."""
        sql = "SELECT key, cursor, passed_over FROM log WHERE agent = ? AND path = ?"
        key, saved, passed_over = row(self.db, sql, agent, stored_path(log.path)) or (None, None, "")
        cursor = msgspec.msgpack.decode(saved, type=Cursor) if saved else Cursor()
        if not next_pass and '"copy"' in passed_over:
            cursor.offset = 0  # it has changed, so it may now be the better copy
        if not next_pass and value(self.db, "SELECT 1 FROM session WHERE log = ? AND offloaded", key):
            cursor.offset = 0  # the messages that new lines would continue are not here
        sql = "SELECT id, key, head, prompts > 0 FROM session WHERE log = ? AND NOT offloaded"
        sessions = rows(self.db, sql, key) if cursor.offset else []
        tails = {session_id: self._tail(*stored) for session_id, *stored in sessions}
        return Job(agent, log, machine.project_folders, cursor, tails)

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
            if not (outcome.continued and session_id in passed_over):
                passed_over.pop(session_id, None)
                if reason := self._store(outcome, log, prepared):
                    passed_over[session_id] = reason
        if outcome.present is not None and not outcome.more:
            sql = "UPDATE session SET log = NULL WHERE log = ? AND id NOT IN (SELECT value FROM json_each(?))"
            db.execute(sql, (log, as_json(outcome.present)))
        skipped = msgspec.msgpack.encode(cursor.skipped) if cursor.skipped.records or cursor.skipped.unknown else None
        db.execute(
            "UPDATE log SET stamp = ?, error = '', skipped = ?, passed_over = ?, cursor = ? WHERE key = ?",
            (stamp, skipped, as_json(passed_over), msgspec.msgpack.encode(cursor), log),
        )

    def _store(self, outcome: Outcome, log: int, prepared: Prepared) -> str | None:
        """Store a session, or return why it is passed over."""
        agent, head = outcome.agent, prepared.head
        is_child = head.relation == "child"
        if (agent, head.id) in self.forgotten or (is_child and (agent, head.parent) in self.forgotten):
            return "forgotten"
        if is_own_run(self.home, agent_for(agent), head):
            return "own run"
        cwd = head.cwd
        if moves := moves_of(self.db, agent, head.id):
            cwd = follow_all(cwd, moves)
            for chunk in prepared.chunks:
                touches = {(entry, follow_all(path, moves)): edited for entry, path, edited in chunk.touches}
                chunk.touches = [(*touch, edited) for touch, edited in touches.items()]
        if cwd and not self._keeps(cwd):
            return "excluded"
        sql = "SELECT log, rank, ended, entries FROM session WHERE id = ? AND agent = ?"
        if stored := row(self.db, sql, head.id, agent):
            owner, rank, ended, entries = stored
            if entries and not prepared.chunks:
                return "copy"  # an emptied log takes nothing from the archive
            if owner != log:
                if not _is_better_copy(outcome, prepared, rank, ended, has_log=owner is not None):
                    return "copy"
                self._pass_over(owner, head.id, "copy")
        self.writer.store(agent, log, folder_key(self.db, cwd, self.rules), prepared)
        return None

    def _keeps(self, cwd: str) -> bool:
        if not (self.rules.include or self.rules.exclude):
            return True
        return self.rules.keeps(cwd, identify(cwd).root)

    def mark_gone(self, gone: list[tuple[str, str]]) -> None:
        """Drop logs that no longer exist. Their sessions stay, and copies that were passed over are read again."""
        db = self.db
        for agent, path in gone:
            log = value(db, "SELECT key FROM log WHERE agent = ? AND path = ?", agent, path)
            db.execute(
                """UPDATE log SET stamp = '', cursor = NULL WHERE agent = ? AND passed_over != '{}' AND EXISTS (
                       SELECT 1 FROM json_each(passed_over) AS other JOIN session ON session.id = other.key
                       WHERE session.log = ?)""",
                (agent, log),
            )
            db.execute("DELETE FROM log WHERE key = ?", (log,))

    def hide_excluded(self) -> None:
        """Judge every folder by globs that have changed. The logs that were kept out are read again."""
        for key, path, root in rows(self.db, "SELECT key, path, root FROM folder"):
            self.db.execute("UPDATE folder SET excluded = ? WHERE key = ?", (not self.rules.keeps(path, root), key))
        self.db.execute("""UPDATE log SET stamp = '', cursor = NULL WHERE instr(passed_over, '"excluded"')""")

    def drop_excluded(self) -> None:
        """Remove excluded sessions that could be read back from their logs. The rest stay stored, and hidden."""
        sql = """SELECT session.key, id, log, log.path FROM session JOIN log ON log.key = session.log
                 JOIN folder ON folder.key = session.folder WHERE excluded AND folder.path != '' AND error = ''"""
        for session, session_id, log, path in rows(self.db, sql):
            if os.path.exists(path):
                self.writer.remove(session)
                self._pass_over(log, session_id, "excluded")

    def set_log_aside(self, agent: str, session_id: str) -> None:
        """Make a session's log a mere copy, before a fuller one from another machine takes its place."""
        log = value(self.db, "SELECT log FROM session WHERE agent = ? AND id = ?", agent, session_id)
        self._pass_over(log, session_id, "copy")

    def _pass_over(self, log: int | None, session_id: str, reason: str) -> None:
        sql = "UPDATE log SET passed_over = json_patch(passed_over, json_object(?, ?)) WHERE key = ?"
        self.db.execute(sql, (session_id, reason, log))


def _is_better_copy(outcome: Outcome, prepared: Prepared, rank: int, ended: int, *, has_log: bool) -> bool:
    """Whether this log's copy of a session should replace the stored one, which has that rank and last activity."""
    if prepared.continues:
        return False
    is_partly_read = outcome.more and outcome.cursor and outcome.cursor.offset
    latest = math.inf if is_partly_read else prepared.ended
    if has_log:
        return (prepared.head.rank, latest) > (rank, ended)
    return (latest, prepared.head.rank) >= (ended, rank)


def folder_key(db: Database, path: str, rules: HistorySettings) -> int:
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
