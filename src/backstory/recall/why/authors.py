"""The sessions behind traced lines, each with what was asked and the reason that the agent gave."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import islice, takewhile

from msgspec import Struct

from backstory.agents.base.records import Entry
from backstory.core.home import Home
from backstory.core.redaction import redact
from backstory.core.text import estimate_tokens, one_line, short_id
from backstory.core.times import local
from backstory.history.chunks import Entries
from backstory.history.edits import PastEdit
from backstory.history.sessions import sessions_by_key
from backstory.history.store import reader

_QUOTED_CHARS = 300
_MESSAGES_AWAY = 40
_GO_AHEAD_TOKENS = 6  # "yes, do that" is explained only by the request before it
_BARE_TOKENS = 4  # "Done." explains nothing
_GIVES_REASON = re.compile(
    r"(?i)\b(?:because|since|so that|otherwise|to (?:avoid|prevent|keep)|instead)\b|因为|为了|避免|否则"
)
_SENTENCE_END = re.compile(r"\n+|(?<=[.!?]) |(?<=[。！？])")


class Author(Struct, kw_only=True):
    """A session that wrote some of the lines. All text is masked."""

    id: str
    source: str
    title: str
    time: datetime
    message: int  # of the edit that wrote most of them
    lines: list[int]
    asked: str
    reason: str  # empty if the agent gave none
    offloaded: bool  # then `asked` is its first prompt, and the reason is not on this machine

    @property
    def short_id(self) -> str:
        return short_id(self.id)


def authors_of(home: Home, credits: dict[int, list[PastEdit]], name: str) -> list[Author]:
    """The sessions behind the edits, those that wrote most first. `name` is what an agent would call the code."""
    lines: dict[int, dict[tuple[int, int], set[int]]] = defaultdict(lambda: defaultdict(set))
    for line, credited in credits.items():
        for past in credited:
            lines[past.session][past.message, past.time].add(line)
    entries, authors = Entries(reader(home)), []
    for key, session in sessions_by_key(home, list(lines)).items():
        message, time = max(lines[key], key=lambda edit: (len(lines[key][edit]), edit))
        asked, reason = "", ""
        if not session.offloaded:
            before, after = (_replies(way(key, message, "talk")) for way in (entries.backwards, entries.onwards))
            asked, reason = _asked(entries, key, message), _reason(before, after, message, name)
        authors.append(
            Author(
                id=session.id,
                source=session.source,
                title=session.title,
                time=local(time),
                message=message,
                lines=sorted(set().union(*lines[key].values())),
                asked=asked or one_line(session.first_user_text or "", _QUOTED_CHARS),
                reason=reason,
                offloaded=session.offloaded,
            )
        )
    return sorted(authors, key=lambda author: (len(author.lines), author.time), reverse=True)


def _replies(talk: Iterator[Entry]) -> list[Entry]:
    """The agent's replies, up to the nearest prompt."""
    return list(takewhile(lambda entry: entry.role == "assistant", islice(talk, _MESSAGES_AWAY)))


def _asked(entries: Entries, session: int, message: int) -> str:
    prompts: list[str] = []
    for entry in islice((entry for entry in entries.backwards(session, message, "talk") if entry.role == "user"), 3):
        prompts.insert(0, _quoted(entry.text))
        if estimate_tokens(entry.text) > _GO_AHEAD_TOKENS:
            break
    return " … ".join(prompts)


def _reason(before: list[Entry], after: list[Entry], message: int, name: str) -> str:
    """Of what the agent said in that turn, just before the edit or to sum up, the part that explains most."""
    options = []
    for entry in (*before[:2], *after[:1], *after[-1:]):
        if estimate_tokens(entry.text) <= _BARE_TOKENS:
            continue
        sentences = _SENTENCE_END.split(redact(entry.text[:20_000]))
        scores = [2 * (name in sentence) + 2 * bool(_GIVES_REASON.search(sentence)) for sentence in sentences]
        start = scores.index(max(scores)) if len(entry.text) > _QUOTED_CHARS else 0
        is_announcement = 0 < message - entry.number <= 2
        options.append((max(scores) + is_announcement, " ".join(sentences[start:])))
    return one_line(max(options, key=lambda option: option[0])[1], _QUOTED_CHARS) if options else ""


def _quoted(text: str) -> str:
    return one_line(redact(text[:20_000]), _QUOTED_CHARS)
