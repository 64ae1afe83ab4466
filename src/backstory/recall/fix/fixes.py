"""How an error was fixed before: what happened between a command printing it and passing again."""

from collections.abc import Sequence

from backstory.agents.base.records import Entry
from backstory.core.database import snapshot
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import relative
from backstory.core.redaction import redact
from backstory.core.shell import without_heredocs
from backstory.core.text import QUOTED_HISTORY, cut_to_tokens, one_line
from backstory.core.times import local
from backstory.core.translation import tr_later
from backstory.history.calls import sessions_of_project
from backstory.history.chunks import Entries
from backstory.history.commands import steps_of
from backstory.history.episodes.wording import topic_words
from backstory.history.filters import SessionFilter
from backstory.history.sessions import Session, sessions_by_key
from backstory.history.store import reader
from backstory.recall.fix.answer import Change, Fix, Fixes
from backstory.recall.fix.error_text import files_named, lines_of, messages_in
from backstory.recall.fix.failures import SAME_PLACE, Failure, Failures, Outcome
from backstory.recall.fix.remedy import Remedy, remedy_of
from backstory.recall.why.wording import without_narration

MAX_ERROR_CHARS = 1_000_000
_ENDS_READ = 20_000  # characters; a long log has its error near one end
_MOST_COMMANDS = 5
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
        message = tr_later("The error is longer than the limit of {limit:,} characters.", limit=MAX_ERROR_CHARS)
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
        failures = search.find(filters)
        if not failures:
            return [], []
        sessions = sessions_by_key(home, [failure.session for failure in failures])
        here = sessions_of_project(db, folder)
        lines, places = set(lines_of(error)), files_named(error)

        def closeness(failure: Failure) -> tuple[float, ...]:
            output = _ends(failure.call.output)
            own = set(lines_of(output))
            return (
                len(failure.messages),
                round(failure.agreement or 0, 1),
                failure.session in here,
                bool(places & files_named(output)),
                round(len(lines & own) / len(lines | own), 1),
                failure.entry.time,
            )

        def describe(failure: Failure, outcome: Outcome | None) -> Fix:
            session = sessions[failure.session]
            fix = _occurrence(session, failure)
            if outcome:
                remedy = remedy_of(search.entries, session, failure, outcome)
                _add_remedy(fix, session, remedy)
                _add_passing(fix, search.entries, failure, outcome.passed)
                is_whole = len(failure.messages) == len(messages)
                fix.certain = is_whole and _applies(failure, outcome, remedy, places, is_here=failure.session in here)
            return fix

        cases = _distinct(search, sorted(failures, key=closeness, reverse=True), limit)
        fixed = [describe(failure, outcome) for failure, outcome in cases if outcome]
        return fixed, [describe(failure, None) for failure, outcome in cases if not outcome][:limit]


def _distinct(search: Failures, failures: list[Failure], limit: int | None) -> list[tuple[Failure, Outcome | None]]:
    """Follow failures in turn until enough were fixed. Repeats before one pass, and a fork's copies, count once."""
    fixed: dict[tuple[int, int], tuple[Failure, Outcome]] = {}
    unresolved: dict[int, Failure] = {}
    for failure in failures:
        if outcome := search.outcome(failure):
            fixed.setdefault(_moment(failure.session, outcome.passed), (failure, outcome))
        else:
            unresolved.setdefault(failure.session, failure)
        if len(fixed) == limit:
            break
    settled = {failure.session for failure, _ in fixed.values()}
    seen = {_moment(failure.session, failure.entry) for failure, _ in fixed.values()}
    left = {_moment(key, failure.entry): failure for key, failure in unresolved.items() if key not in settled}
    return [*fixed.values(), *((failure, None) for moment, failure in left.items() if moment not in seen)]


def _moment(session: int, entry: Entry) -> tuple[int, int]:
    """The same for an entry and a fork's copy of it."""
    return entry.time or session, entry.number


def _applies(failure: Failure, outcome: Outcome, remedy: Remedy, places: set[str], *, is_here: bool) -> bool:
    """Whether the remedy would mend the error now, whose output names the files in `places`."""
    took_long = outcome.passed.number - outcome.last_seen > _CLOSE_ENTRIES
    if took_long or any(each.is_test_name for each in failure.messages):
        return False
    same_place = (failure.agreement or 0) >= SAME_PLACE
    if not remedy.edits:
        # After any other command, a pass may be the luck of a flaky test.
        return remedy.sets_something_up and (same_place or not all(each.is_vague for each in failure.messages))
    # Edits to one project's files are no remedy in another, and among many the one that helped is a guess.
    if not is_here or len(remedy.files) > _SHOWN_CHANGES or outcome.gone != outcome.passed.number:
        return False
    if any(each.is_about_machine for each in failure.messages) and not remedy.edits[0].touches_name:
        return False  # such trouble often ends for a reason that no log shows
    is_particular = any(each.is_particular for each in failure.messages)
    if remedy.edits[0].is_at_error:
        # It mended one place in the code. The same mistake in another place needs another edit.
        return same_place and bool(places & files_named(failure.call.output))
    return same_place or is_particular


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


def _add_remedy(fix: Fix, session: Session, remedy: Remedy) -> None:
    def place(path: str) -> str:
        return _shown(relative(path, session.cwd or "") or path)

    fix.commands = [_shown(without_heredocs(command)) for command in remedy.commands[-_MOST_COMMANDS:]]
    fix.files = [place(path) for path in remedy.files]
    fix.is_guess = remedy.is_guess
    if fix.is_guess:
        return
    for ranked in remedy.edits[:_SHOWN_CHANGES]:
        if 2 * ranked.weight >= remedy.edits[0].weight:
            old, new = redact(ranked.edit.old).split("\n"), redact(ranked.edit.new).split("\n")
            removed, added = _only_in(old, new, remedy.names), _only_in(new, old, remedy.names)
            if removed or added:  # else it only moved lines
                fix.changes.append(Change(place(ranked.edit.path), ranked.message, removed, added))


def _add_passing(fix: Fix, entries: Entries, failure: Failure, passed: Entry) -> None:
    fix.passed_at = passed.number
    command = passed.call.command if passed.call else ""
    shown = _shown(without_heredocs(command))
    if not fix.files and shown not in fix.commands and steps_of(command) != steps_of(failure.call.command):
        fix.passed_as = shown
    reply = next(entries.onwards(failure.session, passed.number, "talk"), None)
    if reply and reply.role == "assistant" and reply.number - passed.number <= 4:
        said = _shown(without_narration(reply.text))
        changed = [line for change in fix.changes for line in (*change.removed, *change.added)]
        about = " ".join([fix.error, *fix.commands, *changed, *(change.path for change in fix.changes)])
        if topic_words(said) & topic_words(about):  # else it has gone on to other work
            fix.summary = said


def _only_in(lines: list[str], others: list[str], names: list[str]) -> list[str]:
    """A few of the lines that differ, code rather than comments, from the first that holds one of the names."""
    kept = set(others)
    changed = [line for line in lines if line.strip() and line not in kept]
    changed = [line for line in changed if not line.lstrip().startswith(("// ", "# "))] or changed
    first = next((at for at, line in enumerate(changed) if any(name in line for name in names)), 0)
    start = max(min(first, len(changed) - _SHOWN_LINES), 0)
    return [one_line(line, 140) for line in changed[start : start + _SHOWN_LINES]]


def _shown(text: str) -> str:
    return one_line(redact(text[:20_000]), 240)
