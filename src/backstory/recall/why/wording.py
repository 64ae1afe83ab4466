"""Cutting prose into short passages that can be quoted, without the agent's running commentary."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from backstory.agents.base.prose import Prose
from backstory.core.redaction import redact
from backstory.core.text import estimate_tokens

_PASSAGE_TOKENS = 75
_PROSE_CHARS = 20_000

# The agent telling what it is about to do.
_NARRATION = re.compile(
    r"(?i)\W*(?:(?:ok(?:ay)?|good|great|perfect|right|now|next|first|then|finally|also|and)\b\W*)*"
    r"(?:let(?: me|'s| us)|i(?:[’']ll| will|[’']m going to| need to|(?:[’']m| am) (?:now )?\w+ing)"
    r"|want me to|shall i)\b"
    r"|.*\b(?:now let me|let me (?:check|see|look))\b|(?:now|next)\b.*[:.]$"
    r"|(?:好的?[，,]?)?(?:[现現]在|接下[来來]|[让讓]我|我[来來先])"
)
_OWN_REASON = re.compile(r"(?i)\b(?:because|otherwise)\b|因[为為]|否[则則]")  # an announcement may still give one
_CODE_BLOCK = re.compile(r"(?ms)^\s*(```|~~~).*?(?:^\s*\1|\Z)")
_HEADING = re.compile(r"#+ +(.+)|\*\*([^*]+)\*\*[:：]?$")
_ITEM = re.compile(r"(?:[-*•>]|\d+[.)]) +")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) +|(?<=[。！？])")
_LINK = re.compile(r"\[([^\]\n]+)\]\([^)\s]+\)")


class Passage(NamedTuple):
    text: str  # masked
    heading: str
    is_opening: bool  # it is from the first paragraph


def without_narration(text: str) -> str:
    sentences = (sentence for line in text.split("\n") for sentence in _SENTENCE_END.split(line.strip()))
    return " ".join(sentence for sentence in sentences if sentence and not _is_narration(sentence))


def passages_of(prose: Prose) -> Iterator[Passage]:
    """Runs of whole sentences from one paragraph, without narration."""
    for place, (heading, paragraph) in enumerate(_paragraphs(prose)):
        run = ""
        for sentence in filter(None, _SENTENCE_END.split(paragraph)):
            is_narration = prose.kind == "reply" and _is_narration(sentence)
            if run and (is_narration or estimate_tokens(run + sentence) > _PASSAGE_TOKENS):
                yield Passage(run, heading, is_opening=place == 0)
                run = ""
            if not is_narration:
                run = f"{run} {sentence}".strip()
        if run:
            yield Passage(run, heading, is_opening=place == 0)


def _is_narration(sentence: str) -> bool:
    if _OWN_REASON.search(sentence):
        return False
    only_announces = sentence.endswith((":", "：")) and len(sentence) < 80
    return only_announces or _NARRATION.match(sentence) is not None


def _paragraphs(prose: Prose) -> Iterator[tuple[str, str]]:
    """Each paragraph or item of a list, on one line, with its heading. Code and tables are left out."""
    text = _LINK.sub(r"\1", _CODE_BLOCK.sub("", redact(prose.text[:_PROSE_CHARS])))
    if prose.kind in ("commit", "pull_request"):
        text = text.partition("\n")[2]  # the subject says what was done
    heading, lines = "", list[str]()
    for line in [*map(str.strip, text.split("\n")), ""]:
        titled, item = _HEADING.match(line), _ITEM.match(line)
        is_prose = bool(line) and not titled and not line.startswith("|")
        if lines and (item or not is_prose):
            yield heading, " ".join(lines).replace("**", "")
            lines = []
        if titled:
            heading = titled[1] or titled[2]
        elif is_prose:
            lines.append(line[item.end() :] if item else line)
