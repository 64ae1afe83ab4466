"""Tools for saving and finding cards."""

import math
from collections import deque

from backstory import CardSummary, CardType
from backstory.core.audit import count_hits
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.mcp.request import api, own_sessions
from backstory.mcp.tool import MAX_ANSWER_CHARS, tool

_LISTED, _WEAK_LISTED = 10, 3
_PAGE_CHARS = MAX_ANSWER_CHARS - 1000


@tool("reads", default=True)
def get_memory(
    query: str = "",
    ids: tuple[str, ...] = (),
    project: str = "",
    tags: tuple[str, ...] = (),
    type: CardType | None = None,
    page: int = 1,
) -> str:
    """Find saved lessons, by meaning and in any language. Look when you hit an error (paste it), before changing core
    design, on a business rule, or when choosing between approaches. query gives one-line summaries; ids expands them;
    neither lists the newest. project: a path, a name or "all" (default: this one, plus global). All tags must match.
    """
    cards = api().cards
    if ids:
        opened = cards.get(*ids, count_reads=page == 1)
        count_hits(len(opened.cards))
        return _page(opened.describe(), page)
    scope = None if project.lower() == "all" else project.strip() or cards.current_project()
    if query.strip():
        found = cards.search(query, project=scope, tags=tags, type=type, limit=_LISTED)
        count_hits(sum(not hit.weak for hit in found.hits))
        hits = [hit for place, hit in enumerate(found.hits) if not hit.weak or place < _WEAK_LISTED]
        return _listing(f"Cards ({found.mode} search)", hits, found.notes)
    listed = cards.list(project=scope, tags=tags, type=type, limit=_LISTED, offset=(max(page, 1) - 1) * _LISTED)
    count_hits(len(listed.cards))
    summaries = [card.summary() for card in listed.cards]
    return _listing(f"Newest cards ({len(summaries)} of {listed.total:,})", summaries, [])


@tool("writes", default=True, project="wing", takes_global=True)
def save_insight(
    content: str,
    title: str = "",
    tags: tuple[str, ...] = (),
    about: tuple[str, ...] = (),
    wing: str = "",
    room: str = "",
    importance: int = 5,
    type: CardType = "semantic",
    source_session_id: str = "",
    supersedes: str = "",
    force: bool = False,
) -> str:
    """Save one verified lesson for future sessions: a fix that worked, a decision and why, a rule the user stated.
    content: Markdown (goal, background, approach, outcome, lesson), with exact errors. about: PATH or PATH:SYMBOL.
    wing: project (default: this one) or "global". room: category. importance: 0-5. supersedes: an outdated card's id.
    """
    session = source_session_id or _own_session()
    saved_here = api().home.shared(_saved_without_session)
    saved = api().cards.add(
        title=title,
        body=content,
        tags=tags,
        about=about,
        project=wing,
        category=room,
        importance=importance,
        type=type,
        session=session,
        supersedes=[supersedes],
        force=force,
        also_from_session=() if session else tuple(saved_here),
    )
    if not session:
        saved_here.append(saved.card.id)
    return f"{saved.describe()}\n{saved.card.warning()}".rstrip()


@tool("destroys")
def delete_insight(id: str, dry_run: bool = False) -> str:
    """Delete a card for good, with its earlier versions. To correct one, save a card that supersedes it instead."""
    [card] = api().cards.get(id, count_reads=False).cards
    if dry_run:
        return f"Would delete [{card.id}] {card.title}"
    done = api().cards.rm(card.id)
    return "\n".join([f"Deleted [{card.id}] {card.title}", *done.describe_restored()])


def _own_session() -> str:
    """The caller's session, if that is certain. An agent that another one started inherits its variable too."""
    sessions = own_sessions()
    return sessions[0] if len(sessions) == 1 else ""


def _saved_without_session(_: Home) -> deque[str]:
    """The ids of the cards that this server saved last. They stand in for a session where the agent names none."""
    return deque(maxlen=20)


def _listing(heading: str, cards: list[CardSummary], notes: list[str]) -> str:
    lines = [f"{heading}; expand with ids:", *(card.line() for card in cards)] if cards else ["No cards found."]
    return "\n".join([*lines, *notes])


def _page(text: str, page: int) -> str:
    pages = math.ceil(len(text) / _PAGE_CHARS)
    if not 1 <= page <= pages:
        raise BackstoryError("bad_page", f"There is no page {page}.", f"Ask for 1 to {pages}.")
    rest = f"\n[Cut: call again with page={page + 1} of {pages}.]" if page < pages else ""
    return text[(page - 1) * _PAGE_CHARS : page * _PAGE_CHARS] + rest
