"""Tools for saving and finding lessons."""

from collections import deque

from backstory.cards.model import Card, CardSummary, CardType, in_full, summarise
from backstory.cards.query import get_cards, list_cards
from backstory.cards.save import delete_cards
from backstory.cards.scope import EVERYWHERE, CardFilter, anchors, current_project, placed
from backstory.cards.search import search_cards
from backstory.core.audit import count_hits
from backstory.core.errors import BackstoryError
from backstory.core.home import current_home
from backstory.core.projects import Project
from backstory.mcp.request import caught_up, own_sessions
from backstory.mcp.tool import MAX_ANSWER_CHARS, tool
from backstory.recall.projects import project_named
from backstory.recall.ties.saving import save_tied, unwatched
from backstory.recall.ties.staleness import check_cards

_LISTED, _WEAK_LISTED = 10, 3
_PAGE_CHARS = MAX_ANSWER_CHARS - 1000
_SHORTEST_LESSON = 10

_saved_here: deque[str] = deque(maxlen=20)  # stands in for the session's id where there is none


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
    check_cards(current_home())
    if ids:
        count_hits(len(cards := get_cards(current_home(), ids, count_reads=page == 1)))
        return _page("\n\n".join(map(in_full, cards)), page)
    within = CardFilter(project=None if project.lower() == "all" else _project(project), tags=tuple(tags), type=type)
    if query.strip():
        found = search_cards(current_home(), query, within, limit=_LISTED)
        count_hits(sum(not hit.weak for hit in found.hits))
        hits = [hit for place, hit in enumerate(found.hits) if not hit.weak or place < _WEAK_LISTED]
        return _listing(f"Cards ({found.mode} search)", hits, found.notes)
    listed = list_cards(current_home(), within, limit=_LISTED, offset=(max(page, 1) - 1) * _LISTED)
    count_hits(len(listed.cards))
    return _listing(f"Newest cards ({len(listed.cards)} of {listed.total:,})", list(map(summarise, listed.cards)), [])


@tool("writes", default=True)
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
    if len(content.strip()) < _SHORTEST_LESSON:
        raise BackstoryError("bad_card", f"The content has under {_SHORTEST_LESSON} characters.", "State the lesson.")
    owner = _project(wing)
    session = source_session_id or _own_session()
    card = Card(
        title=title,
        body=content,
        tags=tuple(tags),
        category=room,
        type=type,
        importance=importance,
        session=session,
        about=anchors(about, current_project() if owner == EVERYWHERE else owner),
    )
    earlier = () if session else tuple(_saved_here)
    replaced = supersedes.replace(",", " ").split()
    if session and not about:
        caught_up(exactly=True)  # the session's edits say what the card is about
    saved = save_tied(current_home(), placed(card, owner), supersedes=replaced, force=force, also_from_session=earlier)
    if not session:
        _saved_here.append(saved.card.id)
    return f"{saved.report()}\n{unwatched(saved.card)}".rstrip()


@tool("destroys")
def delete_insight(id: str, dry_run: bool = False) -> str:
    """Delete a card for good, with its earlier versions. To correct one, save a card that supersedes it instead."""
    (card,) = delete_cards(current_home(), [id], dry_run=dry_run)
    return f"{'Would delete' if dry_run else 'Deleted'} [{card.id}] {card.title}"


def _own_session() -> str:
    """An agent that another one started inherits its variable too, and then nothing tells which is asking."""
    sessions = own_sessions()
    return sessions[0] if len(sessions) == 1 else ""


def _project(wanted: str) -> Project | None:
    return project_named(current_home(), wanted) or current_project()


def _listing(heading: str, cards: list[CardSummary], notes: list[str]) -> str:
    lines = [f"{heading}; expand with ids:", *(card.line() for card in cards)] if cards else ["No cards found."]
    return "\n".join([*lines, *notes])


def _page(text: str, page: int) -> str:
    pages = -(-len(text) // _PAGE_CHARS)
    if not 1 <= page <= pages:
        raise BackstoryError("bad_page", f"There is no page {page}.", f"Ask for 1 to {pages}.")
    rest = f"\n[Cut: call again with page={page + 1} of {pages}.]" if page < pages else ""
    return text[(page - 1) * _PAGE_CHARS : page * _PAGE_CHARS] + rest
