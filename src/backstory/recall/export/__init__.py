"""A session as one file, with its secrets masked."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal
from zlib import crc32

import msgspec
from msgspec import Struct

from backstory.core.errors import BackstoryError
from backstory.core.files import replacing
from backstory.core.home import Home
from backstory.core.redaction import redact
from backstory.core.text import short_id
from backstory.history.chunks import TALK_ROLES
from backstory.history.sessions import Session
from backstory.history.traces import remember_files
from backstory.history.transcripts import ALL_ROLES, Page, read_session

Format = Literal["markdown", "json", "html"]

SUFFIXES: dict[Format, str] = {"markdown": ".md", "json": ".json", "html": ".html"}


class ExportedSession(Struct):
    id: str
    path: str
    format: Format
    messages: int


class Document(Struct):
    name: str  # for its file
    pieces: Iterator[bytes]


def export_session(
    home: Home,
    session: Session,
    format: Format | None = None,
    *,
    to: Path | None = None,
    tools: bool = True,
    overwrite: bool = False,
) -> ExportedSession:
    """Write a session into the exports folder, or `to` a file or folder.

    With no format, the file's suffix decides, and otherwise it is Markdown.
    """
    by_suffix = {suffix: name for name, suffix in SUFFIXES.items()}
    format = format or by_suffix.get(to.suffix.lower() if to else "", "markdown")
    page = _masked_page(home, session, tools)
    if to is None:
        to, overwrite = home.data / "exports", True
        to.mkdir(mode=0o700, exist_ok=True)
    path = (to / _file_name(page.session, format) if to.is_dir() else to).resolve()
    if not path.parent.is_dir():
        raise BackstoryError(
            "no_folder", "There is no folder {parent}.", "Make it, or choose another place.", parent=path.parent
        )
    if path.exists() and not (overwrite and path.is_file()):
        raise BackstoryError(
            "file_exists", "{path} exists.", "Choose another name, or add --force to replace a file.", path=path
        )
    with replacing(path) as file:
        file.writelines(_render(page, format))
    remember_files(home, [(path, page.session.agent, page.session.id)])
    return ExportedSession(page.session.id, str(path), format, len(page.messages))


def session_document(home: Home, session: Session, format: Format, tools: bool) -> Document:
    """What `export_session` would write, for a caller that sends it elsewhere."""
    page = _masked_page(home, session, tools)
    return Document(_file_name(page.session, format), _render(page, format))


def _masked_page(home: Home, session: Session, tools: bool) -> Page:
    """The whole session with its secrets masked. `tools` adds tool calls, thinking and notes."""
    page = read_session(home, session, roles=ALL_ROLES if tools else TALK_ROLES)
    for name in ("cwd", "project", "branch", "model"):
        if text := getattr(page.session, name):
            setattr(page.session, name, redact(text))
    return page


def _render(page: Page, format: Format) -> Iterator[bytes]:
    """The file's bytes, a piece at a time."""
    if format == "json":
        return iter([msgspec.json.format(msgspec.json.encode({"session": page.session, "messages": page.messages}))])
    from backstory.recall.export.documents import as_html, as_markdown  # markdown-it is slow to import

    pieces = as_html(page) if format == "html" else as_markdown(page)
    return (piece.encode(errors="replace") for piece in pieces)


def _file_name(session: Session, format: Format) -> str:
    return safe_name(f"{session.source}-{short_id(session.id)}-{session.started:%Y-%m-%d}") + SUFFIXES[format]


def safe_name(text: str) -> str:
    """The text as a file's name. Ids come from logs, and may hold anything."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", text)
    return text if name == text and len(name) <= 150 else f"{name[:150]}-{crc32(text.encode(errors='replace')):08x}"
