"""Cutting prose into short passages that can be quoted, without the agent's running commentary."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from backstory.agents.base.prose import Prose
from backstory.core.text import estimate_tokens
from backstory.history.episodes import cues
from backstory.history.episodes.wording import is_listed, masked, prose_lines, sentences, unmarked

_PASSAGE_TOKENS = 75
_LEAD_IN_TOKENS = 25

# The agent telling what it is about to do.
_NARRATION = re.compile(
    r"(?i)\W*(?:(?:ok(?:ay)?|good|great|perfect|right|now|next|first|then|finally|also|and)\b\W*)*"
    r"(?:let(?: me|'s| us)|i(?:[’']ll| will|[’']m going to| need to|(?:[’']m| am) (?:now )?\w+ing)"
    r"|want me to|shall i)\b"
    r"|.*\b(?:now let me|let me (?:check|see|look)|still running|I[’']ll (?:start|pause|wait|then|now))\b"
    r"|I (?:now )?have (?:the|a) (?:\w+ )?(?:picture|understanding)|(?:now|next)\b.*[:.]$"
    r"|(?:好的?[，,]?)?(?:[现現]在|接下[来來]|[让讓]我|我[来來先])"
)
# How the work itself goes. Its causes and troubles are not those of the code.
_ABOUT_THE_WORK = re.compile(
    r"(?i)\bI(?:[’']ll| will|[’']m| am| need| did)?(?: not| to| also| now| just)* (?:re-?)?(?:inspect|check|read|look"
    r"|r[au]n|scan|verif|wait|search|review|trac|one more)|^not done:"
    r"|\b(?:unrelated|pre-existing)\b.{0,40}\b(?:test|failure|error)s?\b"
    r"|\b(?:patch|edit|replace_all)\W* (?:did ?n.t|failed)|\b\d+(?:/\d+)? (?:tests? )?pass(?:ing|ed)?\b"
    r"|--no-verify|false positive|\bpre-existing (?:\w+ )?(?:issue|problem)|既有[问問][题題]"
)
_OWN_REASON = re.compile(r"(?i)\b(?:because|otherwise)\b|因[为為]|否[则則]")  # an announcement may still give one
_BRACKETS = re.compile(r"\([^)]*\)|（[^）]*）")
_WRAP = re.compile(r"(?<=\S)\n[ \t]*(?![-*•] |\d+[.)] )(?=\S)")  # a line break within a paragraph


class Passage(NamedTuple):
    text: str  # masked
    heading: str
    is_opening: bool  # it is from the first paragraph
    is_listed: bool


def passages_of(prose: Prose) -> Iterator[Passage]:
    """Runs of whole sentences from one paragraph, without narration."""
    text = masked(prose.text)
    if prose.kind in ("commit", "pull_request"):
        text = text.partition("\n")[2]  # the subject says what was done
    for place, (heading, paragraph) in enumerate(_paragraphs(text, is_wrapped=prose.kind == "commit")):
        runs: list[list[str]] = [[]]
        for sentence in sentences(paragraph):
            if _is_narration(sentence) if prose.kind == "reply" else _is_aside(sentence):
                runs.append([])
            elif estimate_tokens(" ".join([*runs[-1], sentence])) > _PASSAGE_TOKENS:
                runs.append([sentence])
            else:
                runs[-1].append(sentence)
        for run in filter(None, runs):
            yield Passage(" ".join(run), heading, is_opening=place == 0, is_listed=is_listed(paragraph))


def without_narration(reply: str) -> str:
    """What a reply says, masked and on one line."""
    said = (sentence for line in prose_lines(masked(reply)) for sentence in sentences(line))
    return " ".join(sentence for sentence in said if not _is_narration(sentence))


def _is_narration(sentence: str) -> bool:
    if _is_aside(sentence) or cues.STOCK.fullmatch(sentence) or _is_to_check(sentence):
        return True
    return _NARRATION.match(sentence) is not None and not _OWN_REASON.search(sentence)


def _is_to_check(sentence: str) -> bool:
    return cues.UNPROVEN.search(sentence) is not None and not cues.STILL_FAILS.search(sentence)


def _is_aside(sentence: str) -> bool:
    return _only_announces(sentence) or _ABOUT_THE_WORK.search(sentence) is not None


def _only_announces(sentence: str) -> bool:
    """Whether it is a short line that leads to a list, or to a call."""
    is_short = estimate_tokens(_BRACKETS.sub("", sentence)) <= _LEAD_IN_TOKENS
    return is_short and sentence.endswith((":", "：")) and not _OWN_REASON.search(sentence)


def _paragraphs(text: str, *, is_wrapped: bool) -> list[tuple[str, str]]:
    """Each paragraph or item of a list, on one line, with its heading."""
    if is_wrapped:
        text = _WRAP.sub(" ", text)
    heading, paragraphs = "", []
    for line in prose_lines(text):
        if line.startswith("#") or (_only_announces(line) and len(sentences(line)) == 1 and not is_listed(line)):
            heading = unmarked(line)
        else:
            paragraphs.append((heading, line))
    return paragraphs
