"""Importing sessions: the conversations in a data export, and a repository's checkpoints."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from backstory.agents.base.abilities import export_reader_of
from backstory.agents.base.agent import Agent
from backstory.agents.base.reading import BAD_RECORD
from backstory.agents.base.records import Head
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import Json, decode
from backstory.agents.registry import chat_services, tools_of
from backstory.core.database import Database
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress
from backstory.core.projects import Project, identify
from backstory.core.translation import tr
from backstory.history.checkpoints.following import checkout_of, is_followed, unfollow
from backstory.history.checkpoints.reading import import_checkpoints
from backstory.history.ingest.imports import store_sessions
from backstory.history.store import history_lock, open_history, reader
from backstory.importing.export_files import Part, items_in, open_parts
from backstory.importing.report import ImportJob, ImportReport

_LOCK_SECONDS = 60
_ITEMS_TRIED = 20  # to tell whose export it is


def import_export(job: ImportJob, files: list[Path]) -> ImportReport:
    """Import the conversations in these files, none of them unless all the files are sound."""
    skipped: list[tuple[str, str]] = []
    with ExitStack() as stack:
        parts = open_parts(files, stack)
        services = _check(job.path, parts, job.progress)
        with _archive(job.home, job.dry_run) as db:
            results = store_sessions(job.home, db, _conversations(parts, skipped, job.progress), dry_run=job.dry_run)
    label = tr("{services} export", services=" and ".join(services))
    report = ImportReport(kind="chats", label=label, path=str(job.path), dry_run=job.dry_run)
    report.count_sessions(results, skipped)
    return report


def import_repository(job: ImportJob, repository: Project) -> ImportReport:
    checkout = checkout_of(repository)
    with _archive(job.home, job.dry_run) as db:
        read = import_checkpoints(job.home, db, checkout, job.progress, dry_run=job.dry_run)
    report = ImportReport(kind="checkpoints", label=tr("Entire checkpoints"), path=checkout, dry_run=job.dry_run)
    report.count_sessions(read.results, read.skipped)
    report.authors = dict(read.authors.most_common())
    return report


def known_services() -> str:
    """The chat services whose exports can be read, as a choice in words."""
    return f" {tr('or')} ".join(service.label for service in chat_services())


def stop_following(home: Home, path: Path) -> str:
    """Read no more of a repository's checkpoints. Returns its checkout."""
    checkout = checkout_of(identify(path)) or str(path)
    if not is_followed(reader(home), checkout):
        raise BackstoryError("not_found", "The checkpoints in {path} are not followed.", path=path)
    with _archive(home, dry_run=False) as db:
        unfollow(db, checkout)
    return checkout


@contextmanager
def _archive(home: Home, dry_run: bool) -> Iterator[Database]:
    if dry_run:
        yield reader(home)
        return
    with history_lock(home, _LOCK_SECONDS), closing(open_history(home)) as db:
        yield db


def _check(path: Path, parts: list[Part], progress: Progress) -> list[str]:
    """Read every part to its end, and return the labels of the services that they are from."""
    labels: dict[str, None] = {}
    count = 0
    for _, number, item in _items(parts, progress, tr("Checking the export (MB)")):
        count += 1
        if number <= _ITEMS_TRIED:
            with suppress(*BAD_RECORD):
                labels[_service_of(decode(item)).label] = None
        if not labels and number == _ITEMS_TRIED:
            break
    if not labels:
        is_empty = parts and not count
        message = "{path} holds no conversations." if is_empty else "{path} is not a data export of {services}."
        raise BackstoryError("unknown_import", message, "Nothing was imported.", path=path, services=known_services())
    return list(labels)


def _conversations(
    parts: list[Part], skipped: list[tuple[str, str]], progress: Progress
) -> Iterator[tuple[str, Transcript]]:
    for part, number, item in _items(parts, progress, tr("Importing conversations (MB)")):
        try:
            conversation = decode(item)
            service = _service_of(conversation)
            transcript = Transcript(Head("", service.name))
            transcript.tools = tools_of(service.name)
            export_reader_of(service).read(conversation, transcript)
            if not transcript.head.id:
                raise ValueError("it has no id")
        except BAD_RECORD as error:
            where = tr("conversation {number:,} of {name}", number=number, name=part.name)
            skipped.append((where, tr("It cannot be read: {error}.", error=error)))
        else:
            yield service.name, transcript


def _items(parts: list[Part], progress: Progress, task: str) -> Iterator[tuple[Part, int, str]]:
    """Each conversation's JSON, with its part and its number there."""
    done, total = 0, sum(part.size for part in parts)
    for part in parts:
        for number, (item, position) in enumerate(items_in(part), 1):
            progress(task, (done + position) >> 20, total >> 20)
            yield part, number, item
        done += part.size


def _service_of(conversation: Json) -> Agent:
    for service in chat_services():
        if isinstance(conversation, dict) and export_reader_of(service).recognises(conversation):
            return service
    raise ValueError("it has no messages in a form that is known")
