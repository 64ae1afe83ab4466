"""Finding the sentences in a prompt or a reply, among its markup, code and pasted output."""

import re
from itertools import filterfalse

from backstory.core.patterns import lazy_pattern
from backstory.core.query import STOP_WORDS
from backstory.core.redaction import redact
from backstory.core.terms import stem
from backstory.core.text import one_line, printable
from backstory.history.episodes import cues

HAN = "\u3400-\u9fff"
_READ_CHARS = 20_000  # far more than is ever quoted, so a secret that this cuts in two is not shown

_CODE_BLOCK = lazy_pattern(r"```.*?(?:```|\Z)", re.DOTALL)
_BEFORE_CODE = lazy_pattern(r"[:：](?=\s*```)")  # without the code, the colon would lead to the next sentence
_BOLD_HEADING = lazy_pattern(r"(?m)^\*\*((?:[A-Za-z]+ ){0,2}[A-Za-z]+)\*\* *$")
_LINK = lazy_pattern(r"!?\[([^\]\n]{1,200})\]\([^)\n]{1,400}\)")
_MARKUP = lazy_pattern(
    r"(?i)\*\*|\[image(?: ?#?\d+|:[^\]\n]*)?\]|</?(?:image|proposed_plan)\b[^>\n]*>|\\$|^::[\w-]+\{.*"
)
_LINE_START = lazy_pattern(r"^(?:#{1,6} |[-*•>] |\d{1,2}[.)、] ?(?=\D))+")
_RULE = lazy_pattern(r"[\W_]*")
_ROW_NUMBER = lazy_pattern(r"^\|\W*\d{1,2}\W*(?=\|)")
_TABLE_RULE = lazy_pattern(r"\|[-:| ]+\|")
_SENTENCE_END = lazy_pattern(r"(?<=[.!?])(?<!\b[a-z]\.[a-z]\.)(?<!\bvs\.)(?<! \.)\s+|(?<=[。！？～])\s*")
_WORD = lazy_pattern(rf"[a-z][a-z0-9]{{2,}}|[{HAN}]{{2,}}")


def masked(text: str) -> str:
    """The start of a message, with its secrets masked. All quotations are cut from this."""
    return printable(redact(text[:_READ_CHARS]))


def prose_lines(text: str) -> list[str]:
    """The lines of Markdown, without code blocks, rules and tables' headings. List marks and `#` stay."""
    lines: list[str] = []
    for line in _CODE_BLOCK.sub("\n", text).splitlines():
        line = _MARKUP.sub("", _LINK.sub(r"\1", line)).strip()
        if _TABLE_RULE.fullmatch(line):
            del lines[-1:]
        elif line.startswith("|"):
            if cells := [cell.strip() for cell in _ROW_NUMBER.sub("", line).split("|") if not _RULE.fullmatch(cell)]:
                lines.append(f"- {', '.join(cells)}")
        elif not _RULE.fullmatch(line):
            lines.append(line)
    return lines


def is_listed(line: str) -> bool:
    return not line.startswith("#") and _LINE_START.match(line) is not None


def unmarked(line: str) -> str:
    """A line without the mark of a heading or a list."""
    return _LINE_START.sub("", line)


def sentences(line: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(unmarked(line)) if sentence]


def joined(parts: list[str], limit: int) -> str:
    """Sentences and list items as one line, with a semicolon after each that has no stop of its own."""
    ended = [part if part[-1] in ".!?:;,。！？：；，～" else f"{part};" for part in parts[:-1] if part]
    return one_line(" ".join([*ended, *parts[-1:]]), limit)


def gist(reply: str, limit: int) -> str:
    """A reply's conclusion, or else what it says first, without headings, stock phrases and offers."""
    lines = prose_lines(_BOLD_HEADING.sub(r"# \1", _BEFORE_CODE.sub(" […].", reply)))
    start = next((at for at, line in enumerate(lines[:-1]) if cues.CONCLUSION.fullmatch(line)), 0)
    body = [line for line in lines[start:] if not line.startswith("#")] or lines
    said = [sentence for line in body for sentence in sentences(line)][:40]
    return joined([each for each in said if not (cues.STOCK.fullmatch(each) or cues.OFFERS.match(each))], limit)


def last_words(reply: str, limit: int) -> str:
    """The last two sentences of a reply, which say what the agent was about to do."""
    return joined([sentence for line in prose_lines(reply) for sentence in sentences(line)][-2:], limit)


def topic_words(text: str) -> set[str]:
    """The words by which two texts are known to be about the same thing. Chinese gives its pairs of characters."""
    words = set(_WORD.findall(text.lower()))
    chinese = set(filterfalse(str.isascii, words))
    pairs = {word[at : at + 2] for word in chinese for at in range(len(word) - 1)}
    return pairs.union(map(stem, words - chinese - STOP_WORDS))


def share_in(words: set[str], others: set[str]) -> float:
    """The share of these words that are among the others."""
    return len(words & others) / len(words) if words else 0
