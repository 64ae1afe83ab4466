"""The sessions behind traced lines, each with what was asked and why the lines were needed."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from itertools import takewhile

from msgspec import Struct

from backstory.agents.base.prose import Prose
from backstory.core.database import Database
from backstory.core.home import Home
from backstory.core.text import estimate_tokens, one_line, short_id
from backstory.core.times import local
from backstory.history.edits import PastEdit
from backstory.history.episodes.requests import is_routine
from backstory.history.episodes.store import episodes_of
from backstory.history.episodes.wording import masked, prose_lines
from backstory.history.prose import session_prose
from backstory.history.sessions import Session, sessions_by_key
from backstory.history.store import reader
from backstory.recall.why.motives import Motive, Subject, motives_in

_QUOTED_CHARS = 240
_MOST_MOTIVES = 3
_MESSAGES_BEFORE, _MESSAGES_AFTER = 1500, 300
_GO_AHEAD_TOKENS = 6
# How much prose counts, by the number of requests between it and the edit.
_NEARNESS_BEFORE = (1, 0.85, 0.7, 0.55, 0.45, 0.4)
_NEARNESS_AFTER = (0.85, 0.5, 0.35)


class Author(Struct, kw_only=True):
    """A session that wrote some of the lines. All text is masked."""

    id: str
    source: str
    title: str
    person: str  # whose session it is; empty for the user's own
    time: datetime
    message: int  # of the edit that wrote most of them
    lines: list[int]
    asked: str
    goal: str = ""  # of the piece of work, of which `asked` may be only a step
    reason: str  # the text of the first motive; empty if none was given
    motives: list[Motive]
    offloaded: bool  # then `asked` is the goal of the work, and the reason is not on this machine

    @property
    def short_id(self) -> str:
        return short_id(self.id)


def authors_of(home: Home, credits: dict[int, list[PastEdit]], subject: Subject) -> list[Author]:
    """The sessions behind the edits, those that wrote most first."""
    lines: dict[int, dict[tuple[int, int], set[int]]] = defaultdict(lambda: defaultdict(set))
    for line, credited in credits.items():
        for past in credited:
            lines[past.session][past.message, past.time].add(line)
    authors = []
    for key, session in sessions_by_key(home, list(lines)).items():
        message, time = max(lines[key], key=lambda edit: (len(lines[key][edit]), edit))
        first = min(number for number, _ in lines[key])  # later edits often only tidy up
        edits = {first, message}
        prose = _prose_around(reader(home), session, edits)
        goal = _goal(home, session, first)
        asked = _asked(prose, first) or goal
        motives = motives_in(_with_nearness(prose, edits), subject, asked, _MOST_MOTIVES)
        authors.append(
            Author(
                id=session.id,
                source=session.source,
                title=session.title,
                person="" if session.own else session.author or "someone else",
                time=local(time),
                message=message,
                lines=sorted(set().union(*lines[key].values())),
                asked=asked,
                goal=goal,
                reason=motives[0].text if motives else "",
                motives=motives,
                offloaded=session.offloaded,
            )
        )
    return sorted(authors, key=lambda author: (len(author.lines), author.time), reverse=True)


def _prose_around(db: Database, session: Session, edits: Collection[int]) -> list[Prose]:
    prose = session_prose(db, session, first=min(edits) - _MESSAGES_BEFORE)
    last = max(edits) + _MESSAGES_AFTER
    return [piece for piece in takewhile(lambda piece: piece.message <= last, prose) if not piece.declined]


def _is_request(piece: Prose) -> bool:
    """Whether it is a prompt that brings a subject of its own, unlike "yes, do that" or "commit and push"."""
    if piece.kind != "prompt":
        return False
    return estimate_tokens(piece.text) > _GO_AHEAD_TOKENS and not is_routine(piece.text[:2000])


def _asked(prose: list[Prose], message: int) -> str:
    """The request before a message, with the go-ahead if one followed. A plan's title stands in for no request."""
    earlier = [piece for piece in prose if piece.message < message]
    prompts: list[str] = []
    for piece in [piece for piece in reversed(earlier) if piece.kind == "prompt"][:3]:
        prompts.insert(0, _quoted(piece.text))
        if _is_request(piece):
            return " … ".join(prompts)
    titles = [_quoted(piece.text.partition("\n")[0].lstrip("# ")) for piece in earlier if piece.kind == "plan"]
    return " … ".join([titles[-1], *prompts]) if titles else ""


def _goal(home: Home, session: Session, message: int) -> str:
    """That of the piece of work around a message. It outlasts offloading."""
    goals = (episode.goal for episode in episodes_of(home, session) if episode.first <= message <= episode.last)
    return next(goals, "") or one_line(session.first_user_text or "", _QUOTED_CHARS)


def _with_nearness(prose: list[Prose], edits: Collection[int]) -> list[tuple[Prose, float]]:
    """The prose that may speak of the edits, each piece with how surely it belongs to the same work.

    The plan before an edit and the commit after it belong to it, however much was said in between.
    """
    requests = [piece.message for piece in prose if _is_request(piece)]
    nearness = [0.0] * len(prose)
    for edit in edits:
        plans = [piece for piece in prose if piece.kind == "plan" and piece.message < edit]
        commits = [piece for piece in prose if piece.kind == "commit" and piece.message >= edit]
        for place, piece in enumerate(prose):
            apart = abs(bisect_right(requests, edit) - bisect_right(requests, piece.message))
            by_distance = _NEARNESS_BEFORE if piece.message < edit else _NEARNESS_AFTER
            own = by_distance[apart] if apart < len(by_distance) else 0
            if piece in commits[:1]:
                own = 1
            elif piece in plans[-1:]:
                own = max(own, _NEARNESS_BEFORE[1])
            elif piece.kind == "commit" and piece.message < edit:
                own /= 4  # it closed earlier work
            elif piece.kind == "commit":
                own /= 2  # it holds later work
            elif piece.message > edit and _is_in_mid_turn(prose, place):
                own /= 2  # by now the agent speaks of what it meets on the way
            nearness[place] = max(nearness[place], own)
    return [(piece, near) for piece, near in zip(prose, nearness, strict=True) if near]


def _is_in_mid_turn(prose: list[Prose], place: int) -> bool:
    return [piece.kind for piece in prose[place : place + 2]] == ["reply", "reply"]


def _quoted(text: str) -> str:
    return one_line(" ".join(prose_lines(masked(text))), _QUOTED_CHARS)
