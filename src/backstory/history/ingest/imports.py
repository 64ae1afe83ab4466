"""Storing sessions that come from an export or a checkpoint. No log here holds them, so they are archived at once."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from backstory.agents.base.records import Head
from backstory.agents.base.transcript import Transcript
from backstory.core.database import Database, transaction, value
from backstory.core.home import Home
from backstory.core.projects import identify
from backstory.history.exclusions import folder_rules
from backstory.history.ingest.intake import Intake, prepare_version
from backstory.history.ingest.ledger import folder_key
from backstory.history.ingest.merge import Version
from backstory.history.ingest.prepare import finish_transcript, usage_of

Result = Literal["added", "updated", "unchanged", "empty", "forgotten", "excluded", "your own"]

_COMMIT_SECONDS = 2


def store_sessions(
    home: Home, db: Database, sessions: Iterable[tuple[str, Transcript]], *, dry_run: bool = False
) -> Counter[Result]:
    """Merge each agent's session into the archive, and count what came of it. Writing needs the archive's lock.

    Work that is interrupted leaves whole sessions, and the next run adds the rest.
    """
    run, waiting = _Import(home, db, dry_run), iter(sessions)
    results: Counter[Result] = Counter()
    if dry_run:
        return Counter(run.store(*session) for session in waiting)
    while True:
        deadline, is_finished = time.monotonic() + _COMMIT_SECONDS, True
        with transaction(db):
            for session in waiting:
                results[run.store(*session)] += 1
                if time.monotonic() > deadline:
                    is_finished = False
                    break
            run.intake.writer.flush()
        if is_finished:
            return results


class _Import:
    def __init__(self, home: Home, db: Database, dry_run: bool) -> None:
        self.intake = Intake(home, db)
        self._db, self._rules, self._dry_run = db, folder_rules(home, db), dry_run

    def store(self, agent: str, transcript: Transcript) -> Result:
        intake, head = self.intake, transcript.head
        if not transcript.entries:
            return "empty"
        if not self._rules.keeps(head.cwd, identify(head.cwd).root):
            return "excluded"
        ended = finish_transcript(transcript)
        version = Version(head, transcript.entries, *usage_of(agent, transcript, ended), ended)
        arrival = intake.forgotten.taken_from(agent, version)
        if not arrival:
            return "forgotten"
        stored = intake.find(agent, head.id)
        if stored and self._gives_way(head, stored.key):
            return "your own"
        if stored and stored.offloaded and ended <= self._ended(stored.key):
            return "unchanged"  # merging would bring its text back to this machine
        if self._dry_run and stored and stored.offloaded:
            return "updated"
        if intake.waits_for_text(agent, stored, arrival):
            return "updated"
        merged = intake.merge(stored, arrival, wins_ties=False)
        if merged.is_stored:
            return "unchanged"
        if not self._dry_run:
            folder = folder_key(self._db, head.cwd, self._rules) if merged.leads or not stored else stored.folder
            session = intake.write(agent, stored.log if stored else None, folder, prepare_version(merged.version))
            intake.mark_merged(session, is_merged=bool(stored and stored.log))
        return "updated" if stored else "added"

    def _gives_way(self, head: Head, session: int) -> bool:
        return not head.own and bool(value(self._db, "SELECT own FROM session WHERE key = ?", session))

    def _ended(self, session: int) -> int:
        return int(value(self._db, "SELECT ended FROM session WHERE key = ?", session))
