"""The stored summaries and titles of sessions. `learn` has a model write them."""

from contextlib import closing
from datetime import datetime

from msgspec import Struct

from backstory.core.database import row, transaction
from backstory.core.home import Home
from backstory.core.memory import open_memory
from backstory.core.times import local, now
from backstory.history.lookups import refuse_if_forgotten
from backstory.history.sessions import Session
from backstory.history.store import reader


class Summary(Struct, frozen=True):
    id: str
    summary: str
    title: str | None  # None unless one was asked for
    written: datetime
    outdated: bool  # the session has grown since


def stored_summary(home: Home, session: Session) -> Summary | None:
    """The session's summary, if one has been written."""
    sql = "SELECT summary, title, time, entries FROM memory.session_summary WHERE agent = ? AND id = ?"
    found = row(reader(home), sql, session.agent, session.id)
    if not found:
        return None
    text, title, time, entries = found
    return Summary(session.id, text, title, local(time), outdated=entries < session.entries)


def store_summary(home: Home, session: Session, text: str, title: str | None) -> Summary:
    """Replace the session's summary. A title is shown in place of the agent's own."""
    sql = "REPLACE INTO session_summary (agent, id, summary, title, entries, time) VALUES (?, ?, ?, ?, ?, ?)"
    time = now()
    with closing(open_memory(home)) as db, transaction(db):
        refuse_if_forgotten(db, session)
        db.execute(sql, (session.agent, session.id, text, title, session.entries, time))
    return Summary(session.id, text, title, local(time), outdated=False)
