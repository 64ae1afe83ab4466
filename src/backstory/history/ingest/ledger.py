"""What is known of each log: where to read on from, and which of its sessions it speaks for."""

import math
import os

import msgspec

from backstory.agents.base.agent import Log, Machine
from backstory.agents.base.asking.own_runs import is_own_run
from backstory.agents.base.reading import PASS_BYTES, Cursor
from backstory.agents.registry import agent_for
from backstory.core.database import Database, as_json, row, rows, value
from backstory.core.home import current_home
from backstory.core.paths import follow_all
from backstory.core.projects import identify
from backstory.history.chunks import chunk_keys
from backstory.history.exclusions import HistorySettings
from backstory.history.ingest.prepare import Job, Outcome, Prepared, Tail
from backstory.history.ingest.scan import stored_path
from backstory.history.ingest.writer import Writer
from backstory.history.moves import moves_of

_REOPENED_CHUNKS = 8  # a call that is unanswered further back than this was abandoned


class Ledger:
    def __init__(self, db: Database, rules: HistorySettings, forgotten: set[tuple[str, str]]) -> None:
        self.db, self.rules, self.forgotten = db, rules, forgotten
        self.writer = Writer(db)

    def job(self, agent: str, log: Log, machine: Machine, *, next_pass: bool = False) -> Job:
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

    def unread_bytes(self, agent: str, log: Log) -> int:
        """A guess: a log that was read before has usually grown by little."""
        is_known = value(
            self.db, "SELECT cursor NOT NULL FROM log WHERE agent = ? AND path = ?", agent, stored_path(log.path)
        )
        return min(log.size, PASS_BYTES // 32) if is_known else log.size

    def _tail(self, session: int, head: bytes, has_prompt: bool) -> Tail:
        lowest, highest = chunk_keys(session)
        sql = "SELECT key, awaiting FROM chunk WHERE key BETWEEN ? AND ? ORDER BY key DESC LIMIT ?"
        recent = rows(self.db, sql, lowest, highest, _REOPENED_CHUNKS)
        # The chunk before the last may hold the start of a reply that the next lines continue.
        start = min([key for key, awaiting in recent if awaiting] + [key for key, _ in recent[:2]], default=lowest)
        blobs = rows(self.db, "SELECT talk, work FROM chunk_text WHERE key BETWEEN ? AND ?", start, highest)
        return Tail(head, start - lowest, [blob for pair in blobs for blob in pair], has_prompt)

    def record(self, outcome: Outcome) -> None:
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
        """Returns why the session was passed over, if it was."""
        agent, head = outcome.agent, prepared.head
        is_child = head.relation == "child"
        if (agent, head.id) in self.forgotten or (is_child and (agent, head.parent) in self.forgotten):
            return "forgotten"
        if is_own_run(current_home(), agent_for(agent), head):
            return "own run"
        cwd = head.cwd
        if moves := moves_of(self.db, agent, head.id):
            cwd = follow_all(cwd, moves)
            for chunk in prepared.chunks:
                touches = {(entry, follow_all(path, moves)): edited for entry, path, edited in chunk.touches}
                chunk.touches = [(*touch, edited) for touch, edited in touches.items()]
        if cwd and not self._keeps(cwd):
            return "excluded"
        stored = row(
            self.db, "SELECT log, rank, ended, entries FROM session WHERE id = ? AND agent = ?", head.id, agent
        )
        if stored and stored[3] and not prepared.chunks:
            return "copy"  # an emptied log takes nothing from the archive
        if stored and stored[0] != log:
            owner, rank, ended, _ = stored
            latest = math.inf if outcome.more and outcome.cursor and outcome.cursor.offset else prepared.ended
            wins = (head.rank, latest) > (rank, ended) if owner else (latest, head.rank) >= (ended, rank)
            if prepared.continues or not wins:
                return "copy"
            self._pass_over(owner, head.id, "copy")
        self.writer.store(agent, log, folder_key(self.db, cwd, self.rules), prepared)
        return None

    def _keeps(self, cwd: str) -> bool:
        return self.rules.keeps(cwd, identify(cwd).root) if self.rules.include or self.rules.exclude else True

    def mark_gone(self, gone: list[tuple[str, str]]) -> None:
        """Their sessions stay. Another copy that was passed over may now be the only one, so it is read again."""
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
        """After the globs changed. What they kept out before gets another look."""
        for key, path, root in rows(self.db, "SELECT key, path, root FROM folder"):
            self.db.execute("UPDATE folder SET excluded = ? WHERE key = ?", (not self.rules.keeps(path, root), key))
        self.db.execute("""UPDATE log SET stamp = '', cursor = NULL WHERE instr(passed_over, '"excluded"')""")

    def drop_excluded(self) -> None:
        """Only sessions that could be read back from their logs. The rest stay stored, and hidden."""
        sql = """SELECT session.key, id, log, log.path FROM session JOIN log ON log.key = session.log
                 JOIN folder ON folder.key = session.folder WHERE excluded AND folder.path != '' AND error = ''"""
        for session, session_id, log, path in rows(self.db, sql):
            if os.path.exists(path):
                self.writer.remove(session)
                self._pass_over(log, session_id, "excluded")

    def set_log_aside(self, session: int) -> None:
        """Before a fuller copy from another machine takes the session's place."""
        log, session_id = row(self.db, "SELECT log, id FROM session WHERE key = ?", session)
        self._pass_over(log, session_id, "copy")

    def _pass_over(self, log: int | None, session_id: str, reason: str) -> None:
        sql = "UPDATE log SET passed_over = json_patch(passed_over, json_object(?, ?)) WHERE key = ?"
        self.db.execute(sql, (session_id, reason, log))


def folder_key(db: Database, path: str, rules: HistorySettings) -> int:
    """A folder that no longer exists keeps the project that it had."""
    known = row(db, "SELECT key, project, name, root FROM folder WHERE path = ? AND machine = ''", path)
    if known and not os.path.isdir(path):
        return int(known[0])
    project = identify(path)
    if known and known[1:] == (project.key, project.name, project.root):
        return int(known[0])
    sql = """INSERT INTO folder (path, project, name, root, excluded) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT DO UPDATE SET (project, name, root, excluded) = (?2, ?3, ?4, ?5) RETURNING key"""
    return int(value(db, sql, path, project.key, project.name, project.root, not rules.keeps(path, project.root)))
