"""Each API response counts once, however many sessions hold a copy and in whatever order they were read.

A session that is not the user's own counts for nothing.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from backstory.agents.base.records import Head
from backstory.core.database import Database, column, rows, value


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
        heads = {session: head for session in family if (head := stored_head(db, session))}
        last_copied = _share_out(db, heads) if len(heads) > 1 else {}
        for session, head in heads.items():
            if len(heads) == 1:
                db.execute("UPDATE usage SET counted = ?2 WHERE session = ?1 AND counted != ?2", (session, head.own))
            _total(db, session, head, last_copied.get(session))


def stored_head(db: Database, session: int) -> Head | None:
    packed = value(db, "SELECT head FROM session WHERE key = ?", session)
    return msgspec.msgpack.decode(packed, type=Head) if packed else None


def _share_out(db: Database, family: dict[int, Head]) -> dict[int, tuple[int, str]]:
    """Mark the copies that count. For each session with copies, give its last copied entry and whose it was."""
    copies: defaultdict[int, list[_Copy]] = defaultdict(list)
    for session in family:
        sql = "SELECT response, session, output, entry, time, counted FROM usage WHERE session = ?"
        for response, *copy in rows(db, sql, session):
            copies[response].append(_Copy(*copy))
    seniority = _seniority(db, family, copies.values())
    last_copied: dict[int, tuple[int, str]] = {}
    for response, held in copies.items():
        held.sort(key=lambda copy: seniority[copy.session])
        fullest = max((copy for copy in held if family[copy.session].own), key=lambda copy: copy.output, default=None)
        for copy in held:
            counts = copy is fullest
            if copy.counted != counts:
                sql = "UPDATE usage SET counted = ? WHERE session = ? AND response = ?"
                db.execute(sql, (counts, copy.session, response))
        origin = family[held[0].session].id
        for copy in held[1:]:
            last_copied[copy.session] = max((copy.entry, origin), last_copied.get(copy.session, (0, "")))
    return last_copied


def _seniority(db: Database, family: dict[int, Head], responses: Iterable[list[_Copy]]) -> dict[int, int]:
    """Each session's place, the original first.

    A session comes after the one that its log names as its parent. Otherwise the original was created first or,
    where the logs do not tell, went on first.
    """
    went_on: dict[int, int] = {}
    for only, *others in responses:
        if not others:
            went_on[only.session] = min(only.time, went_on.get(only.session, only.time))
    ages = {
        head.id: (value(db, "SELECT created FROM session WHERE key = ?", session), went_on.get(session, 0))
        for session, head in family.items()
    }
    parents = {head.id: head.parent for head in family.values()}

    def order(session: int) -> tuple[tuple[int, int], int, str]:
        line = [family[session].id]
        while parents[line[-1]] in parents and parents[line[-1]] not in line:
            line.append(parents[line[-1]])
        return max(ages[ancestor] for ancestor in line), len(line), line[0]

    return {session: place for place, session in enumerate(sorted(family, key=order))}


def _total(db: Database, session: int, head: Head, last_copied: tuple[int, str] | None) -> None:
    """Set a session's token totals, and what its copied responses tell of its parent."""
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
