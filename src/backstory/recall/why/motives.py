"""Choosing, from what was written around an edit, the few sentences that say why the code was needed."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress

from msgspec import Struct

from backstory.agents.base.prose import Prose, ProseKind
from backstory.core.query import STOP_WORDS
from backstory.core.terms import parts, stem, words
from backstory.core.text import one_line
from backstory.recall.why.wording import Passage, passages_of

_PASSAGE_CHARS = 380
_CODE_CHARS = 20_000
_LEAST_SCORE = 0.11  # a cause and its trouble reach this, in the same work, even with no word of the code
_SHARE_OF_BEST = 0.45  # a further motive must be nearly as good as the first
_SAME_WORDS = 0.6  # the share of its words at which a passage only repeats another
_LEAST_BEARING = 0.15
_NO_WORDS_SHARED = 0.5  # the bearing of all prose when words tell nothing, as where it is in another language

_CAUSE = re.compile(
    r"(?i)\b(?:because|otherwise|caus(?:e[sd]?|ing)|due to|to (?:avoid|prevent)|which (?:means|meant|is why)"
    r"|(?:problem|issue|bug|reason|culprit|goal|catch|risk)(?: here)?(?: is| was|\W{0,2}:)|motivat\w+"
    r"|(?:leads?|led|leading) to|result(?:s|ed|ing) in|without (?:this|it|that)|that's why|previously|used to)\b"
    r"|因[为為]|[为為]了|避免|否[则則]|[导導]致|造成|原因|根因|由[于於]|以免|防止|[问問][题題](?:是|在|[:：])"
)
# These give a purpose, but as often that of a detail as that of the work.
_PURPOSE = re.compile(r"(?i)\b(?:since|so that|to (?:keep|ensure|stop)|prevents?|avoids?)\b|[,;—] so\b|所以|以便|因此")
_TROUBLE = re.compile(
    r"(?i)\b(?:fail(?:s|ed|ing|ures?)?|crash\w*|leak\w*|slow\w*|race|hang(?:s|ing)?|hung|stale|wrong\w*|incorrect\w*"
    r"|br(?:eaks?|oken?)|reject\w+|refuse\w*|los(?:es?|t|ing)|missing|silently|never|cannot|unable|lacks?|expensive"
    r"|(?:ca|does|did|do|is|was|could|would|wo)n[’']t|(?:does|did|could) not|ha[sd] no|no way|too (?:\w+)|currently"
    r"|deadlock\w*|panic\w*|corrupt\w*|regress\w+|bypass\w*|vulnerab\w+|tim(?:es|ed) out|exceed\w+|duplicated"
    r"|attacker|unsafe|insecure|unbounded|unchecked|unvalidated|inconsistent|confusing|misleading|flaky|errors? out)\b"
    r"|[无無]法|不能|失[败敗]|[错錯][误誤]|崩[溃潰]|[丢遺遗]失|缺少|[没沒]有|不[会會]|太[慢多大]|卡住|目前|重[复複]"
)
_SAYS_WHAT = re.compile(
    r"(?:Add|Bump|Create|Extract|Implement|Introduce|Move|Remove|Rename|Replace|Update)(?:e?[sd])? "
)
_MOTIVE_HEADING = re.compile(
    r"(?i)\b(?:context|problem|why|motivation|cause|background|rationale|goal|diagnosis|bug|issue)s?\b"
    r"|背景|[问問][题題]|原因|根因|目[标標的]|[动動][机機]"
)
_ROUTINE_HEADING = re.compile(
    r"(?i)\b(?:verif\w+|test(?:s|ing| plan)?|files?\b.*|next steps)\W*$|[验驗][证證]|[测測][试試]"
)


class Motive(Struct, frozen=True):
    """A few sentences on why some code was written. They are masked."""

    text: str
    kind: ProseKind
    speaker: str
    message: int


class Subject:
    """The code that is asked about, as the words by which people would speak of it."""

    def __init__(self, name: str, text: str) -> None:
        self._mention = re.compile(rf"(?<![A-Za-z0-9_]){re.escape(name)}(?![A-Za-z0-9_])")
        self._is_plain_word = len(parts(name)) < 2 and "." not in name
        self.name_terms = _terms(name)
        self.terms = _terms(text[:_CODE_CHARS]) | self.name_terms

    def is_spoken_of_in(self, text: str) -> bool:
        """Whether it holds most of the words of the name."""
        return 2 * len(self.name_terms & _terms(text)) > len(self.name_terms)

    def is_named_in(self, text: str) -> bool:
        return not self._is_plain_word and self._mention.search(text) is not None


class _Candidate(Struct):
    passage: Passage
    prose: Prose
    place: int  # of the prose, among all that is weighed
    nearness: float
    terms: frozenset[str]

    @property
    def is_where_motives_stand(self) -> bool:
        passage = self.passage
        opens_account = passage.is_opening and not passage.is_listed and self.prose.kind in ("commit", "pull_request")
        if opens_account and not _SAYS_WHAT.match(passage.text):
            return True
        if passage.is_listed and self.prose.kind == "reply" and not _TROUBLE.search(passage.text):
            return False  # such a list is as often of what the agent is going to look at
        return _MOTIVE_HEADING.search(passage.heading) is not None


def motives_in(written: Sequence[tuple[Prose, float]], subject: Subject, told: str, limit: int) -> list[Motive]:
    """The passages that best explain the code, the best first. There are none if nothing gives a reason.

    Each piece of prose comes with its nearness to the edit, from 0 to 1. What is already `told` is not repeated.
    """
    candidates = [
        _Candidate(passage, prose, place, nearness, _terms(passage.text))
        for place, (prose, nearness) in enumerate(written)
        for passage in passages_of(prose)
        if _MOTIVE_HEADING.search(passage.heading) or not _ROUTINE_HEADING.search(passage.heading)
    ]
    bearings = _bearings(candidates, subject)
    scores = [_explains(each) * bearing * each.nearness for each, bearing in zip(candidates, bearings, strict=True)]
    least = max(_LEAST_SCORE, _SHARE_OF_BEST * max(scores, default=0))
    chosen: list[_Candidate] = []
    told_terms = _terms(told)
    for score, best in sorted(zip(scores, candidates, strict=True), key=lambda pair: -pair[0]):
        if score < least or len(chosen) == limit:
            break
        said = [told_terms, *(each.terms for each in chosen)]
        is_new = all(len(best.terms & terms) < _SAME_WORDS * len(best.terms) for terms in said)
        if is_new and not _is_another_item(best, chosen, subject):
            chosen.append(best)
    return [
        Motive(one_line(each.passage.text, _PASSAGE_CHARS), each.prose.kind, each.prose.speaker, each.prose.message)
        for each in chosen
    ]


def _is_another_item(candidate: _Candidate, chosen: list[_Candidate], subject: Subject) -> bool:
    """Whether it is in a list of which an item was already chosen. The others are then about other code."""
    if not candidate.passage.is_listed or subject.is_named_in(candidate.passage.text):
        return False
    return any(each.place == candidate.place and each.passage.is_listed for each in chosen)


def _explains(candidate: _Candidate) -> float:
    """How surely it gives a reason, from 0 to 1. The best ones say what went wrong, and what caused it."""
    text = candidate.passage.text
    troubles = {found.lower() for found in _TROUBLE.findall(text)}
    signs = [
        (_CAUSE.search(text) is not None, 0.45),
        (_PURPOSE.search(text) is not None, 0.3),
        (len(troubles) > 0, 0.3),
        (len(troubles) > 1, 0.2),
        (candidate.is_where_motives_stand, 0.5),
    ]
    return min(sum(points for holds, points in signs if holds), 1)


def _bearings(candidates: list[_Candidate], subject: Subject) -> list[float]:
    """How much each is about the code, from 0 to 1: by its own words, and by those of its section and its message."""
    own = _overlaps(candidates, subject)
    if not any(own):
        return [_NO_WORDS_SHARED] * len(candidates)
    in_message: dict[int, float] = defaultdict(float)
    in_section: dict[tuple[int, str], float] = defaultdict(float)
    for each, overlap in zip(candidates, own, strict=True):
        section = each.place, each.passage.heading
        in_message[each.place] = max(in_message[each.place], overlap)
        in_section[section] = max(in_section[section], overlap)
    bearings = []
    for each, overlap in zip(candidates, own, strict=True):
        if each.passage.is_listed and not each.is_where_motives_stand:
            bearing = overlap**2  # the items of a list are often about different things
        else:
            bearing = 0.6 * overlap + 0.2 * in_section[each.place, each.passage.heading] + 0.2 * in_message[each.place]
        bearings.append(_LEAST_BEARING + (1 - _LEAST_BEARING) * bearing)
    return bearings


def _overlaps(candidates: list[_Candidate], subject: Subject) -> list[float]:
    """The rare words that each shares with the code, as a share of the most that any does. Naming the code gives 1."""
    naming = [subject.is_named_in(each.passage.text) for each in candidates]
    # What is said where the code is named describes it too, and in the words of the conversation.
    terms = subject.terms.union(*(each.terms for each in compress(candidates, naming)))
    holders = Counter(term for each in candidates for term in each.terms & terms)

    def weight(term: str) -> float:
        rarity = math.log(1 + len(candidates) / holders[term])
        if term in subject.name_terms:
            return 2 * rarity
        return rarity if term in subject.terms else rarity / 2

    shared = [sum(weight(term) for term in each.terms & terms) for each in candidates]
    most = max((total for total, names in zip(shared, naming, strict=True) if not names), default=0) or 1
    return [1 if names else total / most for total, names in zip(shared, naming, strict=True)]


def _terms(text: str) -> frozenset[str]:
    """The stems of its words, and of the parts of its identifiers."""
    split = " ".join(part for word in set(re.findall(r"[A-Za-z]\w+", text, re.ASCII)) for part in parts(word))
    found = set(words(f"{text} {split}")) - STOP_WORDS
    return frozenset(stem(word) for word in found if len(word) > 2 or not word.isascii())
