"""Which sessions are due for distilling, and the record of those that have been."""

from msgspec import Struct

from backstory.cards import store
from backstory.core.database import Database, row
from backstory.core.home import Home
from backstory.core.times import DAY, MINUTE, now
from backstory.history.lookups import finished_sessions
from backstory.history.sessions import Session
from backstory.learn.settings import LearnSettings

_RETRY_PAUSE = 30 * MINUTE  # times the square of the failures so far


class Attempt(Struct, frozen=True):
    entries: int = 0
    failures: int = 0
    card: str = ""
    digest: bytes = b""


def due_sessions(
    home: Home, settings: LearnSettings, project: str | None = None, *, pause_after_failure: bool = False
) -> list[Session]:
    """The finished sessions that have not been distilled at their present length, newest first."""
    since, until = now() - settings.days * DAY, now() - settings.quiet_minutes * MINUTE
    finished = finished_sessions(home, project, since, until)
    pause = _RETRY_PAUSE if pause_after_failure else 0
    with store.open_cards(home) as db:
        return [session for session in finished if _is_due(db, session, settings.attempts, pause)]


def _is_due(db: Database, session: Session, attempts: int, pause: int) -> bool:
    sql = "SELECT entries, failures, card, digest, time FROM distilled WHERE agent = ? AND id = ?"
    found = row(db, sql, session.agent, session.id)
    if not found:
        return True
    entries, failures, card_id, digest, time = found
    if card_id:
        card = store.lookup(db, card_id)
        if not card or store.digest(card) != digest or card.status == "superseded":
            return False  # the user has deleted, rewritten or replaced its card
    if entries < session.entries:
        return True
    retry_at: int = time + pause * failures**2
    return bool(0 < failures < attempts) and retry_at <= now()


def last_attempt(db: Database, session: Session) -> Attempt:
    """How distilling this session last went. Failures at an earlier length do not count."""
    sql = "SELECT entries, failures, card, digest FROM distilled WHERE agent = ? AND id = ?"
    found = Attempt(*row(db, sql, session.agent, session.id) or ())
    return found if found.entries == session.entries else Attempt(session.entries, 0, found.card, found.digest)


def record_attempt(db: Database, session: Session, attempt: Attempt) -> None:
    values = (session.agent, session.id, attempt.entries, attempt.failures, attempt.card, attempt.digest, now())
    sql = "REPLACE INTO distilled (agent, id, entries, failures, card, digest, time) VALUES (?, ?, ?, ?, ?, ?, ?)"
    db.execute(sql, values)
