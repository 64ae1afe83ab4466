"""Finding the commands that printed an error, and when each passed again."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from backstory.agents.base.records import Call, Entry
from backstory.core.home import Home
from backstory.history.calls import chunks_with_failures, chunks_with_phrases, later_commands
from backstory.history.chunks import POSITION_BITS, Entries
from backstory.history.commands import checks_of, may_have_failed, only_looks, steps_of
from backstory.history.filters import SessionFilter
from backstory.history.store import reader
from backstory.recall.fix.error_text import Message, lines_of, phrases, shows_failure

SAME_PLACE = 0.6  # the share of its surroundings that an error keeps when it recurs
_MOST_FAILURES = 24
_MOST_CHUNKS = 150
_MOST_LINES = 40  # of one output, compared with one message
_MOST_RERUNS = 100


class Failure(Struct):
    session: int
    entry: Entry
    call: Call
    messages: list[Message]  # those that it printed
    line: str  # the first of them, as it printed it
    agreement: float | None  # of the surroundings


class Failures:
    """Finds the commands that printed an error's messages. Use it within one snapshot."""

    def __init__(self, home: Home, messages: list[Message]) -> None:
        self._home, self.db = home, reader(home)
        self.messages, self.entries = messages, Entries(self.db)
        self._longest_words = [max(" ".join(phrases(message.text)).split(), key=len) for message in messages]

    def find(self, filters: SessionFilter) -> list[Failure]:
        """The failures, in each session's order. Of very many, those with the same surroundings and then the latest."""
        found: list[Failure] = []
        for chunk in self._chunks(filters)[:_MOST_CHUNKS]:
            found += self._in_chunk(chunk)
            if len({failure.session for failure in found}) >= _MOST_FAILURES or len(found) >= 4 * _MOST_FAILURES:
                break
        return sorted(found, key=lambda failure: (failure.session, failure.entry.number))

    def passing(self, failure: Failure) -> Entry | None:
        """The first later run of the same command, in that session, that passed."""
        steps = checks_of(failure.call.command)
        word = max(max(steps, key=len).partition("<<")[0].split(), key=len, default="")
        later = later_commands(self.db, failure.session, failure.entry.number, failure.call.name, word)
        reruns = [number for number, command in later if not command or steps <= set(steps_of(command))]
        for number in reruns[:_MOST_RERUNS]:
            entry = self.entries.call_at(failure.session, number)
            if entry and entry.call and steps <= set(steps_of(entry.call.command)) and self._passed(entry.call):
                return entry
        return None

    def _passed(self, call: Call) -> bool:
        if not may_have_failed(call):
            return True
        return not (call.awaiting or shows_failure(call.output) or self._printed(call.output))

    def _chunks(self, filters: SessionFilter) -> list[int]:
        holders = Counter(chunk for message in self.messages for chunk in self._holding(message.text))
        chunks = chunks_with_failures(self._home, holders, filters)
        if len(chunks) > _MOST_FAILURES:
            for line in sorted(self.messages[0].around, key=lambda line: (-len(line), line))[:4]:
                holders.update(self._holding(line))
        return sorted(chunks, key=lambda chunk: -holders[chunk])

    def _holding(self, text: str) -> list[int]:
        return chunks_with_phrases(self.db, phrases(text))

    def _in_chunk(self, chunk: int) -> Iterator[Failure]:
        for entry in self.entries.of_chunk(chunk, "work"):
            call = entry.call
            if not (call and call.command and may_have_failed(call)):
                continue
            printed = self._printed(call.output)
            if printed and not only_looks(call.command):
                agreement = max((share for *_, share in printed if share is not None), default=None)
                messages = [message for message, *_ in printed]
                yield Failure(chunk >> POSITION_BITS, entry, call, messages, printed[0][1], agreement)

    def _printed(self, output: str) -> list[tuple[Message, str, float | None]]:
        """The messages that an output holds, each with its line and the agreement of its surroundings."""
        lowered = output.lower()
        wanted = [pair for pair in zip(self.messages, self._longest_words, strict=True) if _may_hold(lowered, pair[1])]
        lines = lines_of(output) if wanted else []
        printed = []
        for message, word in wanted:
            places = [at for at, line in enumerate(lines) if _may_hold(line.lower(), word)]
            near = sorted(places, key=lambda at: -_shared_words(message, lines[at]))[:_MOST_LINES]
            places = [at for at in near if message.is_in(lines[at])]
            shares = [message.agreement(lines, at) for at in places]
            best = max((share for share in shares if share is not None), default=None)
            if shares and not (message.is_vague and best is not None and best < SAME_PLACE):
                printed.append((message, lines[places[shares.index(best)]], best))
        return printed


def _may_hold(lowered: str, word: str) -> bool:
    return word in lowered or not lowered.isascii()  # the index drops accents


def _shared_words(message: Message, line: str) -> int:
    lowered = line.lower()
    return sum(word in lowered for word in message.text.split())
