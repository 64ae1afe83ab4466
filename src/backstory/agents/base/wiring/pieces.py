"""Backstory's entries in an agent's configuration.

An agent's `wiring.py` (`abilities.Wirer`) lists pieces. Each turns a file's text into the text with, or without, our
entry. They raise ValueError on a text that they cannot read, and leave whatever others wrote as it is.
"""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory.agents.base.agent import Machine
from backstory.agents.base.values import Json, objects
from backstory.agents.base.wiring import jsonc, toml

NAME = "backstory"
HOOK_SECONDS = 10  # a backstop: the hook ends itself much sooner
_OUR_HOOK = re.compile(r"""(?:^|[\s/\\"'])backstory(?:\.exe)?["']? hook\b[^;&|]*$""")


Command = str | list[str]  # a line for a shell, or a program and its arguments


class Launcher(Struct, frozen=True):
    """How an agent starts Backstory."""

    program: list[str]
    environment: dict[str, str] = {}  # what says where our files are: some agents pass almost none of theirs on
    platform: str = "linux"

    def hook(self, agent: str) -> list[str]:
        return [*self.program, "hook", agent, *(f"--env={name}={value}" for name, value in self.environment.items())]

    def hook_line(self, agent: str) -> str:
        if self.platform != "win32":
            return shlex.join(self.hook(agent))
        program, *words = self.hook(agent)
        program, *words = (word.replace("\\", "/") for word in (_without_spaces(program), *words))
        # PowerShell takes a line that opens with a quote for a string, and bash refuses its `&`. Both join the parts
        # of a word, so the quote opens after the drive: C:/"Program Files/backstory.exe"
        drive = program[: program.find("/") + 1]
        return " ".join([drive + _windows_word(program.removeprefix(drive)), *map(_windows_word, words)])


def _without_spaces(program: str) -> str:
    """The program in its folder's 8.3 name, which no shell needs quoted. Not every volume has such names."""
    if sys.platform != "win32" or " " not in program:
        return program
    import ctypes

    folder, name = os.path.split(program)
    short = ctypes.create_unicode_buffer(len(folder) * 2 + 260)
    if not ctypes.windll.kernel32.GetShortPathNameW(folder, short, len(short)):
        return program
    return os.path.join(short.value, name)


def _windows_word(word: str) -> str:
    """A word as cmd, PowerShell and Git Bash all read it. The last two expand `$` and backticks in double quotes."""
    if re.fullmatch(r"[\w/:.=-]+", word):
        return word
    return shlex.quote(word) if re.search("[$`]", word) else f'"{word}"'


class Server(Struct):
    """The MCP server, as a member of the object at `section`. What the user added to our entry stays."""

    path: Path
    launcher: Launcher
    section: str = "mcpServers"
    defaults: Json = {}
    one_list: bool = False  # the program and its arguments are both in `command`

    def add(self, text: str) -> str:
        entry = self._entry(text)
        started = self.started(text)
        if entry is not None and started is None:
            raise ValueError(f"it already has another server called `{NAME}`")
        given = started.program if started else ["mcp"]
        words = [*self.launcher.program, *given[given.index("mcp") :]]
        wanted: Json = {"command": words} if self.one_list else {"command": words[0], "args": words[1:]}
        if environment := {**(started.environment if started else {}), **self.launcher.environment}:
            wanted[self._environment_key] = environment
        if entry is None:
            return self._put(text, [], {**self.defaults, **wanted})
        for key, value in wanted.items():
            if entry.get(key) != value:
                text = self._put(text, [key], value)
        return text

    def remove(self, text: str) -> str:
        return self._remove(text) if self.started(text) else text

    def is_current(self, text: str) -> bool:
        return self.started(text) is not None

    def started(self, text: str) -> Launcher | None:
        """The whole command that the agent runs, if our entry is there."""
        entry = self._entry(text)
        if not isinstance(entry, dict):
            return None
        parts = (entry.get("command"), entry.get("args", []))
        words = [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]
        if "mcp" not in words or not any(NAME in word for word in words[: words.index("mcp")]):
            return None
        environment = entry.get(self._environment_key)
        return Launcher(words, environment if isinstance(environment, dict) else {})

    @property
    def _environment_key(self) -> str:
        return "environment" if self.one_list else "env"

    def _entry(self, text: str) -> Any:
        return jsonc.get(text, [self.section, NAME])

    def _put(self, text: str, keys: list[str], value: Any) -> str:
        return jsonc.put(text, [self.section, NAME, *keys], value)

    def _remove(self, text: str) -> str:
        return jsonc.remove(text, [self.section, NAME])


class TomlServer(Server):
    """The MCP server, as a table in a TOML file."""

    def _entry(self, text: str) -> Any:
        servers = toml.parse(text).get(self.section, {})
        if not isinstance(servers, dict):
            raise ValueError(f"`{self.section}` is not a table")
        return servers.get(NAME)

    def _put(self, text: str, keys: list[str], value: Any) -> str:
        return toml.put(text, [self.section, NAME, *keys], value)

    def _remove(self, text: str) -> str:
        return toml.remove(text, [self.section, NAME])


