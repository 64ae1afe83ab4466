"""Which decisions a later word has overridden."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain

from backstory.history.decisions import cues
from backstory.history.decisions.records import Decision
from backstory.history.decisions.wording import subject_of

_SAME_SUBJECT = 0.6  # of the words of each
_REPLACED_SUBJECT = 0.5  # of the earlier one's words, where the later one says that it replaces something

_subject = lru_cache(maxsize=4096)(subject_of)


def still_standing(newest_first: Iterable[Decision]) -> list[Decision]:
    """Those that no later one repeats or replaces. An agent's word never overrides the user's."""
    return list(standing_among(list(newest_first), lambda _: True))


def standing_among(newest_first: list[Decision], is_wanted: Callable[[Decision], bool]) -> Iterator[Decision]:
    """The wanted ones that still stand. Each is compared with all later ones, so take no more than are needed."""
    later: list[tuple[Decision, set[str]]] = []
    by_word: defaultdict[str, list[int]] = defaultdict(list)
    for position, decision in enumerate(newest_first):
        if not is_wanted(decision):
            continue
        for other in newest_first[len(later) : position]:
            for word in _subject(other.text):
                by_word[word].append(len(later))
            later.append((other, _subject(other.text)))
        if decision.option and any(_takes_back_pick(other, decision) for other, _ in later):
            continue
        subject = _subject(decision.text)
        shared = Counter(chain.from_iterable(by_word[word] for word in subject))
        if not any(_overrides(*later[place], decision, count / len(subject), count) for place, count in shared.items()):
            yield decision


def _takes_back_pick(later: Decision, picked: Decision) -> bool:
    """Whether the user went on to forbid what the option that they had picked was going to do."""
    if later.session != picked.session or later.speaker != "user" or cues.NEGATES.search(picked.option):
        return False
    forbidden = cues.WHAT_IS_FORBIDDEN.search(later.text)
    words = subject_of(forbidden[1] or forbidden[2]) if forbidden else set()
    return len(words) > 1 and words <= _subject(picked.option)


def _overrides(later: Decision, subject: set[str], earlier: Decision, share: float, shared: int) -> bool:
    """`shared` words of the later one's subject are a `share` of the earlier one's."""
    if later.speaker == "agent" and earlier.speaker == "user":
        return False
    if (later.session, later.message) == (earlier.session, earlier.message) and later.speaker == "user":
        return False
    if share >= _SAME_SUBJECT and shared / len(subject) >= _SAME_SUBJECT:
        if earlier.kind != "rule" or later.kind == "rule":
            return True
        return _replaces(later.text) or _forbids(later) != _forbids(earlier)
    if later.speaker != "user" or not _replaces(later.text):
        return False
    if earlier.kind == "rejected":  # it is worded at length, so ask how much of the later one it covers
        return (
            later.kind == "decided" and shared >= 2 and shared / len(subject) >= _SAME_SUBJECT and not _forbids(later)
        )
    if shared == 1 and share < 1:  # one word of two is chance, unless it is the very thing replaced
        return share >= _REPLACED_SUBJECT and not subject_of(earlier.text).isdisjoint(_replaced(later))
    return share >= _REPLACED_SUBJECT


@lru_cache(maxsize=4096)
def _replaces(text: str) -> bool:
    return bool(cues.REPLACES.search(text) or cues.ALLOWS.search(text))


def _forbids(decision: Decision) -> bool:
    return decision.kind == "rejected" or cues.NEGATES.search(decision.text) is not None


def _replaced(decision: Decision) -> set[str]:
    return subject_of(" ".join(cues.WHAT_IS_REPLACED.findall(decision.text)))
