"""Saving a card together with its ties to the code."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from msgspec.structs import replace

from backstory.cards.model import Anchor, Card
from backstory.cards.query import get_cards
from backstory.cards.save import Saved, edit_card, save_card
from backstory.cards.scope import current_project
from backstory.core.errors import BackstoryError
from backstory.core.home import Home, current_home
from backstory.core.paths import relative
from backstory.recall.ties.staleness import check_cards, confirm_cards

_MOST_FILES = 20
_FEW_PLACES = 3  # a session that changed no more than these was about all of them
_MOST_TIES = 8


def save_tied(
    home: Home,
    card: Card,
    *,
    supersedes: Sequence[str] = (),
    force: bool = False,
    also_from_session: Collection[str] = (),
) -> Saved:
    """As `save_card`, but a card that names no code is tied to what its session edited. Saving confirms a card."""
    if card.session and card.project and not card.about:
        with suppress(BackstoryError):  # the session is not indexed
            card = replace(card, about=_edited_places(home, card))
    saved = save_card(home, card, supersedes=supersedes, force=force, also_from_session=also_from_session)
    return replace(saved, card=confirm_cards(home, [saved.card.id])[0]) if saved.card.about else saved


def edit_tied(home: Home, card_id: str, **changes: Any) -> Card:
    """As `edit_card`, and any new tie gets its first fingerprint."""
    edited = edit_card(home, card_id, **changes)
    check_cards(home)
    return get_cards(home, [edited.id], count_reads=False)[0]


def narrowed(card: Card) -> Card:
    """With the symbols that its session wrote in place of their whole files, which would go stale at any change."""
    files, places = {anchor.path for anchor in card.about}, []
    with suppress(BackstoryError):  # two agents have a session of that id
        places = [place for place in _edited_places(current_home(), card) if place.path in files] if files else []
    rest = [anchor for anchor in card.about if all(place.path != anchor.path for place in places)]
    return replace(card, about=(*places, *rest))


def unwatched(card: Card) -> str:
    """A warning, if some of a card's code was not found."""
    missing = [str(anchor) for anchor in card.about if not anchor.fingerprint]
    return f"Not found in its project, so not watched for changes: {', '.join(missing)}." if missing else ""


def _edited_places(home: Home, card: Card) -> tuple[Anchor, ...]:
    """The symbols in which the session's edits survive: those that the card mentions, or all if they are few."""
    from backstory.history.edits import edits_of_session
    from backstory.history.sessions import find_session
    from backstory.history.store import reader
    from backstory.recall.ties.staleness import Checkout
    from backstory.recall.why.tracing import Hunk, trace

    here = current_project()
    root = (here.tree or here.root) if here and here.key == card.project else card.project_root
    checkout, hunks = Checkout(root), defaultdict(list)
    for past in edits_of_session(reader(home), find_session(home, card.session)):
        if path := relative(past.edit.moved_to or past.edit.path, root):
            hunks[path].append(Hunk(past))
    places: dict[Anchor, None] = {}
    for path in list(hunks)[-_MOST_FILES:]:
        text = checkout.text(path) or ""
        written = trace(text, range(1, text.count("\n") + 2), hunks[path])
        symbols = dict.fromkeys(checkout.symbol_at(path, line) for line in sorted(written))
        places |= dict.fromkeys(Anchor(path, symbol) for symbol in [name for name in symbols if name] or symbols)
    words = set(re.findall(r"\w+", text := f"{card.title} {card.body}"))
    named = [place for place in places if place.symbol.rpartition(".")[2] in words]
    named = named or [place for place in places if PurePosixPath(place.path).name in text]
    return tuple(named[:_MOST_TIES] or (places if len(places) <= _FEW_PLACES else ()))
