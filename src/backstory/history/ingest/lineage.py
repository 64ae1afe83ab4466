"""Each API response counts once, however many sessions hold a copy and in whatever order they were read."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from backstory.agents.base.records import Head
from backstory.core.database import Database, column, row, rows


class _Copy(NamedTuple):
    """One session's copy of a response."""

    session: int
    output: int
    entry: int
    time: int
    counted: bool


def sharing_with(db: Database, session: int) -> list[int]:
    """The other sessions that hold a copy of any of its responses."""
    sql = """SELECT DISTINCT theirs.session FROM usage AS mine JOIN usage AS theirs USING (response)
             WHERE mine.session = ? AND theirs.session != mine.session"""
    return column(db, sql, session)


def settle_usage(db: Database, sessions: Iterable[int]) -> None:
    """Recount these sessions, and all that share responses with them."""
    waiting = set(sessions)
    while waiting:
        family, frontier = set(), {waiting.pop()}
        while frontier:
            family |= frontier
            frontier = {other for session in frontier for other in sharing_with(db, session)} - family
        waiting -= family
        last_copied = _share_out(db, family) if len(family) > 1 else {}
        for session in family:
            if len(family) == 1:
                db.execute("UPDATE usage SET counted = 1 WHERE session = ? AND NOT counted", (session,))
            _total(db, session, last_copied.get(session))


def _share_out(db: Database, family: set[int]) -> dict[int, tuple[int, str]]:
    """Mark the copies that count. For each session with copies, give its last copied entry and whose it was."""
    copies: defaultdict[int, list[_Copy]] = defaultdict(list)
    for session in family:
        sql = "SELECT response, session, output, entry, time, counted FROM usage WHERE session = ?"
        for response, *copy in rows(db, sql, session):
            copies[response].append(_Copy(*copy))
    # A copy rarely names its origin. The original was created first or, where the logs do not tell, went on first.
    went_on: dict[int, int] = {}
    for only, *others in copies.values():
        if not others:
            went_on[only.session] = min(only.time, went_on.get(only.session, only.time))
    seniority = {}
    for session in family:
        created, session_id = row(db, "SELECT created, id FROM session WHERE key = ?", session)
        seniority[session] = (created, went_on.get(session, 0), session_id)
    last_copied: dict[int, tuple[int, str]] = {}
    for response, held in copies.items():
        held.sort(key=lambda copy: seniority[copy.session])
        fullest = max(held, key=lambda copy: copy.output)
        for copy in held:
            counts = copy is fullest
            if copy.counted != counts:
                sql = "UPDATE usage SET counted = ? WHERE session = ? AND response = ?"
                db.execute(sql, (counts, copy.session, response))
        *_, origin = seniority[held[0].session]
        for copy in held[1:]:
            last_copied[copy.session] = max((copy.entry, origin), last_copied.get(copy.session, (0, "")))
    return last_copied


def _total(db: Database, session: int, last_copied: tuple[int, str] | None) -> None:
    """Set a session's token totals, and what its copied responses tell of its parent."""
    if not (stored := row(db, "SELECT head FROM session WHERE key = ?", session)):
        return
    head = msgspec.msgpack.decode(stored[0], type=Head)
    inherited, origin = last_copied or (0, "")
    parent, relation = (origin, "fork") if origin and not head.relation else (head.parent, head.relation)
    db.execute(
        """UPDATE session SET parent = :parent, relation = :relation, inherited = :inherited,
               (input, output, cache_read, cache_write) = (
               SELECT sum(input * counted), sum(output * counted), sum(cache_read * counted), sum(cache_write * counted)
               FROM usage WHERE session = :session)
           WHERE key = :session""",
        {"session": session, "parent": parent, "relation": relation, "inherited": max(inherited, head.inherited)},
    )
