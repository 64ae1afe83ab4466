"""The cards that are about an error."""

from backstory.cards.model import CardSummary
from backstory.cards.query import get_cards
from backstory.cards.scope import CardFilter
from backstory.cards.search import search_cards
from backstory.core.home import Home
from backstory.core.projects import identify
from backstory.core.query import STOP_WORDS
from backstory.core.terms import words
from backstory.recall.fix.error_text import Message, phrases
from backstory.recall.ties.staleness import check_cards

_MOST_CARDS = 3


def cards_on(home: Home, messages: list[Message], folder: str) -> list[CardSummary]:
    """The cards that hold a message's words, or all that it names. A card on `yaml` is no answer about `requests`."""
    project = identify(folder)
    check_cards(home, project, only_here=True)
    text = " ".join(phrase for message in messages for phrase in phrases(message.text))
    hits = search_cards(home, text, CardFilter(project=project), limit=10, mode="keyword").hits
    wanted = [needed for message in messages for needed in _ways_to_mention(message)]
    cards = get_cards(home, [hit.id for hit in hits], count_reads=False) if hits else []
    held = [set(words(" ".join([card.title, card.body, *card.tags]))) for card in cards]
    return [hit for hit, own in zip(hits, held, strict=True) if any(needed <= own for needed in wanted)][:_MOST_CARDS]


def _ways_to_mention(message: Message) -> list[set[str]]:
    whole, unlabelled = (
        set(" ".join(phrases(text)).split()) - STOP_WORDS for text in (message.text, message.text.partition(": ")[2])
    )
    names = [found for name in message.names if (found := set(words(name)) & whole)]
    ways = [whole] if len(whole) > 1 or not message.is_vague or message.alone else []
    if len(unlabelled) >= 3:
        ways.append(unlabelled)
    if len(names) >= 2:
        ways.append(set().union(*names))
    return [way for way in ways if way]
