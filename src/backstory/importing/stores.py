"""The SQLite stores of other memory tools, as the fields of cards. They are only read."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from backstory.agents.base.agent import Machine
from backstory.agents.base.sqlite import columns, named_rows, read_only
from backstory.agents.base.values import Json, decode, milliseconds, number, readable, text_at
from backstory.cards.model import TYPES, moment
from backstory.cards.validation import MAX_LIST_ITEMS
from backstory.cards.vault.notes import id_for
from backstory.core.database import Database
from backstory.core.errors import BackstoryError
from backstory.core.paths import is_windows_path

DELETED = "deleted"  # in place of the fields of a card that its tool no longer shows
_OBSERVED_IMPORTANCE = 2  # a model noted it in passing, where other cards were saved on purpose


class Tool(NamedTuple):
    label: str
    variable: str  # names its folder, if it has one
    folders: tuple[str, ...]  # below the home folder, under its present and earlier names
    file: str
    table: str  # by this table and this column its store is known
    column: str
    read: Callable[[Database], Iterator[Json]]


def installed_stores(machine: Machine) -> list[Path]:
    paths = (machine.folder(tool.variable, folder) / tool.file for tool in TOOLS for folder in tool.folders)
    return [path for path in dict.fromkeys(paths) if path.is_file()]


def store_in(folder: Path) -> Path | None:
    return next((folder / tool.file for tool in TOOLS if (folder / tool.file).is_file()), None)


def read_store(path: Path) -> tuple[str, list[Json]]:
    """The label of the tool whose store this is, and the fields of its cards."""
    try:
        with read_only(str(path)) as db:
            for tool in TOOLS:
                if tool.column in columns(db, tool.table):
                    return tool.label, list(tool.read(db))
    except apsw.Error as error:
        raise BackstoryError(
            "bad_import", "{path} cannot be read: {error}.", "Nothing was imported.", path=path, error=str(error)
        ) from None
    labels = ", ".join(tool.label for tool in TOOLS)
    raise BackstoryError(
        "unknown_import", "{path} is a database, but of none of these: {labels}.", path=path, labels=labels
    )


def _engram(db: Database) -> Iterator[Json]:
    wanted = "id content wing room source_session_id importance created_at insight_type superseded_by deleted_at"
    for row in named_rows(db, "insights", wanted):
        if row.get("deleted_at"):
            yield {"id": row["id"], DELETED: True}
            continue
        created = text_at(row, "created_at")
        yield {
            "id": row["id"],
            "body": row["content"],
            "tags": ["engram"],
            "category": row.get("room"),
            "type": row.get("insight_type") if row.get("insight_type") in TYPES else None,
            "importance": min(max(number(row["importance"]), 0), 5) if row.get("importance") is not None else None,
            "project": row.get("wing"),
            "session": row.get("source_session_id"),
            "status": "superseded" if row.get("superseded_by") else "active",
            "successor": row.get("superseded_by"),
            "created": _time(f"{created}Z" if re.fullmatch(r"[\d-]+ [\d:.]+", created) else created),  # SQLite's is UTC
        }


def _memhub(db: Database) -> Iterator[Json]:
    wanted = """id project category title summary tags related_files context_text root_cause solution_core
        code_payload extra_payload session_id status superseded_by consolidated_into time_created time_updated"""
    for row in named_rows(db, "knowledge_items", wanted):
        successor = row.get("superseded_by") or row.get("consolidated_into")
        status = row.get("status") or "active"
        if status not in ("active", "superseded", "consolidated"):
            yield {"id": row["id"], DELETED: True}
            continue
        yield {
            "id": row["id"],
            "title": row["title"],
            "body": _memhub_body(row),
            "tags": [*_listed(row.get("tags")), "memhub"],
            "category": None if row.get("category") == "default" else row.get("category"),
            "project": row.get("project"),
            "about": _in_project(_listed(row.get("related_files")), text_at(row, "project")),
            "session": row.get("session_id"),
            "status": status,
            "successor": successor,
            "created": _time(row.get("time_created")),
            "updated": _time(row.get("time_updated")),
        }


def _memhub_body(row: Json) -> str:
    """Its text is in parts. `summary` and `solution_core` are often only the starts of others."""
    parts = [text_at(row, name) for name in ("context_text", "root_cause")]
    parts += [text_at(row, "code_payload") or text_at(row, "solution_core"), readable(_json(row.get("extra_payload")))]
    summary = text_at(row, "summary")
    return _paragraphs("" if any(summary in part for part in parts) else summary, *parts)


def _claude_mem(db: Database) -> Iterator[Json]:
    listed = named_rows(db, "sdk_sessions", "memory_session_id content_session_id")
    sessions = {row.get("memory_session_id"): row.get("content_session_id") for row in listed}
    shared = "id memory_session_id project merged_into_project created_at_epoch"

    def common(table: str, row: Json) -> Json:
        project = text_at(row, "merged_into_project") or text_at(row, "project")
        return {
            "id": id_for(f"claude-mem {table} {row['id']} {row.get('created_at_epoch')}"),
            "importance": _OBSERVED_IMPORTANCE,
            "project": project.partition("/")[0],  # in a worktree it is `project/worktree`
            "session": sessions.get(row.get("memory_session_id")),
            "created": _time(row.get("created_at_epoch")),
        }

    wanted = f"{shared} type title subtitle narrative text facts concepts files_modified"
    for row in named_rows(db, "observations", wanted):
        fields = common("observations", row)
        facts = "\n".join(f"- {fact}" for fact in _listed(row.get("facts")))
        yield fields | {
            "title": row.get("title"),
            "body": _paragraphs(text_at(row, "subtitle"), text_at(row, "narrative") or text_at(row, "text"), facts),
            "tags": [*_listed(row.get("concepts")), "claude-mem"],
            "category": row.get("type"),
            "about": _in_project(_listed(row.get("files_modified")), fields["project"]),
        }
    for row in named_rows(db, "session_summaries", f"{shared} learned completed notes"):
        if text_at(row, "learned").strip():  # the rest of a summary retells the session, which history has
            body = _paragraphs(*(text_at(row, name) for name in ("learned", "completed", "notes")))
            yield common("session_summaries", row) | {"body": body, "tags": ["claude-mem"], "type": "episodic"}


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip() for text in texts if text.strip())


def _json(cell: Any) -> Any:
    """The JSON in a cell, or else the cell."""
    try:
        return decode(cell) if isinstance(cell, str) else cell
    except (ValueError, RecursionError):
        return cell


def _listed(cell: Any) -> list[str]:
    found = _json(cell)
    return [str(item) for item in (found if isinstance(found, list) else [found]) if item]


def _time(stamp: Any) -> str | None:
    time = milliseconds(stamp)
    return moment(time).isoformat() if time else None


def _in_project(paths: list[str], project: str) -> list[str]:
    """The paths from the project's folder. These tools know a project only by that folder's name."""
    found = []
    for path in (path.replace("\\", "/") for path in paths):
        is_absolute = path.startswith(("/", "~")) or is_windows_path(path)
        found.append(path.partition(f"/{project}/")[2] if is_absolute else path)
    return list(filter(None, found))[:MAX_LIST_ITEMS]


TOOLS = (
    Tool("Engram", "", (".engram",), "index.sqlite", "insights", "wing", _engram),
    Tool(
        "MemHub",
        "MEMHUB_HOME",
        (".memhub", ".memory-hub", ".exobrain"),
        "memory.db",
        "knowledge_items",
        "title",
        _memhub,
    ),
    Tool(
        "claude-mem",
        "CLAUDE_MEM_DATA_DIR",
        (".claude-mem",),
        "claude-mem.db",
        "observations",
        "created_at_epoch",
        _claude_mem,
    ),
)
