"""The Cursor editor's store: one key-value table for all projects, often of several gigabytes.

Keys are selected by range, since `LIKE` would scan the table.
"""

from functools import cached_property
from pathlib import Path

from msgspec import Struct

from backstory.agents.base.editors import workspace_databases
from backstory.agents.base.folders import uri_path
from backstory.agents.base.formats.workspaces import item, workspace_folder
from backstory.agents.base.reading import Reading
from backstory.agents.base.sqlite import Detail, columns, fingerprints, named_rows, read_only
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, arguments, decode, dig, milliseconds, number, objects, text_at, text_of
from backstory.agents.cursor.bubbles import Bubble, add_bubble, ordered_bubbles
from backstory.core.database import EXPECTED_ERRORS, Database, rows, value

_RANK = 3
_TABLE = "cursorDiskKV"
_BUBBLES = Detail(
    _TABLE,
    summary="max(rowid), sum(octet_length(value))",
    owner="iif(key GLOB 'bubbleId:*', substr(key, 10, instr(substr(key, 10), ':') - 1), '')",
    belongs="key >= 'bubbleId:' || ?1 || ':' AND key < 'bubbleId:' || ?1 || ';'",
)
_CONVERSATIONS = f"""
    SELECT substr(key, 14), rowid, octet_length(value) FROM {_TABLE}
    WHERE key > 'composerData:' AND key < 'composerData;'"""


class Links(Struct):
    parents: dict[str, str] = {}  # an older child does not name its parent


def read(reading: Reading) -> None:
    with read_only(reading.log.path) as db:
        if columns(db, _TABLE):
            store = _Store(reading, db)
            for session_id in reading.changed(store.fingerprints):
                with reading.record():
                    store.read(session_id)


class _Store:
    def __init__(self, reading: Reading, db: Database) -> None:
        self.reading, self.db, self.parents = reading, db, reading.kept(Links).parents

    def fingerprints(self) -> dict[str, str]:
        headers = named_rows(self.db, "composerHeaders", "composerId lastUpdatedAt")
        updated = {header.get("composerId"): number(header.get("lastUpdatedAt")) for header in headers}
        listed = sorted((updated.get(key, 0), rowid, size, key) for key, rowid, size in rows(self.db, _CONVERSATIONS))
        marks = {key: f"{time}:{rowid}:{size}" for time, rowid, size, key in listed if size}
        return fingerprints(self.reading, self.db, marks, [_BUBBLES])

    def read(self, session_id: str) -> None:
        data = value(self.db, f"SELECT CAST(value AS BLOB) FROM {_TABLE} WHERE key = ?", f"composerData:{session_id}")
        conversation = decode(data) if data else None
        if not conversation:
            return
        sql = f"SELECT substr(key, length(?1) + 11), rowid, CAST(value AS BLOB) FROM {_TABLE} WHERE {_BUBBLES.belongs}"
        if not (bubbles := ordered_bubbles(self.reading, conversation, rows(self.db, sql, session_id))):
            return  # most are drafts that were never sent
        self.reading.transcripts.pop(session_id, None)
        transcript = self.reading.transcript(session_id)
        self._describe(transcript, conversation)
        self.reading.each(bubbles, lambda bubble: add_bubble(transcript, bubble, self._content))
        transcript.head.rank = _RANK if transcript.entries else -1
        billed = conversation.get("usageData")
        if isinstance(billed, dict) and not transcript.usage:
            for model, spent in billed.items():
                cost = number(dig(spent, "costInCents")) / 100
                transcript.spend_total(f"{session_id}:{model}", [], model, (0, 0, 0, 0), cost)
        for child in _children(conversation, bubbles):
            if child not in self.parents and child != session_id:
                self.parents[child] = session_id
                self.read(child)

    def _content(self, key: str) -> str | None:
        data: bytes | None = value(self.db, f"SELECT CAST(value AS BLOB) FROM {_TABLE} WHERE key = ?", key)
        return None if data is None else data.decode(errors="replace")

    def _describe(self, transcript: Transcript, conversation: Json) -> None:
        head, model = transcript.head, text_at(conversation, "modelConfig", "modelName")
        header = self._header(head.id)
        head.title = text_at(conversation, "name") or text_at(header, "name")
        head.model = "" if model == "default" else model
        head.created = milliseconds(conversation.get("createdAt"))
        head.updated = milliseconds(conversation.get("lastUpdatedAt"))
        named = [text_at(about, "subagentInfo", "parentComposerId") for about in (conversation, header)]
        if parent := named[0] or named[1] or self.parents.get(head.id):
            head.parent, head.relation = parent, "child"
        places = [about.get("workspaceIdentifier") for about in (conversation, header)]
        head.cwd = uri_path(dig(places[0], "uri")) or uri_path(dig(places[1], "uri"))
        workspace = text_at(header, "workspaceId") or text_at(places[1], "id") or text_at(places[0], "id")
        if not head.cwd and (workspace := workspace or self._listing_workspaces.get(head.id, "")):
            head.cwd = workspace_folder(self.reading, Path(self.reading.log.root, "workspaceStorage", workspace))

    def _header(self, session_id: str) -> Json:
        for row in named_rows(self.db, "composerHeaders", "workspaceId value", "WHERE composerId = ?", session_id):
            about = row.get("value")
            about = arguments(about.decode(errors="replace") if isinstance(about, bytes) else about)
            return (about if isinstance(about, dict) else {}) | {"workspaceId": row.get("workspaceId")}
        return self._listed_headers.get(session_id, {})

    @cached_property
    def _listed_headers(self) -> dict[str, Json]:
        listed = objects(dig(item(self.reading, self.db, "composer.composerHeaders"), "allComposers"))
        return {text_at(header, "composerId"): header for header in listed}

    @cached_property
    def _listing_workspaces(self) -> dict[str, str]:
        """Each conversation's workspace. Before version 3, only a workspace's own database listed them."""
        found: dict[str, str] = {}
        for log in workspace_databases(self.reading.log.root):
            try:
                with read_only(log.path) as db:
                    about = item(self.reading, db, "composer.composerData")
            except EXPECTED_ERRORS:
                continue  # reported for that log
            ids = [text_at(header, "composerId") for header in objects(dig(about, "allComposers"))]
            found |= dict.fromkeys([*ids, *text_at(about, "selectedComposerIds").split()], Path(log.path).parent.name)
        return found


def _children(conversation: Json, bubbles: list[Bubble]) -> list[str]:
    calls = [call for bubble in bubbles if (call := bubble.tool_former_data) and (call.name or "").startswith("task")]
    return [*text_of(conversation.get("subagentComposerIds")).split(), *(f"task-{call.tool_call_id}" for call in calls)]
