"""The sentences and lists in which one reply says that something is not finished."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from backstory.core.patterns import lazy_pattern
from backstory.core.text import one_line
from backstory.history.episodes import cues
from backstory.history.episodes.requests import is_routine, topic_size
from backstory.history.episodes.wording import is_listed, joined, prose_lines, sentences, unmarked

# Each kind is closed by something else: see `open_work.py`.
Kind = Literal["put_off", "unfinished", "next_step", "unproven", "left_to_user", "to_try"]

_CHARS = 300
_STANDS_ALONE = 2  # words of a subject; a sentence with fewer needs the one before it
_QUOTATION = lazy_pattern(r"`[^`]*`|\"[^\"]*\"|“[^”]*”|「[^」]*」")
_CLAUSE_ENDS = lazy_pattern(r"(?:[—;，；]| -|, (?:but|so)) *$")
_COLON = lazy_pattern(r"\s*[:：]\s*")


class LooseEnd(NamedTuple):
    kind: Kind
    text: str


def loose_ends(reply: str) -> Iterator[LooseEnd]:
    lines, at = prose_lines(reply), 0
    while at < len(lines):
        line, below = lines[at], lines[at + 1 :]
        label, *rest = _COLON.split(unmarked(line), maxsplit=1)
        if kind := _kind_of_heading(label):
            under = [] if any(rest) else _under_heading(line, below)
            if items := [item for item in map(unmarked, under or rest) if _names_work(item)]:
                yield LooseEnd(kind, f"{label}: {_shared_evenly(items)}")
            at += len(under)
        elif not line.startswith("#"):
            yield from _in_line(line, below)
        at += 1


def question_in(reply: str) -> str:
    """The question near a reply's end that asks the user to choose or to supply something, if there is one."""
    said = [sentence for line in prose_lines(reply) for sentence in sentences(line)]
    for at in range(max(len(said) - 4, 0), len(said)):
        if cues.ASKS_TO_CHOOSE.search(said[at]):
            return joined(said[at:], _CHARS)
    return ""


def is_put_off(sentence: str) -> bool:
    return cues.PUT_OFF.search(sentence) is not None and not cues.SUPPOSES.search(sentence)


def _kind_of_heading(label: str) -> Kind | None:
    if cues.PUT_OFF_HEADING.fullmatch(label):
        return "put_off"
    if cues.UNFINISHED_HEADING.fullmatch(label):
        return "next_step" if cues.LOOKS_AHEAD.search(label) else "unfinished"
    return None


def _under_heading(heading: str, below: list[str]) -> list[str]:
    """The list under a heading, or else its one line. A heading that is itself in a list has nothing under it."""
    if is_listed(heading):
        return []
    if listed := list(takewhile(is_listed, below)):
        return listed
    is_about_use = cues.LOOKS_AHEAD.search(heading) and below and cues.EXPLAINS_USE.match(below[0])
    return [] if is_about_use else [line for line in below[:1] if not line.startswith("#")]


def _names_work(item: str) -> bool:
    is_announcement = item.endswith((":", "："))  # of a block of code, which is gone
    return not (is_announcement or is_routine(item) or cues.NOTHING_LEFT.search(item) or cues.OFFERS.match(item))


def _shared_evenly(items: list[str]) -> str:
    """A list in one line, with the start of each item rather than all of the first."""
    return joined([one_line(item, max(_CHARS // len(items) - 10, 70)) for item in items], _CHARS)


def _in_line(line: str, below: list[str]) -> Iterator[LooseEnd]:
    said = sentences(line)
    for at, sentence in enumerate(said):
        kind = _kind_of_sentence(sentence)
        if not kind:
            continue
        if sentence.endswith((":", "：")):
            listed = [unmarked(item) for item in takewhile(is_listed, below)]
            parts = [sentence, _shared_evenly(listed)] if listed else [sentence]
        elif at and (cues.REFERS_BACK.match(sentence) or topic_size(sentence) < _STANDS_ALONE):
            parts = [one_line(said[at - 1], 150), sentence]
        else:
            parts = [sentence]
        yield LooseEnd(kind, joined(parts, _CHARS))


def _kind_of_sentence(sentence: str) -> Kind | None:
    own = _QUOTATION.sub("it", sentence)  # a quoted message or command is not the agent's statement
    if cues.ASKS_TO_TRY.search(own):
        return "to_try"
    if offer := cues.OFFERS.search(own):  # only what is stated before it counts
        before = own[: offer.start()]
        own = before if _CLAUSE_ENDS.search(before) or cues.OPENS_WITH_CONDITION.match(offer[0]) else ""
    if cues.NOTHING_LEFT.search(own) or own.endswith(("?", "？")):
        return None
    if cues.OPENS_WITH_CONDITION.match(own) or cues.LISTS_OPTION.match(own):
        return None
    if is_put_off(own):
        return "put_off"
    if cues.LEFT_TO_USER.search(own) and not cues.SUPPOSES.search(own):
        return "left_to_user"
    if cues.DESCRIBES.search(own) or cues.ABOUT_GIT.search(own):
        return None
    if cues.UNPROVEN.search(own):
        return "unproven"
    if found := cues.UNFINISHED.search(own):
        return "next_step" if cues.LOOKS_AHEAD.search(found[0]) else "unfinished"
    return None
