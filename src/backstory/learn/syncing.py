"""Distilling and dreaming as records to sync, so that no machine pays for the same work again."""

from msgspec import Struct

from backstory.core.syncing import RowKind


class _Distilled(Struct):
    agent: str
    id: str
    entries: int
    failures: int
    card: str
    digest: bytes
    time: int


class _Dream(Struct):
    id: str
    round: int
    time: int
    tried: int
    project: str
    cards: str  # their ids, as JSON
    outcome: str


MODEL_WORK = (
    RowKind(
        "distilled",
        _Distilled,
        key=("agent", "id"),
        select="SELECT agent, id, entries, failures, card, digest, time FROM distilled",
        upsert="""REPLACE INTO distilled (agent, id, entries, failures, card, digest, time)
                  VALUES (:agent, :id, :entries, :failures, :card, :digest, :time)""",
        delete="DELETE FROM distilled WHERE agent = :agent AND id = :id",
    ),
    RowKind(
        "dream",
        _Dream,
        key=("id",),
        select="SELECT id, round, time, tried, project, cards, outcome FROM dream",
        upsert="""REPLACE INTO dream (id, round, time, tried, project, cards, outcome)
                  VALUES (:id, :round, :time, :tried, :project, :cards, :outcome)""",
        delete="DELETE FROM dream WHERE id = :id",
    ),
)
