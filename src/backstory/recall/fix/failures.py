"""Finding the commands that printed an error, and when each passed again."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from backstory.agents.base.conventions import never_ran
from backstory.agents.base.records import Call, Entry
from backstory.core.home import Home
from backstory.history.calls import chunks_with_failures, chunks_with_phrases, later_commands
from backstory.history.checks import passed, runs_again
from backstory.history.chunks import POSITION_BITS, Entries
from backstory.history.commands import may_have_failed, only_looks
from backstory.history.filters import SessionFilter
from backstory.history.store import reader
from backstory.recall.fix.error_text import Message, lines_of, phrases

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


class Outcome(Struct):
    """What the later runs of a failed command showed."""

    last_seen: int  # the message of the last run that printed the error
    gone: int  # of the run after that, which may have failed in another way
    passed: Entry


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

    def outcome(self, failure: Failure) -> Outcome | None:
        """Follow the same check, in that session, to its first run that passed."""
        failed = failure.call
        last_seen, gone, reruns = failure.entry.number, 0, 0
        for number, listed in later_commands(self.db, failure.session, failure.entry.number, failed.name):
            if listed and not runs_again(listed, failed.command, failed.output):
                continue
            entry = self.entries.call_at(failure.session, number)
            if not (entry and entry.call and runs_again(entry.call.command, failed.command, failed.output)):
                continue
            call = entry.call
            printed = [message for message, *_ in self._printed(call.output)] if may_have_failed(call) else []
            # Tests that pass may log the same lines as they did beside the one that failed.
            if passed(call) and failure.messages != printed:
                return Outcome(last_seen, gone or number, entry)
            if failure.messages[0] in printed:
                last_seen, gone = number, 0
            elif not never_ran(call):
                gone = gone or number
            reruns += 1
            if reruns == _MOST_RERUNS:
                break
        return None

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
            if not (call and call.command and may_have_failed(call)) or never_ran(call):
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
