"""How an error was fixed before: what happened between a command printing it and passing again."""

from collections.abc import Sequence

from backstory.agents.base.records import Entry
from backstory.agents.base.tools import edits_made
from backstory.core.database import Database, snapshot
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import relative
from backstory.core.redaction import redact
from backstory.core.shell import without_heredocs
from backstory.core.text import QUOTED_HISTORY, cut_to_tokens, one_line
from backstory.core.times import local
from backstory.history.calls import sessions_of_project, steps_between
from backstory.history.chunks import Entries
from backstory.history.commands import checks_of, steps_of
from backstory.history.filters import SessionFilter
from backstory.history.sessions import Session, sessions_by_key
from backstory.history.store import reader
from backstory.recall.fix.answer import Change, Fix, Fixes
from backstory.recall.fix.error_text import messages_in
from backstory.recall.fix.failures import SAME_PLACE, Failure, Failures

MAX_ERROR_CHARS = 1_000_000
_ENDS_READ = 20_000  # characters; a long log has its error near one end
_MOST_STEPS = 12
_HOOK_TOKENS = 350
_SHOWN_CHANGES, _SHOWN_LINES = 3, 4
_CLOSE_ENTRIES = 60  # any further apart, and the steps between are mostly other work


def find_fix(
    home: Home,
    error: str,
    folder: str,
    *,
    filters: SessionFilter | None = None,
    limit: int = 3,
    own_sessions: Sequence[str] = (),
) -> Fixes:
    """Find how an error was fixed. Of equal matches, those in the project at `folder` come first."""
    from backstory.recall.fix.cards import cards_on  # the hook, which gives no cards, should not load them

    if not error.strip():
        raise BackstoryError("no_error", "The error is empty.", "Paste what the command printed.")
    if len(error) > MAX_ERROR_CHARS:
        message = f"The error is longer than the limit of {MAX_ERROR_CHARS:,} characters."
        raise BackstoryError("error_too_long", message, "Give the part that says what failed.")
    fixes, unresolved = _earlier(home, _ends(error), folder, filters or SessionFilter(), limit or None)
    # The caller's own unresolved failure is the one that it is asking about.
    unresolved = [failure for failure in unresolved if failure.session not in own_sessions]
    return Fixes(fixes, unresolved, cards_on(home, messages_in(_ends(error)), folder))


def known_fix(home: Home, output: str, folder: str) -> str:
    """For a hook: a few lines on how a failed command's error was fixed before, or nothing unless that is certain."""
    fixes, _ = _earlier(home, _ends(output), folder, SessionFilter(), 1)
    if not (fixes and fixes[0].certain):
        return ""
    return cut_to_tokens(f"{QUOTED_HISTORY}\nThis error was fixed before.\n{fixes[0].describe()}", _HOOK_TOKENS)


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _ENDS_READ else f"{text[:_ENDS_READ]}\n{text[-_ENDS_READ:]}"


def _earlier(
    home: Home, error: str, folder: str, filters: SessionFilter, limit: int | None
) -> tuple[list[Fix], list[Fix]]:
    messages = messages_in(error)
    if not messages:
        return [], []
    db = reader(home)
    with snapshot(db):
        search = Failures(home, messages)
        episodes = _episodes(search, search.find(filters))
        if not episodes:
            return [], []
        sessions = sessions_by_key(home, [failure.session for failure, _ in episodes])
        here = sessions_of_project(db, folder)

        def closeness(failure: Failure) -> tuple[float, ...]:
            return len(failure.messages), round(failure.agreement or 0, 1), failure.session in here, failure.entry.time

        def describe(failure: Failure, passed: Entry | None) -> Fix:
            fix = _occurrence(sessions[failure.session], failure)
            if passed:
                _add_steps(fix, db, search.entries, sessions[failure.session], failure, passed)
                same_place = (failure.agreement or 0) >= SAME_PLACE
                # An edit mends one place in the code, which the message must point to.
                by_wording = any(each.is_particular if fix.files else not each.is_vague for each in failure.messages)
                # Edits to one project's files are no remedy in another.
                applies = failure.session in here or not fix.files
                is_short = passed.number - fix.failed_at <= _CLOSE_ENTRIES and bool(fix.files or fix.commands)
                is_whole = len(failure.messages) == len(messages)
                fix.certain = is_whole and is_short and applies and (same_place or by_wording)
            return fix

        episodes.sort(key=lambda episode: closeness(episode[0]), reverse=True)
        fixed, unresolved = ([pair for pair in episodes if bool(pair[1]) is kind][:limit] for kind in (True, False))
        return [describe(*pair) for pair in fixed], [describe(*pair) for pair in unresolved]


