"""The prose of a stored session: prompts, replies, plans, answers, feedback, commits, pull requests and summaries."""

from collections.abc import Iterator

from backstory.agents.base.prose import Prose, prose_in
from backstory.agents.registry import tools_of
from backstory.core.database import Database
from backstory.history.chunks import session_entries
from backstory.history.sessions import Session


def session_prose(db: Database, session: Session, *, first: int = 1) -> Iterator[Prose]:
    """A session's own prose from message `first` on, unmasked. An offloaded session has none."""
    entries = session_entries(db, session.key, first=max(first, session.inherited + 1))
    return prose_in(entries, tools_of(session.agent), dispatched=session.relation == "child")
