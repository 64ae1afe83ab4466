"""Passages: a few sentences of a session's prose, which is the unit that is searched, embedded and quoted.

They are cut from a chunk whenever they are needed, so no second copy of the text has to be kept, offloaded or erased.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from backstory.agents.base.prose import Prose, prose_in
from backstory.agents.base.records import Entry
from backstory.agents.registry import tools_of
from backstory.core.database import Database, row
from backstory.core.embedding.passages import passages as cut_by_tokens
from backstory.core.redaction import redact
from backstory.history.chunks import POSITION_BITS, chunk_entries, chunk_keywords

NO_MESSAGE = 0  # of an offloaded session's keywords; messages are numbered from 1

_PASSAGE_BYTES = 330  # about three sentences in English or Chinese: longer passages measured far worse
_LONGEST_SENTENCE_TOKENS = 150
_PROSE_CHARS = 40_000  # what goes on for longer is a pasted log or file
_MASKING_MARGIN = 16_000  # wider than any secret

_CODE_BLOCK = re.compile(r"(^[ \t]*```.*?(?:^[ \t]*```[ \t]*$|\Z))", re.DOTALL | re.MULTILINE)
_WRAPPED_LINE = re.compile(r"\n(?<=[^\n]{50}[^\n|]\n) {0,4}(?=[a-z`(])")  # as in a commit message
_HEADING = re.compile(r"#|\*\*[^*]{1,60}\*\*[:：]?\s*$|[^-*|\n].{0,60}[:：]\s*$")  # also a line that introduces a list
_SENTENCE_END = re.compile(r"[。！？.!?](?:(?<=[。！？])|(?<=[^\d.].) (?![a-z]))")
_NARRATION = re.compile(
    r"(?i)(?:^|[.!—] )(?:(?:now|next|first|then),? )?(?:let me|let['’]s|i['’]ll|i['’]m (?:now )?\w+ing|i need to)\b"
    r"|^(?:now|next)\b|[:：]$|^(?:现在|現在|接下来|接下來|接著|接着|先)|[让讓](?:我|.{1,3}(?:先|看看))|我先"
)
_NARRATION_BYTES = 160  # a longer remark usually gives a finding before it says what comes next


class Passage(Struct, gc=False):
    prose: Prose
    start: int  # among the characters of its message's prose
    text: str  # unmasked
    is_code: bool = False
    is_interim: bool = False  # the agent said it between tool calls, and so before it knew the outcome

    @property
    def is_narration(self) -> bool:
        """Whether the agent only says what it is about to do."""
        whole = self.prose.text
        is_short = len(whole) < _NARRATION_BYTES and len(whole.encode()) < _NARRATION_BYTES
        return self.prose.kind == "reply" and is_short and _NARRATION.search(whole) is not None

    def masked(self) -> str:
        """The text without secrets. The whole prose is masked, since a secret is known by what stands around it."""
        pieces = _masked_pieces(_whole_text(self.prose))
        if pieces is None:
            return self.text
        words = set(self.text.split())
        return max(pieces, key=lambda piece: len(words.intersection(piece.split())), default="")


def chunk_passages(db: Database, chunk: int) -> list[Passage]:
    """A chunk's passages, in order. Those of an offloaded session are cut from its keywords."""
    sql = "SELECT agent, relation, offloaded FROM session WHERE key = ?"
    agent, relation, offloaded = row(db, sql, chunk >> POSITION_BITS) or ("", "", True)
    if offloaded:
        return _cut([Prose(NO_MESSAGE, 0, "agent", "summary", chunk_keywords(db, chunk))], set())
    entries = chunk_entries(db, chunk)
    return _cut(prose_in(entries, tools_of(agent), dispatched=relation == "child"), _interim_replies(entries))


def _cut(pieces: Iterable[Prose], interim: set[int]) -> list[Passage]:
    passages = []
    message, start = None, 0
    for prose in pieces:
        if prose.message != message:
            message, start = prose.message, 0
        for text, is_code in cut_text(_whole_text(prose)):
            passages.append(Passage(prose, start, text, is_code, message in interim))
            start += len(text)
    return passages


def _interim_replies(entries: list[Entry]) -> set[int]:
    """The numbers of the replies after which the agent went on working."""
    steps = [entry for entry in entries if entry.call or entry.role in ("user", "assistant")]
    return {
        entry.number
        for entry, following in pairwise(steps)
        if entry.role == "assistant" and following.call and following.call.kind != "question"
    }


def _whole_text(prose: Prose) -> str:
    return prose.in_full[: _PROSE_CHARS + _MASKING_MARGIN]


@lru_cache(maxsize=32)
def _masked_pieces(text: str) -> list[str] | None:
    """The passages of a text once it is masked, or None if it has no secret."""
    masked = redact(text)
    return None if masked == text else [piece for piece, _ in cut_text(masked)]


def cut_text(text: str) -> Iterator[tuple[str, bool]]:
    """The text's passages, each with whether it lies in a code block."""
    text = text[:_PROSE_CHARS]
    sections = _CODE_BLOCK.split(text) if "```" in text else [text]  # the pattern is slow to find nothing
    for place, section in enumerate(sections):
        is_code = place % 2 == 1
        for piece in _pack(section if is_code else _WRAPPED_LINE.sub(" ", section)):
            if piece.strip():
                yield piece.strip(), is_code


def _pack(text: str) -> Iterator[str]:
    """Whole sentences up to the size of a passage. A heading starts one, and stays with what follows it."""
    if len(text.encode()) <= _PASSAGE_BYTES:
        yield text
        return
    current, size, has_body = "", 0, False
    for sentence in _sentences(text):
        length, is_heading = len(sentence.encode()), _HEADING.match(sentence) is not None
        if has_body and (size + length > _PASSAGE_BYTES or (is_heading and size > _PASSAGE_BYTES // 3)):
            yield current
            current, size, has_body = "", 0, False
        current += sentence
        size += length
        has_body = has_body or size > _PASSAGE_BYTES or not (is_heading or sentence.isspace())
    yield current


def _sentences(text: str) -> Iterator[str]:
    """Short lines whole, and long ones a sentence at a time."""
    for line in text.splitlines(keepends=True):
        if len(line.encode()) <= _PASSAGE_BYTES:
            yield line
            continue
        ends = [found.end() for found in _SENTENCE_END.finditer(line)]
        for start, end in pairwise([0, *ends, len(line)]):
            sentence = line[start:end]
            if len(sentence.encode()) <= 2 * _PASSAGE_BYTES:
                yield sentence
            else:
                yield from (f"{part} " for part in cut_by_tokens(sentence, _LONGEST_SENTENCE_TOKENS))
