"""Checking what a model claims against what the session's tools printed and what its user said."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from backstory.agents.base.records import Entry
from backstory.core.redaction import MASK, redact
from backstory.core.terms import GAP_WORD, words
from backstory.core.text import printable
from backstory.history.commands import steps_of

_SHORTEST_QUOTE = 8  # bytes of letters and digits: less is found anywhere
_CHECK = re.compile(
    r"(?i)(?<![a-z])(?:(?:py|vi|unit|c|next)?tests?|jest|mocha|rspec|specs?|phpunit|tox|nox|check|build|compile|make|"
    r"tsc|mypy|pyright|(?:es)?lint|clippy|vet|verify|xcodebuild)(?![a-z])"
)
# These succeed whether or not anything works, and their arguments may look like a test's name.
_CHORES = re.compile(r" (?:echo|printf|cat|sed|mkdir|touch|rm|cp|mv|tee|git|.* (?:install|version|help|collect only)) ")
# A pipe hides a command's exit code, and some agents record none. A line that only names an error is not
# enough, since tests that pass print those too.
_FAILURE = re.compile(
    r"(?m)\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|^(?:--- )?FAIL(?:ED)?\b|^Traceback \(most recent"
    r"|^error(?:\[\w+\])?: |\berror TS\d|\bBUILD FAIL|^npm (?:ERR!|error)|\b(?:Failures|Errors|Failed): +[1-9]"
)
_SUCCESS = re.compile(r"(?i)\b(?:passed|passing|ok|succeeded|success(?:ful(?:ly)?)?)\b|通过|成功")
_SAYS_FIXED = re.compile(
    r"(?i)\b(?:fixed (?:by|it|the|with)|(?:was|is now) fixed|the fix|(?:re)?solved by)\b|修复|修好|已解决"
)


class Claim(Struct, frozen=True):
    kind: Literal["fix", "decision", "fact"]
    text: str
    quote: str
    command: str = ""


class Proof(NamedTuple):
    message: int
    quote: str


class _Message(NamedTuple):
    number: int
    is_user: bool
    said: str  # by the user or a tool, as plain words
    command: str
    steps: list[str]  # the parts of the command that do something, as plain words
    passed: bool | None


class Record:
    """The parts of a session that count as evidence. What the agent itself said does not."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._messages = [_message(entry) for entry in entries if entry.role == "user" or entry.call]

    def prove(self, claim: Claim) -> list[Proof]:
        """The messages that bear a claim out, or none."""
        quoting = self._quoting(claim.quote)
        if claim.kind == "decision":
            quoting = [message for message in quoting if message.is_user]
        if not quoting:
            return []
        if claim.kind == "fix" or (claim.kind == "fact" and _SAYS_FIXED.search(claim.text)):
            passing = self._passing(claim.command, quoting)
            return [Proof(quoting[0].number, claim.quote), Proof(passing.number, passing.command)] if passing else []
        return [Proof(quoting[-1].number, claim.quote)]

    def _quoting(self, quote: str) -> list[_Message]:
        pieces = [
            plain for piece in re.split(r"…|\.\.\.", redact(quote).replace(MASK, "…")) if (plain := _plain(piece))
        ]
        if max((len(piece.replace(" ", "").encode()) for piece in pieces), default=0) < _SHORTEST_QUOTE:
            return []
        return [message for message in self._messages if all(piece in message.said for piece in pieces)]

    def _passing(self, command: str, quoting: list[_Message]) -> _Message | None:
        """The command's last run, if it passed after the problem, and is either what had failed or a test or build."""
        if not (steps := _steps(command)):
            return None
        runs = [run for run in self._messages if run.passed is not None and _includes(run.steps, steps)]
        if not runs or not runs[-1].passed or runs[-1].number <= max(_problems(quoting), default=quoting[0].number):
            return None
        if runs[-1] in quoting:
            return None  # it printed the error again, whatever its exit code
        had_failed = any(not run.passed for run in runs if run in quoting or quoting[0].is_user)
        # Tests that failed are not made good by a build that passes.
        other_check_failed = any(message.passed is False and _is_check(message.steps) for message in quoting)
        return runs[-1] if had_failed or (_is_check(steps) and not other_check_failed) else None


def _is_check(steps: list[str]) -> bool:
    return any(_CHECK.search(step) and not _CHORES.match(step) for step in steps)


def _problems(quoting: list[_Message]) -> list[int]:
    return [message.number for message in quoting if message.is_user or message.passed is False]


def _message(entry: Entry) -> _Message:
    if not (call := entry.call):
        return _Message(entry.number, True, _plain(entry.text), "", [], None)
    passed = call.ok
    if call.command and _FAILURE.search(call.output):
        passed = False
    elif passed is None and _SUCCESS.search(call.output):
        passed = True
    return _Message(entry.number, False, _plain(call.output), call.command, _steps(call.command), passed)


def _steps(command: str) -> list[str]:
    return [_plain(step) for step in steps_of(command) if _plain(step)]


def _includes(run: list[str], claimed: list[str]) -> bool:
    """Whether a run has each claimed step, perhaps with other arguments or a runner such as `uv run` in front."""
    return all(any((step in done and not _CHORES.match(done)) or step == done for done in run) for step in claimed)


def _plain(text: str) -> str:
    """Words between spaces, so that a quote matches whatever its punctuation, case and line breaks."""
    found = " ".join(word for word in words(printable(text)) if word != GAP_WORD)
    return f" {found} " if found else ""
