"""The indexer's side of Milvus."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from backstory.code.team import collection
from backstory.code.team.collection import Branch
from backstory.code.team.reader import Row, TeamReader, import_pymilvus
from backstory.core.database import as_json
from backstory.core.errors import BackstoryError

_KEYS_AT_ONCE = 1000


class TeamWriter(TeamReader):
    call_seconds = 300
    consistency = "Strong"

    def _check_file(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)

    def prepare(self, branch: Branch) -> None:
        """Create whatever is missing of its collection, and load it. Any step may be where a run was killed."""
        name = branch.collection
        if not self._call("has_collection", name):
            self._call("create_collection", name, schema=_schema(branch.dimensions))
        if not self._call("has_partition", name, collection.FILES_PARTITION):
            self._call("create_partition", name, collection.FILES_PARTITION)
        indexes, existing = self._client.prepare_index_params(), self._call("list_indexes", name)
        for field, kind, metric in (("vector", "AUTOINDEX", "COSINE"), ("bm25", "SPARSE_INVERTED_INDEX", "BM25")):
            if field not in existing:
                indexes.add_index(field, kind, field, metric_type=metric)
        if len(indexes):
            self._call("create_index", name, indexes)
        self._call("load_collection", name)
        if self.branch(name) is None:
            self.record(branch)

    def record(self, branch: Branch) -> None:
        self._call("alter_collection_properties", branch.collection, {collection.STATE_PROPERTY: as_json(branch)})

    def stored_files(self, branch: Branch) -> tuple[set[int], set[int]]:
        """The keys of the files that are whole, and of those, whole or not, that readers cannot see yet."""
        condition = f"place == {collection.CLOSING} or generation > {branch.generation}"
        whole, unseen = set(), set()
        for row in self._rows(branch, condition, ["file", "place", "generation"]):
            if row["place"] == collection.CLOSING:
                whole.add(row["file"])
            if row["generation"] > branch.generation:
                unseen.add(row["file"])
        return whole, unseen

    def vectors(self, branch: Branch, meanings: list[str]) -> dict[str, list[float]]:
        """The vectors that a branch already has for these texts' keys."""
        condition = f"meaning in {as_json(meanings)}"
        found = self._rows(branch, condition, ["meaning", "vector"]) if meanings else ()
        return {row["meaning"]: list(row["vector"]) for row in found}

    def add(self, branch: Branch, rows: list[Row]) -> None:
        """Write rows, with the closing ones last. It is an upsert, so repeating one that was cut short is harmless."""
        self._upsert(branch, "_default", (row for row in rows if row["place"] >= 0))
        self._upsert(branch, collection.FILES_PARTITION, (row for row in rows if row["place"] < 0))

    def _upsert(self, branch: Branch, partition: str, rows: Iterable[Row]) -> None:
        batch: list[Row] = []
        size = 0
        for row in rows:
            batch.append(row)
            size += 4 * branch.dimensions + sum(len(row[field].encode()) + 16 for field in collection.TEXT_FIELDS)
            if size > collection.REQUEST_BYTES:
                self._call("upsert", branch.collection, batch, partition_name=partition)
                batch, size = [], 0
        if batch:
            self._call("upsert", branch.collection, batch, partition_name=partition)

    def remove(self, branch: Branch, files: set[int]) -> None:
        keys = sorted(files)
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            condition = f"file in {keys[start : start + _KEYS_AT_ONCE]}"
            self._call("delete", branch.collection, filter=condition, consistency_level=self.consistency)

    def seal(self, branch: Branch) -> None:
        """Have new rows indexed now, which makes searches ten times faster. A full server limits how often."""
        with suppress(BackstoryError):
            self._call("flush", branch.collection)

    def drop(self, branch: Branch) -> None:
        self._call("drop_collection", branch.collection)


def _schema(dimensions: int) -> object:
    milvus = import_pymilvus()
    types, schema = milvus.DataType, milvus.MilvusClient.create_schema(auto_id=False)
    schema.add_field("id", types.INT64, is_primary=True)
    for name in collection.NUMBER_FIELDS:
        schema.add_field(name, types.INT64)
    for name, size in collection.TEXT_FIELDS.items():
        options = {"enable_analyzer": True} if name == "terms" else {}
        schema.add_field(name, types.VARCHAR, max_length=size, **options)
    schema.add_field("vector", types.FLOAT_VECTOR, dim=dimensions)
    schema.add_field("bm25", types.SPARSE_FLOAT_VECTOR)
    schema.add_function(milvus.Function("terms_to_bm25", milvus.FunctionType.BM25, ["terms"], ["bm25"]))
    return schema
