"""Which sessions are due for distilling, and the record of those that have been."""

from msgspec import Struct

from backstory.core.database import Database, row
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.times import DAY, MINUTE, now
from backstory.history.filters import SessionFilter
from backstory.history.sessions import TOP_LEVEL, Session, select_sessions
from backstory.learn.settings import LearnSettings

_RETRY_PAUSE = 30 * MINUTE  # times the square of the failures so far


class Attempt(Struct, frozen=True):
    entries: int = 0
    failures: int = 0
    card: str = ""
    digest: bytes = b""


def due_sessions(
    home: Home, settings: LearnSettings, project: str | None = None, *, patient: bool = False
) -> list[Session]:
    """Newest first. If `patient`, one that has just failed is given some time."""
    where, values = SessionFilter(project=project).where(home)
    moment = now()
    where += f"""
        AND {TOP_LEVEL} AND session.log NOT NULL AND session.entries > session.inherited AND replies + calls > 0
        AND session.ended BETWEEN ? AND ?
        AND NOT EXISTS (
            SELECT 1 FROM session AS child WHERE child.parent = session.id AND child.parent != ''
            AND child.relation = 'child' AND child.ended > ?)
        AND NOT EXISTS (
            SELECT 1 FROM memory.distilled AS done LEFT JOIN memory.card AS card ON card.id = done.card
            WHERE done.agent = session.agent AND done.id = session.id AND (
                done.entries >= session.entries
                    AND (failures = 0 OR failures >= ? OR done.time + ? * failures * failures > ?)
                -- The user has deleted, rewritten or replaced its card.
                OR done.card != '' AND (card.digest IS NOT done.digest OR card.status = 'superseded')))
        ORDER BY session.ended DESC"""
    quiet = moment - settings.quiet_minutes * MINUTE
    limits = (moment - settings.days * DAY, quiet, quiet, settings.attempts, _RETRY_PAUSE * patient, moment)
    return select_sessions(home, where, *values, *limits)


def last_attempt(db: Database, session: Session) -> Attempt:
    sql = "SELECT entries, failures, card, digest FROM distilled WHERE agent = ? AND id = ?"
    found = Attempt(*row(db, sql, session.agent, session.id) or ())
    return found if found.entries == session.entries else Attempt(session.entries, 0, found.card, found.digest)


def record_attempt(db: Database, session: Session, attempt: Attempt) -> None:
    values = (session.agent, session.id, attempt.entries, attempt.failures, attempt.card, attempt.digest, now())
    db.execute("INSERT OR REPLACE INTO distilled VALUES (?, ?, ?, ?, ?, ?, ?)", values)


def refuse_if_forgotten(db: Database, session: Session) -> None:
    """`forget` may have run while the model was thinking."""
    if row(db, "SELECT 1 FROM forgotten_session WHERE agent = ? AND id = ?", session.agent, session.id):
        raise BackstoryError("unknown_session", "The session has been erased.")
