"""Model-written summaries and titles of sessions."""

from functools import partial

from msgspec import Struct

from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.text import cut_to_tokens, one_line
from backstory.core.translation import tr
from backstory.history.sessions import TITLE_CHARS, Session
from backstory.history.summaries import Summary, store_summary, stored_summary
from backstory.learn.budget import budget_problem
from backstory.learn.model import ask
from backstory.learn.routes import route_for_session
from backstory.learn.settings import LearnSettings
from backstory.learn.transcript import Masker, question_about
from backstory.remote.restore import restored

_TASK = """Summarise this session for someone who was not there, in the language that the user wrote in.
summary: three to six plain sentences on what was asked, what was done, how it ended and what is still open.
title: at most ten words. Say only what the session shows, and repeat no secret."""
_SUMMARY_TOKENS = 800


class _Answer(Struct):
    summary: str
    title: str = ""


def summarise_session(
    home: Home,
    session: Session,
    *,
    title: bool = False,
    again: bool = False,
    budgeted: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Write and store a summary, unless the stored one is current. A `title` replaces the agent's own in every list."""
    stored = stored_summary(home, session)
    if stored and not (again or stored.outdated or (title and not stored.title)):
        return stored
    if not session.entries:
        raise BackstoryError("empty_session", "The session has no messages to summarise.")
    settings, session = home.settings.load(LearnSettings), restored(home, session)
    # A summary needs no exact quotes, and a transcript cut to size costs a fraction of a fork.
    route = route_for_session(home, session, settings, fork=False)
    if budgeted and (spent := budget_problem(home, settings)):
        raise BackstoryError("over_budget", spent)
    question = question_about(home, session, "summary", _TASK, route, settings)
    answer = ask(home, question, _Answer, settings, waiting=partial(progress, tr("Summarising"), 0, 1))
    mask = Masker(home, session)
    text, heading = cut_to_tokens(mask(answer.summary), _SUMMARY_TOKENS), one_line(mask(answer.title), TITLE_CHARS)
    if not text or (title and not heading):
        raise BackstoryError("bad_answer", "The model's title is empty." if text else "The model's summary is empty.")
    earlier_title = stored.title if stored else None
    return store_summary(home, session, text, heading if title else earlier_title)
