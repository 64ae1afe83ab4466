"""The passages that bear on a task, each weighed by how likely it is to change what an agent does.

The deciding sentence seldom repeats the task's words. It stands a little after those that do, in the vocabulary of
that discussion, and it refuses, chooses or explains something.
"""

import math
from collections import Counter, defaultdict
from heapq import nlargest
from itertools import chain, groupby
from operator import attrgetter

from msgspec import Struct

from backstory.core.embedding.queries import QueryVector
from backstory.core.patterns import lazy_pattern
from backstory.core.query import Query, Term
from backstory.history.clues import Clue, Scope, piece_clues
from backstory.history.decisions import cues
from backstory.history.episodes.wording import topic_words
from backstory.history.hybrid import Meaning
from backstory.history.passage_ranking import Match, by_session, likeliest_chunks, score_passages, weighted_best
from backstory.history.passages import Passage
from backstory.recall.briefing.relevance import Relevance, relevance_of

_Words = dict[str, set[str]]  # the topic words of each passage, by its text

_CHUNKS_BY_WORDS, _CHUNKS_BY_VOCABULARY, _NEAREST_PASSAGES = 20, 8, 20
_SESSIONS_READ_ON = 3  # in the best sessions, the chunks before and after a match are read too
_WEIGHED = 250
_OPENING_MESSAGES, _REMARK_CHARS = 2, 700
_FEEDBACK_PASSAGES, _FEEDBACK_WORDS = 10, 20
# What is left of a match's score one passage later, and one earlier. What became of a thing is told after it.
_FADING_AFTER, _FADING_BEFORE = 0.97, 0.9

# The weights of signals that run from 0 to 1. First those that say whether a passage is on the topic:
_OWN = 0.4  # its own score
_NEARBY = 0.7  # the best score near it
_SESSION = 0.8  # its session's score
_VOCABULARY = 1.0  # the words that it shares with the best passages
# Then those that say whether it decides anything:
_CHOICE = 0.6
_CAUSE = 0.3
_PUSHBACK = 0.4  # a short objection of the user's, in mid-session
_SYMBOLS = -0.3
_ROUTINE_ANSWER = -0.4
_INTERIM = -0.2  # a guess on the way is often overturned
_LENGTH = -0.4  # of its message: a report of many pages says much in passing
_BY_KIND = {"answer": 0.1, "feedback": 0.3, "commit": 0.2, "pull_request": 0.3, "plan": -0.2, "summary": -0.1}
_SHORT_CHARS, _LONG_CHARS = 500, 10_000

_CHOICE_WORDS = lazy_pattern(
    r"(?i)\b(?:instead|rather than|revert\w*|undo|reject\w*|drop(?:ped)?|removed?|no longer|never|always|don['’]t"
    r"|do not|must|should(?:n['’]t| not)|not worth|decid\w+|decision|chose|deliberate\w*|intentional\w*|on purpose"
    r"|out of scope|trade-?off|prefer\w*|keep|stay|agreed|defer\w*|skip\w*|unnecessary|wrong|for now)\b"
    r"|不[要用需該该]|[跳略][過过]|不再|改[用成為为]|[決决]定|放[棄弃]|移除|拿掉|去掉|回退|[還还]原|一律|必[須须]|保留|[維维]持"
)
_CAUSE_WORDS = lazy_pattern(
    r"(?i)\b(?:because|root cause|the (?:real )?(?:problem|issue|cause|reason)|turns out|can['’]?t|cannot|doesn['’]t"
    r"|does not|won['’]t|isn['’]t|only|limit\w*|unsupported|not supported|silently|otherwise)\b"
    r"|因[為为]|根因|原因|[無无]法|不能|不支[援持]|只[支有能]|限制|[導导]致"
)
_PUSHBACK_WORDS = lazy_pattern(
    r"(?i)\b(?:no|not|\w+n['’]?t|should|must|never|always|only|instead|rather|let['’]?s|keep|wrong)\b|[不別别只]|[應应][該该]"
)
_SYMBOL = lazy_pattern(r"[`|/(]")


class Weighed(Struct):
    match: Match
    topic: float  # how surely it is about the task
    worth: float  # the same, raised or lowered by what kind of statement it is


class Evidence(Struct):
    relevance: Relevance
    passages: list[Weighed] = []  # the worthiest first
    vocabulary: dict[str, float] = {}  # the words that mark the matching discussions, with their weights

    def share_of_vocabulary(self, text: str) -> float:
        whole = sum(self.vocabulary.values())
        return sum(self.vocabulary.get(word, 0) for word in topic_words(text)) / whole if whole else 0


def gather_evidence(scope: Scope, query: Query, query_vector: QueryVector | None) -> Evidence:
    """What earlier sessions said on the subject of a query, and how closely they relate to it at all."""
    clues = [Clue(scope, term) for term in query.terms] + piece_clues(scope, query)
    meaning = Meaning.of(scope, query_vector)
    chunks = _likeliest(clues, _CHUNKS_BY_WORDS)
    if meaning:
        chunks.update(meaning.nearest_chunks(_NEAREST_PASSAGES, _SESSIONS_READ_ON))
    matches = score_passages(scope, chunks, clues, meaning)
    relevance = relevance_of(scope, matches, clues)
    if relevance == "none":
        return Evidence(relevance)

    strengths = {session: weighted_best(found) for session, found in by_session(matches).items()}
    best_sessions = nlargest(_SESSIONS_READ_ON, strengths, key=strengths.__getitem__)
    # What became of a thing is told further on, or in a later session that shares its vocabulary.
    further = {match.chunk + step for match in matches if match.session in best_sessions for step in (-1, 1)}
    words = _words_by_text(matches)
    vocabulary = _vocabulary(matches, strengths, words)
    further.update(_likeliest([Clue(scope, _term_for(word)) for word in vocabulary], _CHUNKS_BY_VOCABULARY))
    more = score_passages(scope, filter(scope.holds, further - chunks), clues, meaning)
    words |= _words_by_text(more)
    matches = sorted((match for match in matches + more if not match.passage.is_code), key=attrgetter("chunk"))
    strengths = {session: weighted_best(found) for session, found in by_session(matches).items()}
    return Evidence(relevance, _weigh(matches, strengths, words, vocabulary), vocabulary)


