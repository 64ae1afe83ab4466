"""Quoting a passage in a briefing: the sentences of it that tell something, and whose word they are."""

from backstory.core.patterns import lazy_pattern
from backstory.core.text import one_line
from backstory.history.decisions.wording import what_was_asked
from backstory.history.episodes.records import Episode
from backstory.history.episodes.requests import is_routine
from backstory.history.episodes.wording import joined, masked, prose_lines, sentences, topic_words
from backstory.history.passage_ranking import Match
from backstory.history.passages import Passage
from backstory.recall.briefing.evidence import Evidence, decisiveness

FACT_CHARS = 420
_EXCERPT_BYTES = 200
_TELLING_SENTENCE = 0.3
_FEWEST_WORDS = 4

# From here to its end, a sentence announces the agent's next step or offers one.
_ANNOUNCEMENT = lazy_pattern(
    r"(?i)(?:^|[,;:] | [—-] )(?:(?:and|but|so|now|next|first|then),? )*"
    r"(?:let me|let['’]s|(?:do you |would you )?(?:want|like) me to|if you(?: want|['’]d like| like)"
    r"|i(?:['’]ll|['’]m| will| am| need to) (?:now |also |first |just )?"
    r"(?:check|look|read|(?:re)?run|inspect|search|verif|trac|investigat|examin|explor|confirm|see"
    r"|fetch|drill|dig|scan|gather|quer|compar|review|answer))"
    r"|^(?:now )?i (?:now )?have (?:a|the|all|enough|everything)\b.{0,30}$"
    r"|(?:^|[，；])(?:[现現]在|接下[来來]|接[着著])?(?:[让讓]我|我先|我[来來]|需要我|要我)"
)
_INTENTION = lazy_pattern(
    r"I(?:['’]ll| will|['’]m (?:now |also )?\w+ing)\b(?!.*\b(?:because|instead of|rather than)\b)"
)
_SOURCES = {
    "plan": "Plan",
    "commit": "Commit",
    "pull_request": "Pull request",
    "summary": "Summary",
    "answer": "User's answer",
}


def excerpt(match: Match, evidence: Evidence, told: str) -> str:
    """A passage on one line, less the sentences that are in `told`. It is empty if too little is left."""
    passage, prose = match.passage, match.passage.prose
    if passage.start < len(prose.question):  # a long question would be quoted without its answer
        answer = f"{prose.text}: {prose.option}" if prose.option else prose.text
        return one_line(f"{what_was_asked(masked(prose.question))} → {masked(answer)}", FACT_CHARS)
    said = [sentence for line in prose_lines(passage.masked()) for sentence in sentences(line) if sentence not in told]
    if passage.is_interim:
        said = [sentence for sentence in said if not _INTENTION.match(sentence)]
    if prose.speaker == "agent":
        said = _findings(said, match, evidence)
    elif prose.kind == "prompt" and is_routine(passage.text):
        return ""
    text = joined(said, FACT_CHARS)
    return text if len(topic_words(text)) >= min(_FEWEST_WORDS, len(topic_words(prose.text[:FACT_CHARS]))) else ""


def _findings(said: list[str], match: Match, evidence: Evidence) -> list[str]:
    """An agent's sentences without its announcements, and without those at either end that say little of the task."""
    said = [finding for finding in map(_before_announcement, said) if finding]
    asked = {word for term in match.terms for word in topic_words(term.text)}
    while len(said) > 1 and len(" ".join(said).encode()) > _EXCERPT_BYTES:
        first, last = (_worth(sentence, asked, evidence) for sentence in (said[0], said[-1]))
        if min(first, last) >= _TELLING_SENTENCE:
            break
        del said[0 if first < last else -1]
    return said


def _before_announcement(sentence: str) -> str:
    announced = _ANNOUNCEMENT.search(sentence)
    if not announced:
        return sentence
    finding = sentence[: announced.start()]
    return finding if len(topic_words(finding)) >= _FEWEST_WORDS else ""


def _worth(sentence: str, asked: set[str], evidence: Evidence) -> float:
    worth = decisiveness(sentence) + 2 * evidence.share_of_vocabulary(sentence)
    return worth + 0.2 if asked & topic_words(sentence) else worth


def label_of(passage: Passage, episodes: list[Episode]) -> str:
    """Whose word a passage is, and whether it still stood."""
    prose = passage.prose
    label = _SOURCES.get(prose.kind) or prose.speaker.capitalize()
    if prose.declined:
        return f"{label}, not started here"  # an approved plan is declined too, when it goes on in a new session
    for episode in episodes:
        is_within = episode.first <= prose.message <= episode.last
        if is_within and prose.kind == "plan" and episode.is_planned and not episode.files:
            return f"{label}, not started here"
        if episode.undone and episode.first <= prose.message < episode.undone.message:
            extent = "later undone" if episode.outcome == "reverted" else "partly undone later"
            return f"{label}, {extent}"
    return f"{label}, midway" if passage.is_interim else label
