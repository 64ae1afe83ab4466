"""Asking an agent's own model a question, on a fork of a session or in a new one, with no way to change anything.

An agent that can do this has a `fork.py`: see `abilities.Forker`.
"""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from backstory.agents.base.asking import own_runs
from backstory.agents.base.asking.processes import Finished, Programs
from backstory.agents.base.values import Json, decode
from backstory.core.errors import BackstoryError
from backstory.core.programs import command_line
from backstory.core.redaction import redact
from backstory.core.text import one_line
from backstory.core.translation import tr_later

# Set by an agent for the programs it starts, which we may be one of. With them a run would count as its child.
_INHERITED = re.compile(
    r"CLAUDECODE|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT)|\w+_SESSION_ID|CODEX_THREAD_ID|GEMINI_CLI"
    r"|BACKSTORY_\w+_(PASSPHRASE|KEY|TOKEN)"  # an agent can print its environment to its model
)


class Origin(Struct, frozen=True):
    """The session to fork."""

    id: str
    log: str
    cwd: str


class Tokens(Struct, frozen=True):
    input: int = 0  # without cached tokens
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class Answer(Struct, frozen=True):
    text: str
    tokens: Tokens | None = None  # None: the agent does not say
    model: str = ""
    cost_usd: float | None = None


class Run(Struct, frozen=True):
    """One question to an agent's program."""

    record: own_runs.RunRecord
    folder: Path  # ours, and emptied afterwards
    program: str
    programs: Programs
    prompt: str = ""
    schema: dict[str, Any] = {}
    origin: Origin | None = None

    @property
    def project(self) -> Path:
        """Where the session ran, whose settings may name its provider; else our folder."""
        return Path(self.origin.cwd) if self.origin and os.path.isdir(self.origin.cwd) else self.folder

    def file(self, name: str, content: object) -> str:
        """Write text, or anything else as JSON, into our folder."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else msgspec.json.encode(content))
        return str(path)

    def call(
        self, *arguments: str, folder: Path | None = None, prompt: bool = True, variables: Mapping[str, str] = {}
    ) -> Finished:
        """Run the agent's program, with the prompt on its standard input."""
        if not (command := command_line(self.program, arguments)):
            raise BackstoryError("no_model", "`{program}` is not on the PATH.", program=self.program)
        folder = folder or self.folder
        environment = {name: text for name, text in os.environ.items() if not _INHERITED.fullmatch(name)}
        environment |= {own_runs.VARIABLE: "1", "PWD": str(folder), **variables}
        # Agents read the file that an @path in a prompt names, whatever their tools. A backslash stops that.
        text = re.sub(r"(?<![\w\\])@", r"\\@", self.prompt) if prompt else ""
        return self.programs.run(command, folder, environment, text)

    def failure(self, finished: Finished, reason: str = "") -> BackstoryError:
        said = reason or "\n".join(redact(finished.errors.strip() or finished.output).strip().splitlines()[-6:])
        return BackstoryError(
            "agent_failed",
            "`{program}` gave no answer (exit {status}): {output}",
            program=self.program,
            status=finished.code,
            output=one_line(redact(said), 400) or tr_later("no output"),
        )

    def plain_answer(self, finished: Finished) -> Answer:
        if finished.code or not finished.output.strip():
            raise self.failure(finished)
        return Answer(finished.output)


def json_objects(output: str) -> list[Json]:
    """The objects in one JSON document, or in JSON Lines. Agents print notices in between."""
    document = re.search(r"(?m)^[{\[]", output)
    for pieces in ([output[document.start() :]] if document else [], output.split("\n")):
        found: list[Any] = []
        for piece in pieces:
            with suppress(ValueError, RecursionError):
                parsed = decode(piece)
                found += parsed if isinstance(parsed, list) else [parsed]
        if found:
            return [item for item in found if isinstance(item, dict)]
    return []


def last_event(events: list[Json], kind: str) -> Json:
    return next((event for event in reversed(events) if event.get("type") == kind), {})


def remove_tree(path: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(path)
