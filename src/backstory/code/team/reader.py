"""The developers' side of Milvus. It has no method that writes; `writer.py` adds those for the indexer."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from backstory.code.team import collection
from backstory.code.team.collection import Branch
from backstory.code.team.settings import TeamSettings
from backstory.core.errors import BackstoryError, require_extra
from backstory.core.git import without_credentials
from backstory.core.home import Home
from backstory.core.http import LOOPBACK, require_encryption
from backstory.core.redaction import MASK
from backstory.core.text import one_line
from backstory.core.translation import tr_later

Row = dict[str, Any]

UNREACHABLE = "team_unreachable"
_CONNECT_SECONDS = 2
_KEYS_AT_ONCE = 5000
_NO_PROXY = {"grpc.enable_http_proxy": 0}  # gRPC would send even a call to this machine through `http_proxy`


class TeamFile(Struct, frozen=True):
    key: int
    digests: str


class TeamReader:
    call_seconds: float = 20
    consistency = "Bounded"  # a few seconds behind is fine for searching, and it does not wait for the log

    def __init__(self, home: Home) -> None:
        self._settings = home.settings.load(TeamSettings)
        address = self._settings.milvus.strip()
        if not address:
            remedy = tr_later("Set it under [team] in {path}, or as BACKSTORY_TEAM_MILVUS.", path=home.settings.path)
            raise BackstoryError("team_off", "The team index needs team.milvus: a server or a local file.", remedy)
        self.address, options = address, connection_options(self._settings)
        if "://" not in address:
            self._check_file(Path(options["uri"]))
        client = import_pymilvus().MilvusClient
        with self._explained():
            self._client = client(timeout=_CONNECT_SECONDS, db_name=self._settings.database, **options)

    def _check_file(self, path: Path) -> None:
        if not path.exists():
            raise BackstoryError(UNREACHABLE, "The team index {path} does not exist.", "Check team.milvus.", path=path)

    def close(self) -> None:
        self._client.close()

    def branches(self, repository: str | None = None) -> list[Branch]:
        """The branches of one repository or of all. One whose first run has not ended has an empty commit."""
        prefix = collection.repository_prefix(repository) if repository else "bs_"
        names = sorted(name for name in self._call("list_collections") if name.startswith(prefix))
        return [branch for branch in map(self.branch, names) if branch]

    def branch(self, name: str) -> Branch | None:
        """The branch that the collection of this name holds, if it exists and has been prepared."""
        if not self._call("has_collection", name):
            return None
        state = self._call("describe_collection", name).get("properties", {}).get(collection.STATE_PROPERTY)
        return msgspec.json.decode(state, type=Branch) if state else None

    def files(self, branch: Branch) -> dict[str, TeamFile]:
        """A branch's files, by path. Just after an update a file has two versions, of which the later counts."""
        closed = f"place == {collection.CLOSING} and generation <= {branch.generation}"
        found = list(self._rows(branch, closed, ["path", "file", "digests", "generation"], of_files=True))
        found.sort(key=lambda row: row["generation"])
        return {row["path"]: TeamFile(row["file"], row["digests"]) for row in found}

    def packed_vectors(self, branch: Branch, files: list[int]) -> Iterator[tuple[int, str]]:
        """Each file's key with one or more parts for `collection.unpack_vectors`."""
        for start in range(0, len(files), _KEYS_AT_ONCE):
            among = f"file in {files[start : start + _KEYS_AT_ONCE]}"
            for row in self._rows(branch, among, ["file", "packed"], of_files=True):
                yield row["file"], row["packed"]

    def nearest(self, branch: Branch, vector: Sequence[float], among: str, count: int) -> list[tuple[float, Row]]:
        return self._search(branch, "vector", vector, f'meaning != "" and {among}', count)

    def best_by_terms(self, branch: Branch, terms: str, among: str, count: int) -> list[tuple[float, Row]]:
        return self._search(branch, "bm25", terms, among, count)

    def chunks(self, branch: Branch, ids: list[int]) -> dict[int, Row]:
        fields = ["path", "name", "kind", "signature", "line", "first_line", "last_line", "text"]
        return {row["id"]: row for row in self._rows(branch, f"id in {ids}", fields)} if ids else {}

    def _search(self, branch: Branch, field: str, query: object, among: str, count: int) -> list[tuple[float, Row]]:
        (hits,) = self._call_loaded(
            "search",
            branch,
            data=[query],
            anns_field=field,
            filter=f"place >= 0 and generation <= {branch.generation} and {among}",
            limit=count,
            output_fields=["id", "file", "path", "name"],
            consistency_level=self.consistency,
        )
        return [(hit["distance"], {"id": hit["id"], **hit["entity"]}) for hit in hits]

    def _rows(self, branch: Branch, condition: str, fields: list[str], of_files: bool = False) -> Iterator[Row]:
        """Every row that meets a condition, in pages, since a plain query stops at 16,384.

        Files must be read as of the recorded generation, and not earlier.
        """
        options = {"filter": condition, "output_fields": fields, "consistency_level": self.consistency}
        if of_files:
            options |= {"partition_names": [collection.FILES_PARTITION], "consistency_level": "Strong"}
        pages = self._call_loaded("query_iterator", branch, batch_size=collection.PAGE_ROWS, **options)
        with self._explained(), closing(pages):
            while page := pages.next():
                yield from page

    def _call_loaded(self, method: str, branch: Branch, **options: Any) -> Any:
        try:
            return self._call(method, branch.collection, **options)
        except BackstoryError as error:
            if not re.search("not loaded|released", error.message):
                raise
        # milvus-lite forgets at each start what was loaded. A full server does not, and may refuse this to a reader.
        self._call("load_collection", branch.collection)
        return self._call(method, branch.collection, **options)

    def _call(self, method: str, *arguments: Any, **options: Any) -> Any:
        with self._explained():
            return getattr(self._client, method)(*arguments, timeout=self.call_seconds, **options)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn Milvus's errors into ours, without any credentials."""
        import grpc

        try:
            yield
        except (import_pymilvus().MilvusException, grpc.RpcError, OSError) as error:
            reason, token = str(getattr(error, "message", "") or error), self._settings.token.strip()
            if token:
                reason = reason.replace(token, MASK)
            reason = one_line(without_credentials(reason), 300)
            if re.search(r"(?i)unauthenticated|permission.den|auth check", reason):
                message = tr_later(
                    "The team index at {address} refused access ({reason}).", address=self.address, reason=reason
                )
                raise BackstoryError("team_denied", message, "Check team.token and its role.") from None
            in_use = "A local file serves one process at a time." if self.address.endswith(".db") else ""
            message = tr_later(
                "The team index at {address} is unreachable ({reason}).", address=self.address, reason=reason
            )
            raise BackstoryError(UNREACHABLE, message, in_use) from None


