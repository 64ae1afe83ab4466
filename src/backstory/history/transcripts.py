"""Reading a session's messages, whole or a page at a time.

A page costs the same in any size of session. The caller first restores a session that is offloaded.
"""

import math
import re
from collections.abc import Iterable
from datetime import datetime
from itertools import islice

from msgspec import Struct, structs

from backstory.agents.base.records import Entry, Role
from backstory.core.database import Database, rows, snapshot
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.redaction import redact
from backstory.core.times import local
from backstory.history.chunks import TALK_ROLES, chunk_entries, chunk_keys, entry_at, full_text, session_entries
from backstory.history.sessions import Session
from backstory.history.store import reader

ALL_ROLES: tuple[Role, ...] = ("user", "assistant", "thinking", "tool", "note")
PAGE_MESSAGES = 50
_LEAD_IN = 3  # messages shown before the one that was asked for


class Message(Struct, omit_defaults=True):
    number: int
    role: Role
    text: str  # for a tool, its input
    time: datetime | None = None
    tool: str | None = None
    output: str | None = None
    ok: bool | None = None
    command: str | None = None
    files_read: list[str] = []
    edits: list["ShownEdit"] = []

    @property
    def is_talk(self) -> bool:
        """Whether it is a prompt or a reply."""
        return self.role in TALK_ROLES

    def label(self) -> str:
        """Its number, its role or tool, and whether the call went wrong."""
        label = f"#{self.number} {self.tool or self.role}"
        if self.ok is False:
            return f"{label} (failed)"
        if self.ok is None and self.tool and not self.output:
            return f"{label} (no result)"
        return label

    def body(self, limit: int | None = None) -> str:
        """Its text and output. With a limit, the middle is left out, since errors and conclusions come at the end."""
        parts = [self.text, f"→ {self.output}"] if self.output else [self.text]
        if limit:
            parts = [_without_middle(part, limit // len(parts)) for part in parts]
        return "\n".join(filter(None, parts))


class ShownEdit(Struct):
    path: str
    old: str
    new: str
    kind: str
    moved_to: str


class Page(Struct):
    session: Session
    messages: list[Message]
    page: int | None  # None when the page starts near a given message
    pages: int
    masked: bool


def _without_middle(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit * 2 // 3]}\n[… {len(text) - limit:,} characters cut …]\n{text[len(text) - limit // 3 :]}"


def read_session(
    home: Home,
    session: Session,
    *,
    roles: Iterable[str] = TALK_ROLES,
    page: int | None = None,
    at: int | None = None,
    page_size: int = PAGE_MESSAGES,
    raw: bool = False,
) -> Page:
    """All messages of these roles, or one page, or a page that opens just before message `at` and includes it."""
    wanted = {role.strip().lower() for given in roles for role in given.split(",")}
    if not wanted or not wanted <= set(ALL_ROLES):
        raise BackstoryError(
            "bad_role",
            "Unknown roles: {wanted}.",
            "Use {choices}.",
            wanted=sorted(wanted - set(ALL_ROLES)),
            choices=", ".join(ALL_ROLES),
        )
    db = reader(home)
    with snapshot(db):
        counts = _counts(db, session.key, wanted)
        pages = max(1, math.ceil(sum(count for _, count in counts) / page_size))
        if at is not None:
            entries = _around(db, session, wanted, at, page_size)
        elif page is None:
            entries = _entries(db, session.key, wanted)
        elif 1 <= page <= pages:
            entries = _page(db, session.key, wanted, counts, (page - 1) * page_size, page_size)
        else:
            raise BackstoryError(
                "bad_page", "There is no page {page}.", "Ask for 1 to {pages}.", page=page, pages=pages
            )
        messages = [to_message(entry, raw=raw) for entry in entries]
    return Page(session, messages, None if at is not None else page or 1, pages if page or at else 1, not raw)


def _entries(db: Database, session: int, roles: set[str], first: int = 1) -> Iterable[Entry]:
    part = "talk" if roles.issubset(TALK_ROLES) else None
    return (entry for entry in session_entries(db, session, part, first=first) if entry.role in roles)  # type: ignore[arg-type]


def _counts(db: Database, session: int, roles: set[str]) -> list[tuple[int, int]]:
    """For each chunk, its first entry's number and how many entries have these roles."""
    counts = []
    sql = "SELECT key, first, last, prompts, replies FROM chunk WHERE key BETWEEN ? AND ?"
    for chunk, first, last, prompts, replies in rows(db, sql, *chunk_keys(session)):
        count = (prompts if "user" in roles else 0) + (replies if "assistant" in roles else 0)
        if roles >= {"thinking", "tool", "note"}:
            count += last - first + 1 - prompts - replies
        elif not roles.issubset(TALK_ROLES):
            count += sum(entry.role in roles for entry in chunk_entries(db, chunk, "work"))
        counts.append((first, count))
    return counts


def _page(
    db: Database, session: int, roles: set[str], counts: list[tuple[int, int]], skip: int, size: int
) -> Iterable[Entry]:
    for first, count in counts:
        if skip < count:
            return islice(_entries(db, session, roles, first), skip, skip + size)
        skip -= count
    return ()


def _around(db: Database, session: Session, roles: set[str], at: int, size: int) -> Iterable[Entry]:
    if not 1 <= at <= session.entries:
        raise BackstoryError("bad_message", "There is no message {at}.", "Ask for 1 to {n}.", at=at, n=session.entries)
    nearby = session_entries(db, session.key, first=max(1, at - _LEAD_IN))
    return islice((entry for entry in nearby if entry.role in roles or entry.number == at), size)


def to_message(entry: Entry, *, raw: bool = False) -> Message:
    mask = str if raw else redact
    message = Message(entry.number, entry.role, mask(entry.text), local(entry.time) if entry.time else None)
    if call := entry.call:
        message.tool, message.output, message.ok = call.name or "result", mask(call.output), call.ok
        message.command, message.files_read = mask(call.command) or None, list(map(mask, call.reads))
        message.edits = [
            ShownEdit(mask(e.path), mask(e.old), mask(e.new), e.kind, mask(e.moved_to)) for e in call.edits
        ]
    return message


class MessageRange(Struct):
    session: Session
    first: int
    last: int
    messages: list[Message]  # tool calls without their output; `read_message` has that
    awaiting: list[int]  # the calls whose results have not come


def read_range(home: Home, session: Session, first: int, last: int | None, limit: int) -> MessageRange:
    """At most `limit` messages of every role, by their numbers. A start past the end gives the last message."""
    first = max(1, min(first, session.entries))
    last = min(last or session.entries, session.entries, first + limit - 1)
    db = reader(home)
    with snapshot(db):
        entries = list(islice(session_entries(db, session.key, first=first), max(0, last - first + 1)))
    awaiting = [entry.number for entry in entries if entry.call and entry.call.awaiting]
    return MessageRange(session, first, last, [to_message(_without_output(entry)) for entry in entries], awaiting)


def read_message(home: Home, session: Session, number: int) -> Message:
    if not (entry := entry_at(reader(home), session.key, number)):
        raise BackstoryError(
            "bad_message", "There is no message {number}.", "Ask for 1 to {n}.", number=number, n=session.entries
        )
    return to_message(entry)


def find_messages(home: Home, session: Session, text: str, first: int, limit: int) -> list[Message]:
    """The messages from `first` on that hold every word of this text, in any case and whatever emphasis divides a word.

    A word may lie in a secret, so look again in the masked messages before showing a match.
    """
    db, words = reader(home), re.split(r"[\W_]+", _without_emphasis(text))
    if not any(words):
        words = text.split()
    with snapshot(db):
        found = (
            entry for entry in session_entries(db, session.key, first=first) if _holds_all(_all_text(entry), words)
        )
        return [to_message(entry) for entry in islice(found, limit)]


def _holds_all(text: str, words: list[str]) -> bool:
    plain = _without_emphasis(text)
    return all(word in plain or word in text for word in words)


def _without_emphasis(text: str) -> str:
    return text.lower().replace("*", "").replace("`", "")


def _all_text(entry: Entry) -> str:
    edits = entry.call.edits if entry.call else ()
    return "\n".join([full_text(entry), *(side for edit in edits for side in (edit.path, edit.old, edit.new))])


def _without_output(entry: Entry) -> Entry:
    """The entry without its tool's output and edited text, since masking those is most of the work."""
    if not (call := entry.call):
        return entry
    edits = [structs.replace(edit, old="", new="") for edit in call.edits]
    text = "" if call.command or call.reads or edits else entry.text
    return structs.replace(entry, text=text, call=structs.replace(call, output="", edits=edits))
