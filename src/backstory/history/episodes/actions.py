"""The checks, commits and pull requests in a shell call."""

import re

from backstory.agents.base.conventions import never_ran
from backstory.agents.base.prose import Prose, opens_pull_request
from backstory.agents.base.records import Call
from backstory.core import shell
from backstory.core.text import one_line
from backstory.history.checks import checks_in, passed, reports_failure
from backstory.history.commands import steps_of
from backstory.history.episodes.records import Check, Claim, Commit, PullRequest
from backstory.history.episodes.wording import masked

_LINE_CHARS = 160
_SCRIPT_CHARS = 1000  # a longer command is a script, whose status may be any of its steps'
_COULD_NOT_START = re.compile(r"(?i)command not found|missing script|no such file or directory|operation not permitted")
_COMMITTED = re.compile(r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)")
_REFUSED_COMMIT = re.compile(r"(?m)^.*(?:failed to write commit|pre-commit (?:script|hook) failed|Aborting commit).*")
_REFUSED_PUSH = re.compile(r"(?m)^.*(?:failed to push|ssh: connect to|Could not read from remote|unable to access).*")
_PULL_REQUEST = re.compile(r"https://[^\s\"]+/(?:pull|merge_requests)/\d+")
_SHIPS = re.compile(r"\bgit\b[^|;&\n]{0,1000}\b(?:commit|push)\b|\b(?:pr|mr) create\b")


def check_run_by(call: Call, message: int) -> Check | None:
    """The tests, builds and linters that a call ran, if it is known how they went."""
    has_result = not call.awaiting and (call.ok is not None or bool(call.output))
    if not has_result or len(call.command) > _SCRIPT_CHARS or not checks_in(call.command) or never_ran(call):
        return None
    steps = steps_of(call.command)
    checks = [step for step in steps if checks_in(step)]
    has_passed = passed(call)
    may_be_anothers_status = checks != steps or shell.hides_status(call.command)
    is_doubtful = may_be_anothers_status or _COULD_NOT_START.search(call.output[:600])
    if not has_passed and is_doubtful and not reports_failure(call.output[-4000:]):
        return None
    return Check(_line(" && ".join(checks)), has_passed, message) if checks else None


def commits_in(call: Call, prose: list[Prose]) -> list[Commit]:
    """The commits that a call with this prose made, as git reported them or else as the command states them.

    One in a repository that the same command makes is only a trial.
    """
    stated = [piece for piece in prose if piece.kind == "commit"]
    if not stated or never_ran(call) or "nothing to commit" in call.output[:200] or "git init" in call.command:
        return []
    if reported := _COMMITTED.findall(call.output):
        return [Commit(short_hash, _line(subject), stated[0].message) for short_hash, subject in reported]
    return [Commit("", _line(piece.text.partition("\n")[0]), piece.message) for piece in stated]


def refusal_in(call: Call, message: int) -> Claim | None:
    """Why a commit or a push failed, if git, one of its hooks or the remote refused it."""
    if call.ok is not False or not ships(call):
        return None
    if refusal := _REFUSED_COMMIT.search(call.output[-4000:]):
        return Claim(f"Not committed, since the commit failed: {_line(refusal[0])}", message)
    if "push" in call.command and (refusal := _REFUSED_PUSH.search(call.output[-4000:])):
        return Claim(f"Not pushed, since the push failed: {_line(refusal[0])}", message)
    return None


def pull_requests_in(call: Call, prose: list[Prose]) -> list[PullRequest]:
    stated = [piece for piece in prose if piece.kind == "pull_request" and opens_pull_request(call)]
    addresses = _PULL_REQUEST.findall(call.output)[-len(stated) :] if stated else []
    return [
        PullRequest(_line(address), _line(piece.text.partition("\n")[0]), piece.message)
        for piece, address in zip(stated, addresses, strict=False)
    ]


def ships(call: Call) -> bool:
    """Whether it commits, pushes or opens a pull request, which is how a piece of work ends."""
    return _SHIPS.search(call.command) is not None


def _line(text: str) -> str:
    return one_line(masked(text), _LINE_CHARS)
