"""Which decisions a later word has overridden."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from backstory.history.decisions import cues
from backstory.history.decisions.records import Decision
from backstory.history.decisions.wording import subject_of

_SAME_SUBJECT = 0.6  # of the words of each
_REPLACED_SUBJECT = 0.5  # of the earlier one's words, where the later one says that it replaces something


def still_standing(newest_first: Iterable[Decision]) -> list[Decision]:
    """Those that no later one repeats or replaces. An agent's word never overrides the user's."""
    seen: list[tuple[Decision, set[str]]] = []
    by_word: defaultdict[str, list[int]] = defaultdict(list)
    standing = []
    for decision in newest_first:
        subject = subject_of(decision.text)
        shared = Counter(place for word in subject for place in by_word[word])
        if not any(_overrides(*seen[place], decision, count / len(subject), count) for place, count in shared.items()):
            standing.append(decision)
        for word in subject:
            by_word[word].append(len(seen))
        seen.append((decision, subject))
    return standing


def _overrides(later: Decision, subject: set[str], earlier: Decision, share: float, shared: int) -> bool:
    """`shared` words of the later one's subject are a `share` of the earlier one's."""
    if later.speaker == "agent" and earlier.speaker == "user":
        return False
    if (later.session, later.message) == (earlier.session, earlier.message) and later.speaker == "user":
        return False
    if share >= _SAME_SUBJECT and shared / len(subject) >= _SAME_SUBJECT:
        return (
            earlier.kind != "rule" or later.kind == "rule" or _replaces(later) or _forbids(later) != _forbids(earlier)
        )
    if later.speaker != "user" or not _replaces(later):
        return False
    if earlier.kind == "rejected":  # it is worded at length, so ask how much of the later one it covers
        return (
            later.kind == "decided" and shared >= 2 and shared / len(subject) >= _SAME_SUBJECT and not _forbids(later)
        )
    if shared == 1 and share < 1:  # one word of two is chance, unless it is the very thing replaced
        return share >= _REPLACED_SUBJECT and not subject_of(earlier.text).isdisjoint(_replaced(later))
    return share >= _REPLACED_SUBJECT


def _replaces(decision: Decision) -> bool:
    return bool(cues.REPLACES.search(decision.text) or cues.ALLOWS.search(decision.text))


def _forbids(decision: Decision) -> bool:
    return decision.kind == "rejected" or cues.NEGATES.search(decision.text) is not None


def _replaced(decision: Decision) -> set[str]:
    return subject_of(" ".join(cues.WHAT_IS_REPLACED.findall(decision.text)))
