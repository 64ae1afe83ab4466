"""Distilling finished sessions into cards."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from backstory.cards import store
from backstory.cards.model import Card, Tie
from backstory.cards.save import is_known
from backstory.cards.validation import MAX_LIST_ITEMS
from backstory.core.database import Database, transaction
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.translation import Translatable, tr, tr_later
from backstory.history.lookups import refuse_if_forgotten
from backstory.history.sessions import Session, find_session
from backstory.learn.budget import budget_problem
from backstory.learn.candidates import Attempt, due_sessions, last_attempt, record_attempt
from backstory.learn.forgetting import finish_forgetting
from backstory.learn.lesson import TASK, Lesson, card_from
from backstory.learn.model import ask
from backstory.learn.routes import Route, route_for_session
from backstory.learn.settings import LearnSettings
from backstory.learn.transcript import question_about
from backstory.remote.restore import restored

Outcome = Literal["saved", "updated", "nothing", "known", "failed"]
Tying = Callable[[Card], Card]

_FAILURES_IN_A_ROW = 3  # then the fault is probably the agent's, not the sessions'


class Candidate(Struct, frozen=True):
    id: str
    source: str
    project: str | None
    title: str
    route: str | None  # None: no model can be asked about it
    problem: str = ""


class Distilled(Struct, frozen=True):
    id: str
    outcome: Outcome  # "known": another card says it already
    card: Card | None = None
    dropped: int = 0  # claims that the session did not bear out
    error: str = ""


class Distillation(Struct):
    candidates: list[Candidate]
    results: list[Distilled] = []
    stopped: str = ""  # why some candidates were not reached
    more: int = 0  # due, but past the limit

    def summary(self) -> Translatable:
        made = tr_later(
            "{cards} from {sessions}",
            cards=tr_later("{n} card", "{n} cards", n=sum(result.card is not None for result in self.results)),
            sessions=tr_later("{n} session", "{n} sessions", n=len(self.results)),
        )
        failed = sum(result.outcome == "failed" for result in self.results)
        return tr_later("{made}, {n} failed", made=made, n=failed) if failed else made

    def __str__(self) -> str:
        return str(self.summary())


def distil(
    home: Home,
    session_id: str | None = None,
    *,
    project: str | None = None,
    limit: int = 0,
    dry_run: bool = False,
    unattended: bool = False,
    progress: Progress = silent,
    tie: Tying = lambda card: card,
) -> Distillation:
    """Distil the sessions that are due, or one by id. `unattended` keeps to the budget, and pauses after a failure.

    A card comes tied to whole files. `tie` may narrow that before it is saved.
    """
    finish_forgetting(home)
    settings = home.settings.load(LearnSettings)
    if session_id:
        sessions = [_top_level(home, session_id)]
    else:
        sessions = due_sessions(home, settings, project, pause_after_failure=unattended)
    done = Distillation([])
    work: list[tuple[Session, Route, Attempt]] = []
    with store.open_cards(home) as db:
        for session in sessions:
            if limit and len(work) == limit:
                break
            describe = partial(Candidate, session.id, session.source, session.project, session.title)
            before = last_attempt(db, session)
            try:
                # A fork can fail for reasons of its own, such as its length, so every other try uses the transcript.
                route = route_for_session(home, session, settings, fork=before.failures % 2 == 0)
            except BackstoryError as error:
                done.candidates.append(describe(None, str(error)))
            else:
                done.candidates.append(describe(str(route)))
                work.append((session, route, before))
        done.more = len(sessions) - len(done.candidates)
        if dry_run:
            return done
        if sessions and not work:
            raise BackstoryError("no_model", done.candidates[0].problem)
        failures: Counter[str] = Counter()
        for number, (session, route, before) in enumerate(work):
            if last_attempt(db, session) != before:
                continue  # another process has taken it meanwhile
            if failures[route.agent] >= _FAILURES_IN_A_ROW:
                done.stopped = f"{route.agent} failed {_FAILURES_IN_A_ROW} times in a row, so its other sessions wait."
                continue
            if unattended and (spent := budget_problem(home, settings)):
                done.stopped = spent
                break
            waiting = partial(progress, tr("Distilling"), number, len(work))
            result = _distil(home, db, session, route, settings, tie, waiting)
            failures[route.agent] = failures[route.agent] + 1 if result.outcome == "failed" else 0
            done.results.append(result)
    return done


def _top_level(home: Home, session_id: str) -> Session:
    session = find_session(home, session_id)
    if session.relation == "child":
        raise BackstoryError(
            "child_session", "That is a subagent's session.", "Distil its parent, {parent}.", parent=session.parent
        )
    return session


def _distil(
    home: Home,
    db: Database,
    session: Session,
    route: Route,
    settings: LearnSettings,
    tie: Tying,
    waiting: Callable[[], None],
) -> Distilled:
    before = last_attempt(db, session)
    record_attempt(db, session, replace(before, failures=before.failures + 1))  # first, so that a crash counts too
    try:
        question = question_about(home, restored(home, session), "distil", TASK, route, settings)
        card, dropped = card_from(home, ask(home, question, Lesson, settings, waiting=waiting), session)
        if card:
            card = tie(card)
        with transaction(db):  # or `forget` could miss the card, or take it for one that the user has rewritten
            refuse_if_forgotten(db, session)
            outcome, card = _keep(db, card, before) if card else ("nothing", None)
            kept = (card.id, store.digest(card)) if card else (before.card, before.digest)
            record_attempt(db, session, Attempt(session.entries, 0, *kept))
    except BackstoryError as error:
        return Distilled(session.id, "failed", error=str(error))
    return Distilled(session.id, outcome, card, dropped)


def _keep(db: Database, card: Card, before: Attempt) -> tuple[Outcome, Card | None]:
    if not (old := store.lookup(db, before.card or card.id)):
        return ("known", None) if is_known(db, card) else ("saved", store.put(db, card))
    if store.digest(old) != before.digest:
        return "known", None  # someone has rewritten it, and their words stay
    tags = (*old.tags, *card.tags)[:MAX_LIST_ITEMS]
    card = replace(old, title=card.title, body=card.body, evidence=card.evidence, tags=tags, about=_ties(old, card))
    if old.status == "consolidated" and store.digest(card) != store.digest(old):
        card = replace(card, status="active", successor="")  # the rule that it went into knows nothing of this
    return "updated", store.put(db, card)


def _ties(old: Card, new: Card) -> tuple[Tie, ...]:
    """The new card's ties, and the old one's to other files, which someone may have added."""
    files = {tie.path for tie in new.about}
    return (*new.about, *(tie for tie in old.about if tie.path not in files))[:MAX_LIST_ITEMS]
