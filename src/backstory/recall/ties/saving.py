"""Saving a card together with its ties to the code."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from msgspec.structs import replace

from backstory.cards.model import Card, Tie
from backstory.cards.query import get_cards
from backstory.cards.save import Saved, edit_card, save_card
from backstory.cards.scope import current_project, parse_ties
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import relative
from backstory.core.projects import Project
from backstory.history.edits import Edits
from backstory.history.sessions import find_session
from backstory.recall.ties.staleness import check_cards, confirm_cards
from backstory.recall.why.tracing import Hunk, trace

_MAX_FILES = 20
_FEW_PLACES = 3  # a session that changed no more than these was about all of them
_MAX_TIES = 8


def save_tied(
    home: Home,
    card: Card,
    *,
    supersedes: Sequence[str] = (),
    force: bool = False,
    also_from_session: Collection[str] = (),
) -> Saved:
    """Save a card and confirm it. One that names no code is tied to what its session edited."""
    if card.session and card.project and not card.about:
        with suppress(BackstoryError):  # the session is not indexed
            card = replace(card, about=_edited_places(home, card))
    saved = save_card(home, card, supersedes=supersedes, force=force, also_from_session=also_from_session)
    if saved.card.about:
        return replace(saved, cards=confirm_cards(home, [saved.card.id]))
    return saved


def edit_tied(home: Home, card_id: str, **changes: Any) -> Card:
    """Change a card, and take the first fingerprint of any new tie."""
    edited = edit_card(home, card_id, **changes)
    check_cards(home)
    return get_cards(home, [edited.id], count_reads=False)[0]


def typed_ties(targets: Sequence[str], owner: Project | None) -> tuple[Tie, ...]:
    """Read `PATH[:SYMBOL]` targets for a card of `owner`. Those of a global card are read in the current project."""
    here = current_project()
    if not (owner and owner.root):
        return parse_ties(targets, here)
    if here and not owner.tree and owner.key in here.keys:  # a stored project has no tree; this may be its worktree
        return parse_ties(targets, here)
    return parse_ties(targets, owner)


def narrowed(home: Home, card: Card) -> Card:
    """Tie a card to the symbols that its session wrote, in place of whole files, which go stale at any change."""
    files, places = {tie.path for tie in card.about}, []
    if not files:
        return card
    with suppress(BackstoryError):  # two agents have a session of that id
        places = [place for place in _edited_places(home, card) if place.path in files]
    rest = [tie for tie in card.about if all(place.path != tie.path for place in places)]
    return replace(card, about=(*places, *rest))


def _edited_places(home: Home, card: Card) -> tuple[Tie, ...]:
    """The symbols in which the session's edits survive: those that the card mentions, or all if they are few."""
    from backstory.recall.ties.checkout import Checkout  # loads the languages, which listing cards does not need

    here = current_project()
    root = (here.tree or here.root) if here and here.key == card.project else card.project_root
    checkout, hunks = Checkout(home, root), defaultdict(list)
    for past in Edits(home).of_session(find_session(home, card.session).key):
        if path := relative(past.edit.moved_to or past.edit.path, root):
            hunks[path].append(Hunk(past))
    places: dict[Tie, None] = {}
    for path in list(hunks)[-_MAX_FILES:]:
        text = checkout.text(path) or ""
        written = trace(text, range(1, text.count("\n") + 2), hunks[path])
        symbols = dict.fromkeys(checkout.symbol_at(path, line) for line in sorted(written))
        places |= dict.fromkeys(Tie(path, symbol) for symbol in [name for name in symbols if name] or symbols)
    text = f"{card.title} {card.body}"
    words = set(re.findall(r"\w+", text))
    named = [place for place in places if place.symbol.rpartition(".")[2] in words]
    named = named or [place for place in places if PurePosixPath(place.path).name in text]
    if named:
        return tuple(named[:_MAX_TIES])
    return tuple(places) if len(places) <= _FEW_PLACES else ()