def _episodes(search: Failures, failures: list[Failure]) -> list[tuple[Failure, Entry | None]]:
    """Each first failure with the run that passed. Repeats before that run, and a fork's copies, count once."""
    passing: dict[tuple[int, frozenset[str]], Entry | None] = {}
    episodes: dict[tuple[int, str], tuple[Failure, Entry | None]] = {}
    for failure in failures:
        run = (failure.session, checks_of(failure.call.command))
        if run in passing and ((passed := passing[run]) is None or failure.entry.number < passed.number):
            continue
        passing[run] = passed = search.passing(failure)
        moment = (failure.entry.time or failure.session, f"{failure.entry.number} {failure.call.output}")
        if moment not in episodes or (passed and not episodes[moment][1]):
            episodes[moment] = (failure, passed)
    fixed = {failure.session for failure, passed in episodes.values() if passed}
    return [(failure, passed) for failure, passed in episodes.values() if passed or failure.session not in fixed]


def _occurrence(session: Session, failure: Failure) -> Fix:
    return Fix(
        session=session.id,
        source=session.source,
        project=session.project,
        time=local(failure.entry.time) if failure.entry.time else session.ended,
        error=_shown(failure.line),
        command=_shown(without_heredocs(failure.call.command)),
        failed_at=failure.entry.number,
    )


def _add_steps(fix: Fix, db: Database, entries: Entries, session: Session, failure: Failure, passed: Entry) -> None:
    fix.passed_at = passed.number
    steps = steps_between(db, session, failure.entry, passed)
    rerun = set(steps_of(failure.call.command))
    commands = [
        step.command
        for step in steps
        if not step.path
        and (set(steps_of(step.command)) - rerun or _sets_variables(step.command, failure.call.command))
    ]

    def place(path: str) -> str:
        return _shown(relative(path, session.cwd or "") or path)

    fix.commands = [_shown(command) for command in list(dict.fromkeys(commands))[-_MOST_STEPS:]]
    fix.files = [place(path) for path in dict.fromkeys(step.path for step in steps if step.path)]
    edited = list(dict.fromkeys((step.session, step.entry) for step in steps if step.path))[-_SHOWN_CHANGES:]
    for key, number in edited:
        entry = entries.call_at(key, number)
        for edit in edits_made(entry.call) if entry and entry.call else ():
            old, new = redact(edit.old).split("\n"), redact(edit.new).split("\n")
            fix.changes.append(Change(place(edit.path), number, _only_in(old, new), _only_in(new, old)))
    fix.changes = fix.changes[-_SHOWN_CHANGES:]
    reply = next(entries.onwards(session.key, passed.number, "talk"), None)
    if reply and reply.role == "assistant" and reply.number - passed.number <= 4:
        fix.summary = _shown(reply.text)


def _sets_variables(command: str, failed: str) -> bool:
    first = command.partition(" ")[0]
    return "=" in first and first not in failed


def _only_in(lines: list[str], others: list[str]) -> list[str]:
    kept = set(others)
    return [one_line(line, 140) for line in lines if line.strip() and line not in kept][:_SHOWN_LINES]


def _shown(text: str) -> str:
    return one_line(redact(text[:20_000]), 240)
