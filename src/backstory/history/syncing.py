"""Annotations and summaries as records to sync."""

from msgspec import Struct

from backstory.core.syncing import RowKind


class _OfSession(Struct):
    agent: str
    id: str


class _Name(_OfSession):
    name: str


class _Hidden(_OfSession):
    hidden: int


class _Favourite(_OfSession):
    favourite: int


class _Handled(_OfSession):
    handled: int


class _Link(_OfSession):
    parent_agent: str
    parent_id: str


class _Related(_OfSession):
    other_agent: str
    other_id: str


class _Summary(_OfSession):
    summary: str
    title: str | None
    entries: int
    time: int


class _Dismissed(_OfSession):
    decision: str


def _mark(name: str, record: type[_OfSession], *, column: str, unset: str) -> RowKind:
    field = record.__struct_fields__[-1]
    return RowKind(
        name,
        record,
        key=("agent", "id"),
        select=f"SELECT agent, id, {column} FROM session_mark WHERE {column} IS NOT {unset}",
        upsert=f"""INSERT INTO session_mark (agent, id, {column}) VALUES (:agent, :id, :{field})
                   ON CONFLICT DO UPDATE SET {column} = :{field}""",
        delete=f"UPDATE session_mark SET {column} = {unset} WHERE agent = :agent AND id = :id",
    )


# Each mark is a record of its own, so a name given here and a star given there both hold.
ANNOTATIONS = (
    _mark("session_mark.name", _Name, column="name", unset="NULL"),
    _mark("session_mark.hidden", _Hidden, column="hidden", unset="0"),
    _mark("session_mark.favourite", _Favourite, column="favourite", unset="0"),
    _mark("session_mark.handled", _Handled, column="handled", unset="0"),
    RowKind(
        "session_link",
        _Link,
        key=("agent", "id"),
        select="SELECT agent, id, parent_agent, parent_id FROM session_link",
        upsert="""REPLACE INTO session_link (agent, id, parent_agent, parent_id)
                  VALUES (:agent, :id, :parent_agent, :parent_id)""",
        delete="DELETE FROM session_link WHERE agent = :agent AND id = :id",
    ),
    RowKind(
        "related_session",
        _Related,
        key=("agent", "id", "other_agent", "other_id"),
        select="SELECT agent, id, other_agent, other_id FROM related_session",
        upsert="""REPLACE INTO related_session (agent, id, other_agent, other_id)
                  VALUES (:agent, :id, :other_agent, :other_id)""",
        delete="""DELETE FROM related_session
                  WHERE agent = :agent AND id = :id AND other_agent = :other_agent AND other_id = :other_id""",
    ),
    RowKind(
        "dismissed_decision",
        _Dismissed,
        key=("agent", "id", "decision"),
        select="SELECT agent, id, decision FROM dismissed_decision",
        upsert="REPLACE INTO dismissed_decision (agent, id, decision) VALUES (:agent, :id, :decision)",
        delete="DELETE FROM dismissed_decision WHERE agent = :agent AND id = :id AND decision = :decision",
    ),
)

SUMMARIES = RowKind(
    "session_summary",
    _Summary,
    key=("agent", "id"),
    select="SELECT agent, id, summary, title, entries, time FROM session_summary",
    upsert="""REPLACE INTO session_summary (agent, id, summary, title, entries, time)
              VALUES (:agent, :id, :summary, :title, :entries, :time)""",
    delete="DELETE FROM session_summary WHERE agent = :agent AND id = :id",
)
