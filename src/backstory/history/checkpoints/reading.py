"""Reading a checkout's checkpoints into the archive, through the readers of the agents that wrote them."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, field

from backstory.agents.base.abilities import reader_of
from backstory.agents.base.agent import Agent, Log, Machine
from backstory.agents.base.formats.entire import CheckpointedSession, checkpoint_tips, log_of, sessions_since
from backstory.agents.base.reading import BAD_RECORD, MAX_DOCUMENT_BYTES, Cursor, Reading
from backstory.agents.base.transcript import Transcript
from backstory.agents.registry import enabled_agents, tools_of
from backstory.core.database import Database
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress
from backstory.core.text import one_line
from backstory.core.translation import tr
from backstory.history.checkpoints.following import changed_checkouts, commits_read, follow, stamp_of
from backstory.history.checkpoints.paths import map_to_checkout
from backstory.history.ingest.imports import Result, store_sessions
from backstory.history.ingest.merge import CHECKPOINT_RANK

_SESSION_ID = re.compile(r"\w[\w.-]{0,150}", re.ASCII)  # it becomes the name of a file


class CheckpointsRead(Struct):
    results: Counter[Result] = field(default_factory=Counter)
    authors: Counter[str] = field(default_factory=Counter)  # each one's number of sessions
    skipped: list[tuple[str, str]] = []  # a checkpoint, and why


def import_checkpoints(
    home: Home, db: Database, checkout: str, progress: Progress, *, only_new: bool = False, dry_run: bool = False
) -> CheckpointsRead:
    """Store the sessions in a checkout's checkpoints, and follow it from now on. Writing needs the archive's lock."""
    stamp, tips = stamp_of(checkout), checkpoint_tips(checkout)
    known = commits_read(db, checkout) if only_new else []
    new_tips = [ref for ref, commit in tips.items() if commit not in known]
    sessions = sessions_since(checkout, new_tips, known) if new_tips else []
    read = CheckpointsRead()
    read.results = store_sessions(home, db, _transcripts(home, checkout, sessions, read, progress), dry_run=dry_run)
    if not dry_run:
        follow(db, checkout, stamp, sorted(set(tips.values())))
    return read


def read_fetched(home: Home, db: Database, progress: Progress) -> list[str]:
    """Import what is new in the followed checkouts, with the archive's lock. Returns what went wrong."""
    problems = []
    for checkout in changed_checkouts(db):
        if not os.path.exists(os.path.join(checkout, ".git")):  # it may be back later, as on a disk that is unplugged
            follow(db, checkout, stamp_of(checkout), commits_read(db, checkout))
            continue
        try:
            import_checkpoints(home, db, checkout, progress, only_new=True)
        except BackstoryError as error:
            remedy = tr("`backstory import --stop` with its path stops following it.")
            problems.append(
                tr(
                    "The new checkpoints in {checkout} could not be read: {error} {remedy}",
                    checkout=checkout,
                    error=error,
                    remedy=remedy,
                )
            )
    return problems


def _transcripts(
    home: Home, checkout: str, sessions: list[CheckpointedSession], read: CheckpointsRead, progress: Progress
) -> Iterator[tuple[str, Transcript]]:
    agents = {name: agent for agent in enabled_agents(home) for name in agent.entire_names}
    for done, session in enumerate(sessions):
        progress(tr("Importing checkpoints"), done, len(sessions))
        try:
            agent = _agent_of(session, agents)
            transcripts = _read_log(agent, checkout, session)
        except BAD_RECORD as error:
            read.skipped.append((tr("checkpoint {id}", id=session.fullest.id), one_line(str(error), 200)))
            continue
        for transcript in transcripts:
            head = transcript.head
            head.own, head.author, head.rank = False, one_line(session.author, 80), CHECKPOINT_RANK
            head.branch = head.branch or session.fullest.metadata.branch
            map_to_checkout(transcript, checkout, session.files)
            read.authors[head.author or "unknown"] += 1
            yield agent.name, transcript


def _agent_of(session: CheckpointedSession, agents: dict[str, Agent]) -> Agent:
    """The agent whose reader takes the session's log, or a ValueError that says why none can."""
    metadata, size = session.fullest.metadata, session.fullest.size
    if not _SESSION_ID.fullmatch(metadata.session_id):
        raise ValueError(tr("Its metadata.json is missing or damaged."))
    if not size:
        raise ValueError(tr("Its log is empty, or not in this clone."))
    if size > MAX_DOCUMENT_BYTES:
        raise ValueError(
            tr(
                "Its log has {size} MiB; the limit is {limit}.",
                size=size >> 20,
                limit=MAX_DOCUMENT_BYTES >> 20,
            )
        )
    if metadata.agent not in agents:
        raise ValueError(
            tr("The checkpoints of {agent!r} are not read, or that source is disabled.", agent=metadata.agent)
        )
    return agents[metadata.agent]


def _read_log(agent: Agent, checkout: str, session: CheckpointedSession) -> list[Transcript]:
    """Read the log in an empty home, so that nothing in it can lead the reader to the user's own files."""
    content, suffix = log_of(checkout, session.fullest)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, agent.entire_folder, session.fullest.metadata.session_id + suffix)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        log, machine = Log(str(path), scratch, len(content), 0, ""), Machine(Path(scratch), {})
        reading = Reading(log, agent.name, machine, Cursor(), {}, tools_of(agent.name))
        reading.in_one_pass = True
        reader_of(agent).read(reading)
    if not any(transcript.entries for transcript in reading.transcripts.values()):
        raise ValueError(f"Its log holds no messages. {reading.cursor.skipped.reason}")
    return list(reading.transcripts.values())
