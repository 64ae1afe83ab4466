"""A session in brief, with no model: what was asked, what was done, and what was left open."""

import re
from itertools import islice

from msgspec import Struct

from backstory.agents.base.records import Entry
from backstory.agents.registry import tools_of
from backstory.core.database import Database, column, rows, snapshot, value
from backstory.core.home import Home
from backstory.core.paths import relative
from backstory.core.redaction import redact
from backstory.core.shell import without_heredocs
from backstory.core.text import one_line
from backstory.history.chunks import entry_at, session_entries
from backstory.history.commands import checks_of, steps_of
from backstory.history.sessions import Session
from backstory.history.store import reader

_TURNS = 4
_MESSAGES_BACK = 200
_KEPT_CHARS = 1500
_OFFLOADED = "(offloaded: open the session to read the rest)"
_UNFINISHED_STEP = re.compile(
    r"(?m)^(?:\w+: )?(?:content|step|description|title): (.+)\nstatus: (?:pending|in.progress)"
)
# The `put_off` words mean it wherever they stand. The others are common in mid-work, and count only in a last reply.
LEFT_OPEN = re.compile(
    r"(?i)(?P<put_off>(?<![a-z])(?:follow-?ups?|deferred|remaining)(?![a-z])|延后|跟进)"
    r"|\b(?:next steps?|still (?:needs?|fail\w*|open|to do|missing)|not yet|remains|left to do"
    r"|couldn't|could not|unable to|haven't)\b|\bTODO:|下一步|还需|尚未|还没|待办|未完成"
)
_SENTENCE = re.compile(r"[^\n]+?(?:[.!?](?= |$)|[。！？]|$)", re.MULTILINE)


class Turn(Struct):
    number: int  # of the prompt
    asked: str
    answered: str  # the turn's last reply


class Digest(Struct):
    """All text is masked."""

    session: Session
    turns: list[Turn]  # the last few, in order
    files: list[str]  # changed by the session or its children, the latest first
    open: list[str]


def digest(home: Home, session: Session) -> Digest:
    db = reader(home)
    with snapshot(db):
        talk = list(islice(session_entries(db, session.key, "talk", backwards=True), _MESSAGES_BACK))
        left_open = [*_interruption(db, session, talk), *_unfinished_steps(db, session), *_failing(db, session)]
        left_open += _stated(talk[0]) if talk and talk[0].role == "assistant" else []
        files = changed_files(db, session)
    turns = [Turn(1, _kept(session.first_user_text or ""), _OFFLOADED)] if session.offloaded else _last_turns(talk)
    return Digest(session, turns, files, [one_line(redact(item), 240) for item in left_open])


def changed_files(db: Database, session: Session) -> list[str]:
    sql = """SELECT file.path FROM session JOIN touch ON touch.session = session.key JOIN file ON file.key = touch.file
             WHERE (session.key = ? OR parent = ? AND parent != '' AND relation = 'child')
               AND edited AND entry > inherited
             GROUP BY file.key ORDER BY max(entry) DESC"""
    return [redact(relative(path, session.cwd or "") or path) for path in column(db, sql, session.key, session.id)]


def _last_turns(newest_first: list[Entry]) -> list[Turn]:
    turns: list[Turn] = []
    answer = ""
    for entry in newest_first:
        if entry.role == "assistant":
            answer = answer or entry.text
        elif len(turns) < _TURNS:
            turns.insert(0, Turn(entry.number, _kept(entry.text), _kept(answer)))
            answer = ""
    return turns or ([Turn(0, "", _kept(answer))] if answer else [])


def _kept(text: str) -> str:
    return one_line(redact(text[: 20 * _KEPT_CHARS]), _KEPT_CHARS)


def _interruption(db: Database, session: Session, newest_first: list[Entry]) -> list[str]:
    last_call = value(db, "SELECT max(entry) FROM call WHERE session = ?", session.key) or 0
    if newest_first and newest_first[0].role == "user":
        return ["The last request has no reply."]
    return ["It stopped in the middle of a turn."] if newest_first and last_call > newest_first[0].number else []


def _unfinished_steps(db: Database, session: Session) -> list[str]:
    latest = rows(db, "SELECT tool, max(entry) FROM call WHERE session = ? GROUP BY tool", session.key)
    tools = tools_of(session.agent)
    number = max((entry for tool, entry in latest if tools.kind(tool) == "plan"), default=0)
    plan = entry_at(db, session.key, number) if number else None
    return [f"To do: {step}" for step in _UNFINISHED_STEP.findall(plan.text)[:5]] if plan else []


def _failing(db: Database, session: Session) -> list[str]:
    """Among the last commands, those that failed and were not run again with success."""
    sql = """SELECT command, ok, entry FROM call WHERE session = ? AND command != '' AND ok NOT NULL
             ORDER BY entry DESC LIMIT 6"""
    rerun: list[set[str]] = []
    failing = []
    for command, ok, entry in rows(db, sql, session.key):
        checks = checks_of(command)
        if checks and not ok and not any(checks <= later for later in rerun):
            failing.append(f"`{without_heredocs(command)}` failed when last run (#{entry}).")
        rerun.append(set(steps_of(command)))
    return failing[:2][::-1]


def _stated(reply: Entry) -> list[str]:
    sentences = [sentence.strip(" -*#") for sentence in _SENTENCE.findall(redact(reply.text[-20_000:]))]
    stated = []
    for at, sentence in enumerate(sentences):
        if LEFT_OPEN.search(sentence):
            is_heading = sentence.endswith((":", "：")) or (len(sentence.split()) < 3 and sentence.isascii())
            stated.append(" ".join(sentences[at : at + 3]) if is_heading else sentence)
    return stated[:3]