def connection_options(settings: TeamSettings) -> dict[str, Any]:
    """The arguments for `MilvusClient`. This connects to nothing, so it also serves to check the settings."""
    address = settings.milvus.strip()
    if address.endswith(".db") and "://" not in address:
        require_extra("team", "pymilvus", "milvus_lite")
        return {"uri": str(Path(address).expanduser().absolute()), "grpc_options": _NO_PROXY}
    if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d+)?/?", address):
        remedy = "Give http(s)://HOST:PORT or a file ending in .db. Credentials go in team.token."
        raise BackstoryError("bad_settings", "team.milvus is not an address.", remedy)  # it may hold a password
    require_extra("team", "pymilvus")
    options: dict[str, Any] = {"uri": address, "token": settings.token.strip(), "dedicated": True}
    if options["token"]:
        require_encryption(address, "team.token")
    if settings.ca_file:
        options["server_pem_path"] = os.path.expanduser(settings.ca_file)
    if urlsplit(address).hostname in LOOPBACK:
        options["grpc_options"] = _NO_PROXY
    return options


def import_pymilvus() -> Any:
    os.environ.setdefault("PYTHON_DOTENV_DISABLED", "1")  # else the import loads a nearby .env file into our settings
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    import pymilvus

    for name in ("pymilvus", "milvus_lite"):  # they log a traceback for each error that we go on to report
        logging.getLogger(name).setLevel(logging.CRITICAL)
    return pymilvus
