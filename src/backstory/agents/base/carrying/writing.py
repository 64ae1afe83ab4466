"""A conversation that belongs to no agent, and the means to save it as a new session of one."""

import os
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from backstory.agents.base.agent import Machine
from backstory.agents.base.asking.processes import detached
from backstory.agents.base.values import Json
from backstory.core.files import UNFINISHED, save_text
from backstory.core.programs import command_line

# Budgets, in tokens. They leave most of the context window to the agent's own prompt and to the work that follows.
FOR_LARGE_MODELS = 80_000  # for an agent whose usual models take 200,000 or more
FOR_ANY_MODEL = 32_000

WAIT_SECONDS = 60  # for one of an agent's own commands


class NotSafe(Exception):
    """A session cannot be written for the agent. The message says why, as a clause."""


class Exchange(NamedTuple):
    """Masked text, and neither side is blank.

    Every API accepts such pairs. Calls would have to name tools that the agent has, with ids and, for some models,
    signed reasoning that only the provider can make.
    """

    prompt: str
    reply: str


class Copy(Struct, frozen=True):
    """A session to write. It has no usage and no model, since no model was asked."""

    machine: Machine
    folder: str  # without symbolic links, as the agent will see it
    version: str  # of the agent's program
    title: str
    time: int  # whole seconds in milliseconds. Every message must have just this time: see marks.py
    exchanges: list[Exchange]

    @property
    def moment(self) -> datetime:
        return datetime.fromtimestamp(self.time // 1000, UTC)

    @property
    def stamp(self) -> str:
        return f"{self.moment:%Y-%m-%dT%H:%M:%S}.000Z"

    def messages(self) -> Iterator[tuple[Literal["user", "assistant"], str]]:
        for prompt, reply in self.exchanges:
            yield "user", prompt
            yield "assistant", reply


class Written(NamedTuple):
    id: str
    log: str = ""
    is_listed: bool = True  # if not, it opens by its id, and the agent lists it from then on


def new_id() -> str:
    return str(uuid.uuid4())


def chained(records: Iterable[Json], key: str, parent_key: str) -> list[Json]:
    """The records, each with a new id and the id of the one before it."""
    linked: list[Json] = []
    for record in records:
        linked.append({**record, key: new_id(), parent_key: linked[-1][key] if linked else None})
    return linked


def json_lines(records: Iterable[Json]) -> str:
    return msgspec.json.Encoder().encode_lines(records).decode()


def save_log(path: Path, records: Iterable[Json]) -> str:
    """Write a JSON Lines file, whole or not at all, and return its path."""
    save_text(path, json_lines(records))
    return str(path)


def save_folder(path: Path, files: Mapping[str, str], *, staging: Path) -> None:
    """Write a folder, whole or not at all. It is put together in `staging`, where the agent looks for no session."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    unfinished = Path(tempfile.mkdtemp(UNFINISHED, ".", staging))
    try:
        for name, text in files.items():
            save_text(unfinished / name, text)
        os.rename(unfinished, path)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def output_of(program: str, *arguments: str, folder: str | None = None) -> str:
    """What one of an agent's own commands prints. It runs to its end even if we are interrupted or killed."""
    line, named = command_line(program, arguments), f"`{program} {arguments[0]}`"
    if not line:
        raise NotSafe(f"`{program}` is not on the PATH")
    environment = {**os.environ, "PWD": folder} if folder else None
    with tempfile.TemporaryFile() as output:  # a pipe would break when we are gone
        nowhere = subprocess.DEVNULL
        process = subprocess.Popen(
            line, stdin=nowhere, stdout=output, stderr=nowhere, cwd=folder, env=environment, **detached()
        )
        try:
            status = process.wait(WAIT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
            raise NotSafe(f"{named} did not end within {WAIT_SECONDS} seconds") from None
        if status:
            raise NotSafe(f"{named} failed with status {status}")
        output.seek(0)
        return output.read().decode(errors="replace")
