"""How an error was fixed before: what happened between a command printing it and passing again."""

from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from backstory.agents.base.records import Entry
from backstory.agents.base.tools import edits_made
from backstory.cards.model import CardSummary
from backstory.cards.query import get_cards
from backstory.cards.scope import CardFilter
from backstory.cards.search import search_cards
from backstory.core.database import Database, as_json, column, rows, snapshot
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import relative
from backstory.core.projects import identify
from backstory.core.query import STOP_WORDS
from backstory.core.redaction import redact
from backstory.core.shell import without_heredocs
from backstory.core.terms import words
from backstory.core.text import one_line
from backstory.core.times import local
from backstory.history.chunks import Entries
from backstory.history.commands import checks_of, steps_of
from backstory.history.filters import SessionFilter, folder_keys
from backstory.history.sessions import Session, sessions_by_key
from backstory.history.store import reader
from backstory.recall.fix.error_text import Message, messages_in, phrases
from backstory.recall.fix.failures import SAME_PLACE, Failure, Failures
from backstory.recall.ties.staleness import check_cards

if TYPE_CHECKING:
    from backstory.cards.model import CardSummary

MAX_ERROR_CHARS = 1_000_000
_ENDS_READ = 20_000  # characters; a long log has its error near one end
_MOST_STEPS = 12
_SHOWN_CHANGES, _SHOWN_LINES = 3, 4
_CLOSE_ENTRIES = 60  # any further apart, and the steps between are mostly other work


class Change(Struct):
    path: str
    message: int
    removed: list[str]  # the first few lines
    added: list[str]


class Fix(Struct, kw_only=True):
    """One time that the error occurred. All text is masked."""

    session: str
    source: str
    project: str | None
    time: datetime
    error: str
    command: str
    failed_at: int  # the numbers of the messages
    passed_at: int | None = None
    files: list[str] = []  # edited in between
    commands: list[str] = []  # run in between
    changes: list[Change] = []  # the last few edits
    summary: str = ""  # what the agent said once it passed
    certain: bool = False  # the same error beyond doubt, and a short way from there to passing


class Fixes(Struct):
    fixes: list[Fix]  # the best match first
    unresolved: list[Fix]  # the command never passed again in that session
    cards: "list[CardSummary]"


def find_fix(
    home: Home,
    error: str,
    folder: str,
    *,
    chosen: SessionFilter | None = None,
    limit: int = 3,
    own_sessions: tuple[str, ...] = (),
) -> Fixes:
    """From every project unless `chosen` says otherwise; of equal matches, those of the project at `folder` first."""

    if not error.strip():
        raise BackstoryError("no_error", "The error is empty.", "Paste what the command printed.")
    if len(error) > MAX_ERROR_CHARS:
        message = f"The error is longer than the limit of {MAX_ERROR_CHARS:,} characters."
        raise BackstoryError("error_too_long", message, "Give the part that says what failed.")
    fixes, unresolved = _earlier(home, _ends(error), folder, chosen or SessionFilter(), limit or None)
    # The caller's own unresolved failure is the one that it is asking about.
    unresolved = [failure for failure in unresolved if failure.session not in own_sessions]
    return Fixes(fixes, unresolved, cards_on(home, messages_in(_ends(error)), folder))


def certain_fix(home: Home, output: str, folder: str) -> Fix | None:
    """The best fix for a failed command's output, if it is beyond doubt. It reads only what is already indexed."""
    fixes, _ = _earlier(home, _ends(output), folder, SessionFilter(), 1)
    return fixes[0] if fixes and fixes[0].certain else None


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _ENDS_READ else f"{text[:_ENDS_READ]}\n{text[-_ENDS_READ:]}"


def _earlier(
    home: Home, error: str, folder: str, chosen: SessionFilter, limit: int | None
) -> tuple[list[Fix], list[Fix]]:
    if not (messages := messages_in(error)):
        return [], []
    db = reader(home)
    with snapshot(db):
        search = Failures(db, messages)
        if not (episodes := _episodes(search, search.find(chosen))):
            return [], []
        sessions = sessions_by_key(home, [failure.session for failure, _ in episodes])
        sql = "SELECT key FROM session WHERE folder IN (SELECT value FROM json_each(?))"
        here = set(column(db, sql, as_json(folder_keys(db, folder))))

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
    between = (session.key, fix.failed_at, passed.number)
    # A child that was sent to fix it numbers its messages by itself, so its part is found by time.
    calls = """SELECT call.* FROM call WHERE session = ?1 AND entry > ?2 AND entry <= ?3 UNION ALL
               SELECT call.* FROM session JOIN call ON call.session = session.key
               WHERE parent = ?4 AND parent != '' AND relation = 'child' AND time > ?5 AND time < ?6"""
    sql = f"""SELECT step.session, step.entry, command, file.path FROM ({calls}) AS step
              LEFT JOIN touch ON (touch.session, touch.entry) = (step.session, step.entry) AND edited
              LEFT JOIN file ON file.key = touch.file
              WHERE ok IS NOT 0 AND command != '' OR file.path NOT NULL ORDER BY time, step.entry"""
    steps = rows(db, sql, *between, session.id, failure.entry.time, passed.time)
    rerun = set(steps_of(failure.call.command))
    commands = [
        command
        for *_, command, path in steps
        if not path and (set(steps_of(command)) - rerun or _sets_variables(command, failure.call.command))
    ]

    def place(path: str) -> str:
        return _shown(relative(path, session.cwd or "") or path)

    fix.commands = [_shown(command) for command in list(dict.fromkeys(commands))[-_MOST_STEPS:]]
    fix.files = [place(path) for path in dict.fromkeys(path for *_, path in steps if path)]
    edited = list(dict.fromkeys((key, number) for key, number, _, path in steps if path))[-_SHOWN_CHANGES:]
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


_MOST_CARDS = 3


def cards_on(home: Home, messages: list[Message], folder: str) -> list[CardSummary]:
    """Those that hold a message's words, or all that it names. A card on `yaml` is no answer about `requests`."""
    project = identify(folder)
    check_cards(home, project, only_here=True)
    text = " ".join(phrase for message in messages for phrase in phrases(message.text))
    hits = search_cards(home, text, CardFilter(project=project), limit=10, mode="keyword").hits
    wanted = [needed for message in messages for needed in _ways_to_mention(message)]
    cards = get_cards(home, [hit.id for hit in hits], count_reads=False) if hits else []
    held = [set(words(" ".join([card.title, card.body, *card.tags]))) for card in cards]
    return [hit for hit, own in zip(hits, held, strict=True) if any(needed <= own for needed in wanted)][:_MOST_CARDS]


def _ways_to_mention(message: Message) -> list[set[str]]:
    whole, unlabelled = (
        set(" ".join(phrases(text)).split()) - STOP_WORDS for text in (message.text, message.text.partition(": ")[2])
    )
    names = [found for name in message.names if (found := set(words(name)) & whole)]
    ways = [whole] if len(whole) > 1 or not message.is_vague or message.alone else []
    if len(unlabelled) >= 3:
        ways.append(unlabelled)
    if len(names) >= 2:
        ways.append(set().union(*names))
    return [way for way in ways if way]
