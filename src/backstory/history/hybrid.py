"""How near in meaning a query is to the passages of sessions."""

from bisect import bisect_right
from typing import TYPE_CHECKING, NamedTuple, Self

from backstory.core.database import as_json, column, rows, value
from backstory.core.embedding import Embedder
from backstory.core.embedding.queries import QueryVector
from backstory.history.chunks import POSITION_BITS
from backstory.history.clues import Scope
from backstory.history.passages import Passage

if TYPE_CHECKING:
    from backstory.core.embedding.vectors import Vectors

_COSINE_MARGIN = 0.03  # a passage of talk is a looser fit than a card on the same subject


class Near(NamedTuple):
    standing: float  # in standard deviations above this query's mean
    margin: float  # by which its cosine passes that of a related text; below zero it is probably unrelated


class Meaning:
    """One query's vector, compared with every passage's."""

    def __init__(self, scope: Scope, embedder: Embedder, vector: "Vectors") -> None:
        from backstory.core.embedding.vectors import VectorTable

        self._scope, self._model = scope, embedder.name
        self._related_cosine = embedder.related_cosine - _COSINE_MARGIN
        self._nearness = VectorTable("talk_vector").compare(scope.db, embedder.name, vector)

    @classmethod
    def of(cls, scope: Scope, query_vector: QueryVector | None) -> Self | None:
        """None if the query has no vector."""
        embedded = query_vector.embedded() if query_vector else None
        return cls(scope, *embedded) if embedded else None

    def nearest_chunks(self, passages: int, sessions: int) -> list[int]:
        """The chunks that hold the nearest few passages, and the nearest passage of each of the nearest sessions."""
        ids = self._nearness.nearest_rows(passages, self._scope.sessions)
        ids += self._nearness.row_of_each(sessions, self._scope.sessions)
        sql = "SELECT chunk FROM json_each(?) AS nearest CROSS JOIN talk_vector ON talk_vector.id = nearest.value"
        return list(dict.fromkeys(column(self._scope.db, sql, as_json(ids))))

    def of_passages(self, chunk: int, passages: list[Passage]) -> dict[int, Near]:
        """The nearness of those of a chunk's passages that have a vector, by their place in the list.

        A vector belongs to the passage in which its text began, so one from an earlier cut of the message still serves.
        """
        sql = "SELECT id, entry, start FROM talk_vector WHERE item = ? AND chunk = ? AND model = ? ORDER BY id"
        stored = rows(self._scope.db, sql, chunk >> POSITION_BITS, chunk, self._model)
        starts = [(passage.prose.message, passage.start) for passage in passages]
        compared = self._nearness.of_rows([key for key, _, _ in stored])
        near = {}
        for key, message, start in stored:
            place = bisect_right(starts, (message, start)) - 1
            if key in compared and place >= 0 and starts[place][0] == message:
                standing, cosine = compared[key]
                near[place] = Near(standing, cosine - self._related_cosine)
        return near

    def covers(self, chunk: int) -> bool:
        """Whether all of the chunk's passages that are worth a vector have one."""
        sql = "SELECT 1 FROM embedded_chunk WHERE chunk = ? AND model = ?"
        return bool(value(self._scope.db, sql, chunk, self._model))
