"""Whether two cards are about the same thing, by their words. In doubt they are not, since then both are kept."""

from functools import lru_cache
from itertools import pairwise

from backstory.cards.model import Card
from backstory.cards.titles import is_label, own_lines, title_from
from backstory.core.query import STOP_WORDS
from backstory.core.terms import GAP_WORD, is_cjk, words

Words = frozenset[str]

_NEARLY_EQUAL = 0.8
_ALIKE_BODIES = 0.3
_TELLING_WORDS = 4  # a title of as many states a lesson; a shorter one, such as "Flaky test", may head several
_LONG_BODY_WORDS = 8


def overlap(one: Card, other: Card) -> float:
    """The share of their words that two cards have in common."""
    return _jaccard(_whole(one), _whole(other))


def is_near_duplicate(one: Card, other: Card) -> bool:
    """Whether two cards say nearly the same. Those that differ in a number (a port, an error code) do not."""
    return overlap(one, other) >= _NEARLY_EQUAL and _numbers(_whole(one)) == _numbers(_whole(other))


def is_same_topic(one: Card, other: Card) -> bool:
    """Whether two cards of one session have one subject. A reworded title counts, unless its numbers differ."""
    titles = _vocabulary(one.title), _vocabulary(other.title)
    bodies = _body(one), _body(other)
    if _numbers(titles[0]) != _numbers(titles[1]):
        return False
    if is_label(one.title) or is_label(other.title) or not all(titles):
        return all(bodies) and _is_nested(*bodies)
    shared = titles[0] & titles[1]  # any body under such a title may repeat these
    alike = _jaccard(bodies[0] - shared, bodies[1] - shared) >= _ALIKE_BODIES
    if titles[0] == titles[1]:
        return alike or _is_nested(*bodies) or (_states_lesson(one) and _states_lesson(other))
    # A word exchanged for another (login, upload) may name a new subject; words added only refine the old one.
    refined = _is_nested(*titles) and _jaccard(*titles) >= 0.5
    grown = min(map(len, bodies)) >= _LONG_BODY_WORDS and _is_nested(*bodies)
    return (refined and alike) or (grown and _jaccard(*titles) >= 0.2)


def _states_lesson(card: Card) -> bool:
    """Whether the title alone tells the subject. One taken from the body may be a goal that several lessons serve."""
    # Two pairs of Chinese characters count for about one word.
    length = sum(0.5 if is_cjk(word[0]) else 1 for word in _vocabulary(card.title) if not is_label(word))
    return length >= _TELLING_WORDS and card.title != title_from(card.body)


def _whole(card: Card) -> Words:
    return _vocabulary(card.title) | _body(card)


def _body(card: Card) -> Words:
    return _body_words(card.title, card.body)


@lru_cache(maxsize=128)
def _body_words(title: str, body: str) -> Words:
    """The words of a body, without its template and without the line that is its title."""
    lines = own_lines(body)
    if len(lines) > 1 and title == title_from(body):
        lines = lines[1:]
    return _vocabulary("\n".join(lines))


@lru_cache(maxsize=128)
def _vocabulary(text: str) -> Words:
    """Words without their commonest endings, and pairs of Chinese characters."""
    found = [word for word in words(text) if word not in STOP_WORDS and word != GAP_WORD]
    pairs = frozenset(one + other for one, other in pairwise(found) if is_cjk(one[0]) and is_cjk(other[0]))
    plain = (word for word in found if not is_cjk(word[0]))
    stems = {word.removesuffix("ing").removesuffix("ed").removesuffix("s").rstrip("e") for word in plain}
    return (pairs | stems) - {""}


def _numbers(found: Words) -> Words:
    return frozenset(word for word in found if not word.isalpha())


def _is_nested(one: Words, other: Words) -> bool:
    return one <= other or other <= one


def _jaccard(one: Words, other: Words) -> float:
    return len(one & other) / (len(one | other) or 1)
