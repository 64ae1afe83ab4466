"""Shell commands in sessions: which only look, which are the same, and which work in a project."""

import re
from zlib import crc32

from backstory.agents.base.records import Call
from backstory.core import shell

_LOOKS = re.compile(
    r"(?:cd|pwd|echo|printf|sleep|true|grep|rg|ls|tree|cat|nl|wc|which|test|diff|head|tail|less"
    r"|sed(?! -\w*i)|find(?!.* (?:-delete|sed -i))"
    r"|git (?:diff|grep|show|log|status|blame)|(?:docker|kubectl) logs|journalctl|backstory"
    r"|get-content|get-childitem|select-string)(?: |$)",
    re.IGNORECASE,
)
_FEEDS = ("cat", "echo", "printf", "yes")  # at the start of a pipe, they only supply the next program's input
_FILTERS = ("awk", "base64", "column", "cut", "jq", "more", "od", "sort", "tr", "uniq", "xargs", "xxd", "yq")
_TIMERS = {"time": 1, "timeout": 2}  # with the number of words that each takes up
_VERBOSITY = re.compile(r"-[vqx]+|--(?:verbose|quiet|tb=\w+)")
_EDITS = re.compile(r"(?:g?sed|perl -\w*i\w*|echo|printf|cat|tee|patch|apply_patch|git apply|mkdir) |.*<<edit")


def steps_of(command: str) -> list[str]:
    """The programs that a command line runs for their effect, without what only changes how much is printed.

    A pipe counts as one: its first program, or the one that this feeds.
    """
    steps = []
    is_fed = False
    for step in shell.parse(command):
        if step.after == "|" and not is_fed:
            continue
        is_fed = step.words[0] in _FEEDS and not _writes_file(step)
        if not is_fed and _has_effect(step):
            steps.append(_as_text(step))
    return steps


def _has_effect(step: shell.Step) -> bool:
    if step.only_assigns:
        return "$(" in step.written[0]
    if step.after == "|" and step.words[0] in _FILTERS:
        return False
    return _writes_file(step) or not _LOOKS.match(" ".join(_without_timer(step.written)))


def _writes_file(step: shell.Step) -> bool:
    return step.target not in ("", "/dev/null")


def _without_timer(words: list[str]) -> list[str]:
    return words[_TIMERS.get(words[0], 0) :] or words


def _as_text(step: shell.Step) -> str:
    """The step as it was typed, on one line. Two runs of the same thing give the same text."""
    program, *arguments = _without_timer(step.written)
    words = [program, *(word for word in arguments if not _VERBOSITY.fullmatch(word)), step.source]
    if _writes_file(step) and _LOOKS.match(" ".join(words)):  # then writing the file is all that it does
        words += [">", step.written_target]
    if step.heredoc is not None:  # two scripts that differ are different commands
        mark = "<<edit" if ".write" in step.heredoc else "<<"
        words.append(f"{mark}{crc32(step.heredoc.encode(errors='replace'))}")
    return " ".join(" ".join(words).split())


def checks_of(command: str) -> frozenset[str]:
    """The steps by which another run is known to be the same. An edit on the same line is the fix, not the check."""
    steps = steps_of(command)
    return frozenset([step for step in steps if not _EDITS.match(step)] or steps)


def only_looks(command: str) -> bool:
    """Whether it changes and tests nothing. Then a failure is an answer, and an error in the output is a quotation."""
    return not steps_of(command)


def may_have_failed(call: Call) -> bool:
    return not call.ok or shell.hides_status(call.command)
