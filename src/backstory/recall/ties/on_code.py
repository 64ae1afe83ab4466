"""The cards that are tied to some code."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from backstory.cards.model import CardSummary, Tie, dotted, summarise
from backstory.cards.query import cards_about
from backstory.code.search.records import CardMention, Found
from backstory.core.home import Home
from backstory.core.projects import Project, identify, working_tree
from backstory.recall.ties.checkout import Checkout
from backstory.recall.ties.staleness import check_cards

_CARDS_ON_A_HIT = 2


def with_cards(home: Home, found: Found) -> Found:
    """Add their cards to the hits of a code search. Each is mentioned once, under the first hit that it is about."""
    mentioned: set[str] = set()
    tied = cards_in_folder(home, Path(found.root), [(hit.path, hit.name) for hit in found.hits])
    for hit, cards in zip(found.hits, tied, strict=True):
        new = [card for card in cards if card.id not in mentioned][:_CARDS_ON_A_HIT]
        for card in new:
            hit.mention(mention_of(card))
        mentioned.update(card.id for card in new)
    return found


def mention_of(card: CardSummary) -> CardMention:
    return CardMention(card.id, card.title, card.stale, bool(card.unwatched))


def cards_in_folder(home: Home, root: Path, places: Sequence[tuple[str, str]]) -> list[list[CardSummary]]:
    """`cards_on_code` for a folder that may hold several repositories, each with cards of its own."""
    found: dict[int, list[CardSummary]] = {}
    for tree, held in by_tree(root, places).items():
        found.update(zip(held, cards_on_code(home, identify(str(tree)), list(held.values())), strict=True))
    return [found[number] for number in range(len(places))]


def by_tree(root: Path, places: Sequence[tuple[str, str]]) -> dict[Path, dict[int, tuple[str, str]]]:
    """Paths and symbols under a folder, by the working tree that holds each and by their number in `places`."""
    found: defaultdict[Path, dict[int, tuple[str, str]]] = defaultdict(dict)
    is_one_tree = working_tree(root) is not None
    for number, (path, symbol) in enumerate(places):
        tree = root if is_one_tree else working_tree((root / path).parent) or root
        found[tree][number] = (root / path).relative_to(tree).as_posix(), symbol
    return found


def cards_on_code(home: Home, project: Project, places: Sequence[tuple[str, str]]) -> list[list[CardSummary]]:
    """For each path and symbol (empty for a whole file): the cards on that symbol, then those on its file."""
    check_cards(home, project, only_here=True)
    cards = [card for card in cards_about(home, project, [path for path, _ in places]) if card.status == "active"]
    checkout, found = Checkout(home, project.tree or project.root), []
    for path, symbol in places:
        covering = [(tie, card) for card in cards for tie in card.about if _covers(checkout, tie, path, symbol)]
        covering.sort(key=lambda pair: not pair[0].symbol)
        distinct = {card.id: card for _, card in covering}
        found.append([summarise(card) for card in distinct.values()])
    return found


def _covers(checkout: Checkout, tie: Tie, path: str, symbol: str) -> bool:
    """Whether a tie bears on this code. One to a class covers its methods, and one to a method covers its class."""
    if tie.path != path or not (tie.symbol and symbol):
        return tie.path == path
    asked = f"{dotted(symbol)}."
    meant = (f"{dotted(name)}." for name in checkout.names(tie) or [tie.symbol])
    return any(asked.startswith(tied) or tied.startswith(asked) for tied in meant)
