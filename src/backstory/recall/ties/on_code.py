"""The cards that are tied to some code."""

from collections.abc import Sequence

from backstory.cards.model import Anchor, CardSummary, summarise
from backstory.cards.query import cards_about
from backstory.code.search.records import CardMention, Found
from backstory.core.home import Home
from backstory.core.projects import Project, identify
from backstory.recall.ties.staleness import check_cards, dotted

_CARDS_ON_A_HIT = 2


def with_cards(home: Home, found: Found) -> Found:
    """Each card is mentioned once, under the first hit that it is about."""
    mentioned: set[str] = set()
    tied = cards_on_code(home, identify(found.root), [(hit.path, hit.name) for hit in found.hits]) if found.hits else []
    for hit, cards in zip(found.hits, tied, strict=True):
        new = [card for card in cards if card.id not in mentioned][:_CARDS_ON_A_HIT]
        for card in new:
            hit.mention(CardMention(card.id, card.title, card.stale))
        mentioned.update(card.id for card in new)
    return found


def cards_on_code(home: Home, project: Project, places: Sequence[tuple[str, str]]) -> list[list[CardSummary]]:
    """For each path and symbol (empty for a whole file): the cards on that symbol, then those on its file."""
    check_cards(home, project, only_here=True)
    cards = [card for card in cards_about(home, project, [path for path, _ in places]) if card.status == "active"]
    found = []
    for path, symbol in places:
        ties = [(anchor, card) for card in cards for anchor in card.about if _covers(anchor, path, symbol)]
        ties.sort(key=lambda tie: not tie[0].symbol)
        found.append([summarise(card) for card in {card.id: card for _, card in ties}.values()])
    return found


def _covers(anchor: Anchor, path: str, symbol: str) -> bool:
    """A card on a class is about its methods too, and one on a method is about its class."""
    tied, asked = dotted(anchor.symbol), dotted(symbol)
    related = not (tied and asked) or f".{tied}." in f".{asked}." or f".{asked}." in f".{tied}."
    return anchor.path == path and related