class Hook(Struct):
    """One command in the list for an event. Most agents wrap commands in groups, each with a matcher."""

    path: Path
    event: str
    entry: Json
    matcher: str = ""
    grouped: bool = True
    required: Json = {}  # keys at the top of the file
    former_matcher: str = ""  # what an earlier setup wrote; any other is the user's own choice

    def add(self, text: str) -> str:
        for key, value in self.required.items():
            if not jsonc.get(text, [key]):
                text = jsonc.put(text, [key], value)
        if self.is_current(text):
            place = self._ours(text)
            for key in ("command", "shell"):
                if key in self.entry:
                    text = jsonc.put(text, [*place, key], self.entry[key])
            return text
        text = self.remove(text)
        group = {**({"matcher": self.matcher} if self.matcher else {}), "hooks": [self.entry]}
        return jsonc.put(text, ["hooks", self.event, len(self._listed(text))], group if self.grouped else self.entry)

    def remove(self, text: str) -> str:
        while place := self._ours(text):
            is_alone = self.grouped and len(jsonc.get(text, place[:-1])) == 1
            text = jsonc.remove(text, place[:-2] if is_alone else place)
        return text

    def is_current(self, text: str) -> bool:
        """Whether our command is there, for all that this version listens to."""
        place = self._ours(text)
        if place and self.former_matcher:
            return bool(jsonc.get(text, [*place[:-2], "matcher"]) != self.former_matcher)
        return bool(place)

    def commands(self, text: str) -> list[Command]:
        place = self._ours(text)
        return [jsonc.get(text, [*place, "command"])] if place else []

    def _listed(self, text: str) -> list[Any]:
        listed = jsonc.get(text, ["hooks", self.event])
        if not isinstance(listed, list | None):
            raise ValueError(f"`hooks.{self.event}` is not a list")
        return listed or []

    def _ours(self, text: str) -> list[str | int]:
        for number, item in enumerate(self._listed(text)):
            entries = objects([item])
            if entries and self.grouped:
                entries = objects(entries[0].get("hooks"))
            for entry in entries:
                if _OUR_HOOK.search(re.sub(r""" (?:'--env=[^']*'|"--env=[^"]*")""", "", str(entry.get("command")))):
                    inner = ["hooks", item["hooks"].index(entry)] if self.grouped else []
                    return ["hooks", self.event, number, *inner]
        return []


class OwnFile(Struct):
    """A file that is wholly ours, such as a plugin."""

    path: Path
    content: str
    command_pattern: str  # its one group is the hook's command, as JSON
    mark: str = "Written by `backstory setup`"

    def add(self, text: str) -> str:
        if text and self.mark not in text:
            raise ValueError("Backstory did not write it")
        return self.content

    def remove(self, text: str) -> str:
        return "" if self.mark in text else text

    def is_current(self, text: str) -> bool:
        """Whether the file is as this version writes it, wherever the program is."""
        written, wanted = (re.sub(self.command_pattern, "", each).split() for each in (text, self.content))
        return written == wanted

    def commands(self, text: str) -> list[Command]:
        return [json.loads(found) for found in re.findall(self.command_pattern, text)] if self.mark in text else []


Piece = Server | Hook | OwnFile


class Wiring(Struct):
    pieces: Sequence[Piece]
    advice: str = ""  # what the user must still do
    is_editor: bool = False  # it starts the server in the home folder, and names the project in MCP roots


def is_installed(machine: Machine, program: str, *traces: Path) -> bool:
    return any(path.exists() for path in traces) or bool(shutil.which(program, path=machine.environment.get("PATH")))


def command_hook(launcher: Launcher, agent: str, timeout: int = HOOK_SECONDS) -> Json:
    return {"type": "command", "command": launcher.hook_line(agent), "timeout": timeout}


def script(path: Path, launcher: Launcher, agent: str, body: str) -> OwnFile:
    """A plugin in JavaScript, whose `body` can call `ask(event)` for the text to add."""
    opening = _SCRIPT % (json.dumps(launcher.hook(agent), ensure_ascii=False), HOOK_SECONDS * 1000)
    return OwnFile(path, opening + body, command_pattern=r"\.\.\.words\] = (.+)")


_SCRIPT = """\
// Written by `backstory setup`, which replaces it. `backstory setup --remove` deletes it.
import { execFile } from "node:child_process"

const [program, ...words] = %s

// Resolves to the text for the model, or to "" whatever goes wrong.
const ask = (event) =>
  new Promise((resolve) => {
    const child = execFile(program, words, { timeout: %d, windowsHide: true }, (_, output) => resolve(output))
    child.stdin.on("error", () => {}).end(JSON.stringify(event))
  })
    .then((output) => JSON.parse(output).additionalContext ?? "")
    .catch(() => "")

"""
