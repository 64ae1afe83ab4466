"""Of all that a session did between a failure and the run that passed, what bears on the error."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec import Struct

from backstory.agents.base.records import Edit
from backstory.agents.base.tools import edits_made
from backstory.history.calls import Step, steps_between
from backstory.history.checks import checks_in
from backstory.history.chunks import Entries
from backstory.history.commands import steps_of
from backstory.history.sessions import Session
from backstory.recall.fix.error_text import files_named
from backstory.recall.fix.failures import Failure, Outcome

_MOST_EDITS_READ = 60
_FEW_FILES = 3
_DOCUMENTS = (".md", ".mdx", ".rst", ".adoc")
_PATH = re.compile(r"(?<![\w./-])[\w-]+(?:[./][\w-]+)+")  # of a package, a file or a member
_RECORDS_WORK = re.compile(
    r"(?:git (?:-C \S+ )?(?:add|commit|push|fetch|branch|tag|remote|rev-\w+|ls-\w+|config .*--(?:get|list))|gh|glab)\b"
)
_LOOP = re.compile(r"\b(?:for|while) [^\n]*; do\b")
# Commands that change what the code runs with: packages, services, generated files, settings.
_SETS_UP = re.compile(
    r"(?:export|unset|source|chmod|chown|ln|kill|createdb|git config)\b"
    r"|(?:[\w./=:-]+ ){1,4}(?:[\w-]+:)?(?:install|i|uninstall|add|remove|get|tidy|sync|update|upgrade|rebuild|clean"
    r"|generate|codegen|migrate|up|start|restart)(?: |$)"
)


class RankedEdit(Struct):
    edit: Edit
    message: int
    is_at_error: bool  # in a file that the error names
    touches_name: bool  # it changes a line that holds something that the error names
    weight: int


class Remedy(Struct):
    """Its text is not masked."""

    edits: list[RankedEdit]  # the likeliest fix first
    files: list[str]  # every edited file, in the same order
    commands: list[str]
    names: list[str]  # those that the error mentions

    @property
    def is_guess(self) -> bool:
        """Whether many files were edited, and nothing but the order of events ties any of them to the error."""
        is_tied = any(ranked.is_at_error or ranked.touches_name for ranked in self.edits)
        return len(self.files) > _FEW_FILES and not is_tied

    @property
    def sets_something_up(self) -> bool:
        return any(_SETS_UP.match(part) for command in self.commands for part in steps_of(command))


def remedy_of(entries: Entries, session: Session, failure: Failure, outcome: Outcome) -> Remedy:
    steps = steps_between(entries.db, session, failure.entry, outcome.passed)
    names = [name for message in failure.messages for name in [*message.names, *_PATH.findall(message.line)]]
    names = [name for name in names if len(name) > 2]
    edits = sorted(
        _edits(entries, steps, failure, outcome, names), key=lambda ranked: (-ranked.weight, -ranked.message)
    )
    files = [*(ranked.edit.path for ranked in edits), *(step.path for step in steps if step.path)]
    # What was run before the error's last showing did not cure it.
    last_steps = [step for step in steps if step.session != session.key or step.entry > outcome.last_seen]
    has_edits = any(step.path for step in last_steps)
    commands = [
        step.command
        for step in last_steps
        if not step.path and _may_be_remedy(step, failure, outcome, names, beside_edits=has_edits)
    ]
    return Remedy(edits, list(dict.fromkeys(files)), list(dict.fromkeys(commands)), names)


def _edits(
    entries: Entries, steps: list[Step], failure: Failure, outcome: Outcome, names: list[str]
) -> Iterator[RankedEdit]:
    """An edit weighs more if the error went with it, if the error names its file, and if it touches what is named."""
    places, first_place = files_named(failure.call.output), files_named(failure.line)
    calls = list(dict.fromkeys((step.session, step.entry) for step in steps if step.path))
    for key, number in sorted(calls, key=lambda call: abs(call[1] - outcome.gone))[:_MOST_EDITS_READ]:
        entry = entries.call_at(key, number)
        ended_error = key != failure.session or outcome.last_seen < number <= outcome.gone
        for edit in edits_made(entry.call) if entry and entry.call else ():
            path = PurePosixPath(edit.path.replace("\\", "/"))
            changed = "\n".join(set(edit.old.split("\n")) ^ set(edit.new.split("\n")))
            is_at_error = path.name in places
            touches_name = any(name in changed for name in names)
            signs = [(ended_error, 3), (is_at_error, 2), (touches_name, 2), (path.name in first_place, 3)]
            weight = sum(points for holds, points in signs if holds)
            if path.suffix in _DOCUMENTS and not is_at_error:
                weight = 0
            yield RankedEdit(edit, number, is_at_error, touches_name, weight)


def _may_be_remedy(step: Step, failure: Failure, outcome: Outcome, names: list[str], *, beside_edits: bool) -> bool:
    """Checks and commits mend nothing. Beside edits, a command must also set something up, or name what failed."""
    if step.entry == outcome.passed.number and _sets_variables(step.command, failure.call.command):
        return True
    if _LOOP.search(step.command):  # it measures how often the check fails
        return False
    repeated = steps_of(failure.call.command)
    own = [part for part in steps_of(step.command) if not (part in repeated or _RECORDS_WORK.match(part))]
    own = [part for part in own if not checks_in(part) or "--fix" in part]
    if beside_edits:
        return any(_SETS_UP.match(part) or any(name in part.split() for name in names) for part in own)
    return bool(own)


def _sets_variables(command: str, failed: str) -> bool:
    first = command.partition(" ")[0]
    return "=" in first and first not in failed
