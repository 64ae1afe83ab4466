"""The part of a briefing that tells what earlier sessions did."""

from typing import Literal

from msgspec import Struct

from backstory.core.home import Home
from backstory.core.text import one_line, plural, short_id
from backstory.core.times import ago
from backstory.history.digest import Digest, digest
from backstory.history.filters import SessionFilter
from backstory.history.sessions import Session, list_sessions
from backstory.recall.briefing.parts import Budget

Order = Literal["recency", "score"]

_CANDIDATES, _CANDIDATES_BY_SCORE = 20, 60
_TOLD_IN_FULL = 5
_LENGTHS = ((4, 700), (2, 320), (1, 140))  # turns, and characters of each
_FOR_THE_LAST_LINE = 25


class Told(Struct):
    session: Session
    lengths: tuple[tuple[int, int], ...] = ()  # that it may be told at; with none, it is only listed
    brief: Digest | None = None

    def allow(self, home: Home, lengths: tuple[tuple[int, int], ...]) -> None:
        self.lengths, self.brief = lengths, digest(home, self.session)


class PastWork(Struct):
    told: list[Told]  # in order
    total: int


def find_past_work(home: Home, chosen: SessionFilter, sort_by: Order) -> PastWork:
    """Choose the sessions to tell, and at what length."""
    recent = list_sessions(home, chosen, limit=_CANDIDATES if sort_by == "recency" else _CANDIDATES_BY_SCORE)
    sessions = recent.sessions
    if sort_by == "score":
        sessions = sorted(sessions, key=lambda session: -session.quality)[:_CANDIDATES]
    told = [Told(session) for session in sessions]
    for each in told[:_TOLD_IN_FULL]:
        each.allow(home, _LENGTHS)
    return PastWork(told, recent.total)


def add_past_work(budget: Budget, past: PastWork) -> list[str]:
    """Add each session at the greatest length that fits. Returns the ids of those that did."""
    shown: list[str] = []
    budget.left -= _FOR_THE_LAST_LINE
    for each in past.told:
        versions = [_heading(each.session)]
        if each.brief:
            versions[:0] = [_told(each.brief, turns, chars) for turns, chars in each.lengths]
        share = budget.left if len(past.told) == 1 else budget.left * 2 // 3
        if not (budget.add(*versions[:-1], at_most=share) or budget.add(*versions[-2:], _heading(each.session, 24))):
            break
        shown.append(each.session.id)
    budget.left += _FOR_THE_LAST_LINE
    if shown and past.total > len(shown):
        budget.add(f"{plural(past.total - len(shown), 'more session')}: use search or list_sessions.")
    return shown


def _heading(session: Session, chars: int = 100) -> str:
    about = ", ".join(filter(None, [session.source, ago(session.ended), session.branch]))
    return f"## [{short_id(session.id)}] {one_line(session.title, chars)} ({about})"


def _told(brief: Digest, turns: int, chars: int) -> str:
    session, lines = brief.session, [_heading(brief.session)]
    last = brief.turns[-turns:]
    if session.user_messages > len(last) and len(session.first_user_text or "") > len(session.title):
        lines.append(f"First asked: {one_line(session.first_user_text or '', chars // 2)}")
    for turn in last:
        room = chars if turn is last[-1] else chars // 2
        if turn.asked and turn.asked != session.title:
            lines.append(f"Asked: {one_line(turn.asked, room)}")
        if turn.answered:
            lines.append(f"Done: {one_line(turn.answered, room)}")
    if files := brief.files[: turns * 4]:
        more = f" and {len(brief.files) - len(files)} more" if len(brief.files) > len(files) else ""
        lines.append(f"Changed: {', '.join(one_line(path, 120) for path in files)}{more}")
    lines += [f"Open: {one_line(item, chars)}" for item in brief.open[: turns * 2]]
    return "\n".join(lines)