def _words_by_text(matches: list[Match]) -> _Words:
    return {match.passage.text: topic_words(match.passage.text) for match in matches if not match.passage.is_code}


def _likeliest(clues: list[Clue], count: int) -> set[int]:
    scores = likeliest_chunks(clues)
    return set(nlargest(count, scores, key=scores.__getitem__))


def _term_for(topic_word: str) -> Term:
    """Chinese is indexed a character at a time."""
    return Term(((topic_word,) if topic_word.isascii() else tuple(topic_word),), topic_word)


def _weigh(
    matches: list[Match], strengths: dict[int, float], words: _Words, vocabulary: dict[str, float]
) -> list[Weighed]:
    """The passages that are on the topic, the worthiest first."""
    best, strongest = max(match.score for match in matches) or 1, max(strengths.values()) or 1
    weighed = []
    for session, found in groupby(matches, attrgetter("session")):
        in_session = list(found)
        strength = _SESSION * strengths.get(session, 0) / strongest
        for match, nearby in zip(in_session, _faded([match.score / best for match in in_session]), strict=True):
            if not (match.passage.is_narration or _is_brief(match.passage)):
                weighed.append(Weighed(match, _OWN * match.score / best + _NEARBY * nearby + strength, 0))
    shared = {text: sum(vocabulary[word] for word in held & vocabulary.keys()) for text, held in words.items()}
    most_shared = max(shared.values(), default=0) or 1
    on_topic = [each for each in weighed if shared[each.match.passage.text] or _matches_itself(each.match)]
    for each in on_topic:
        each.topic += _VOCABULARY * math.sqrt(shared[each.match.passage.text] / most_shared)
    kept = nlargest(_WEIGHED, on_topic, key=attrgetter("topic"))
    for each in kept:
        each.worth = each.topic + decisiveness(each.match.passage.text) + _authority(each.match.passage)
    return sorted(kept, key=attrgetter("worth"), reverse=True)


def _is_brief(passage: Passage) -> bool:
    """Whether it is from the task that an agent gave a subagent, which only retells the parent's conversation."""
    return passage.prose.kind == "prompt" and passage.prose.speaker == "agent"


def _authority(passage: Passage) -> float:
    """What its source adds. A commit tells what came about, a plan only what was meant, and the user overrules both."""
    prose = passage.prose
    if cues.ROUTINE_QUESTION.search(prose.question):
        return _ROUTINE_ANSWER
    is_remark = prose.speaker == "user" and prose.message > _OPENING_MESSAGES and len(prose.text) < _REMARK_CHARS
    pushback = _PUSHBACK if is_remark and _PUSHBACK_WORDS.search(passage.text) else 0
    interim = _INTERIM if passage.is_interim else 0
    length = min(math.log1p(len(prose.text) / _SHORT_CHARS) / math.log1p(_LONG_CHARS / _SHORT_CHARS), 1)
    return _BY_KIND.get(prose.kind, 0) + pushback + interim + _LENGTH * length


def _matches_itself(match: Match) -> bool:
    return bool(match.terms) or (match.near is not None and match.near.margin >= 0)


def _faded(scores: list[float]) -> list[float]:
    """For each place, the best score at it or near it."""
    faded = list(scores)
    for place in range(1, len(faded)):
        faded[place] = max(faded[place], faded[place - 1] * _FADING_AFTER)
    for place in reversed(range(len(faded) - 1)):
        faded[place] = max(faded[place], faded[place + 1] * _FADING_BEFORE)
    return faded


def _vocabulary(matches: list[Match], strengths: dict[int, float], words: _Words) -> dict[str, float]:
    """The words that several of the best passages share and the others lack (pseudo-relevance feedback)."""
    said = {match.passage.text: match for match in matches if not match.passage.is_code}
    holders = Counter(chain.from_iterable(words.values()))
    best, strongest = max(match.score for match in matches) or 1, max(strengths.values()) or 1
    leading = nlargest(
        _FEEDBACK_PASSAGES,
        said.values(),
        key=lambda match: match.score / best + strengths[match.session] / strongest / 2,
    )
    support: dict[str, float] = defaultdict(float)
    for match in filter(_matches_itself, leading):
        for word in words[match.passage.text]:
            support[word] += match.score / best
    weights = {word: total * math.log(len(words) / holders[word]) for word, total in support.items() if total > 1}
    return {word: weights[word] for word in nlargest(_FEEDBACK_WORDS, sorted(weights), key=weights.__getitem__)}


def decisiveness(text: str) -> float:
    """How much a text reads like a choice or a reason, rather than a list of files and calls."""
    choice = min(len(_CHOICE_WORDS.findall(text)), 2) / 2
    cause = min(len(_CAUSE_WORDS.findall(text)), 2) / 2
    symbols = min(10 * len(_SYMBOL.findall(text)) / max(len(text), 40), 1)
    return _CHOICE * choice + _CAUSE * cause + _SYMBOLS * symbols
