"""A conversation that belongs to no agent, and the means to save it."""

import json
import sys
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

import apsw

START = 1_780_000_000_000
INPUT, OUTPUT, CACHED = 10, 5, 100  # of every response


@dataclass
class Step:
    """One response: a reply, or a call with its result."""

    id: str
    time: int
    text: str = ""
    thought: str = ""
    tool: str = ""  # read, shell or edit
    path: str = ""
    command: str = ""
    old: str = ""
    new: str = ""
    output: str = ""

    @property
    def failed(self):
        return self.tool == "shell"

    def name(self, read, shell, edit):
        return {"read": read, "shell": shell, "edit": edit}[self.tool]

    def given(self, path="file_path", old="old_string", new="new_string", command="command"):
        if self.tool == "shell":
            return {command: self.command}
        return {path: self.path} | ({old: self.old, new: self.new} if self.tool == "edit" else {})


@dataclass
class Turn:
    id: str
    time: int
    prompt: str
    steps: list[Step]

    @property
    def calls(self):
        return self.steps[:-1]

    @property
    def reply(self):
        return self.steps[-1].text


@dataclass
class Session:
    id: str
    cwd: str
    turns: list[Turn]

    @property
    def time(self):
        return self.turns[0].time


def conversation(number=1, turns=3, cwd="/srv/shop", filler=lambda size: ""):
    """Each turn reads a file, runs a command that fails, edits the file and replies."""
    made = []
    for turn in range(turns):
        key, time, path = f"{number}x{turn}", START + number * 10**7 + turn * 10**4, f"{cwd}/price{turn}.py"
        steps = [
            Step(f"r{key}", time + 1000, thought=f"Look first.{filler(400)}", tool="read", path=path),
            Step(f"s{key}", time + 2000, tool="shell", command=f"pytest test_{turn}.py"),
            Step(f"e{key}", time + 3000, tool="edit", path=path, old=f"a + b{filler(200)}", new=f"a * b{filler(300)}"),
            Step(f"a{key}", time + 4000, text=f"Answer {key} 好了{filler(700)}"),
        ]
        for step, output in zip(
            steps, (f"def total():{filler(6000)}", f"1 failed{filler(1500)}", "Done"), strict=False
        ):
            step.output = output
        made.append(Turn(f"u{key}", time, f"Question {key} 价格{filler(200)}", steps))
    return Session(f"{number:08d}-0000-4000-8000-000000000000", cwd, made)


def iso(time):
    return datetime.fromtimestamp(time / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def dumps(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def native(home, elsewhere, on_windows):
    """The folder that an agent uses on this system."""
    return home / (on_windows if sys.platform == "win32" else elsewhere)


def save(path, content):
    """Text as it is, a `.jsonl` file from its records, anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str):
        content = "".join(dumps(line) + "\n" for line in content) if path.suffix == ".jsonl" else dumps(content)
    path.write_bytes(content.encode())
    return path


def save_rows(path, schema, **tables):
    """Add rows to a database, creating it from `schema` first if need be. Objects and lists become JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    is_new = not path.exists()
    with closing(apsw.Connection(str(path))) as db:
        db.execute("PRAGMA synchronous = OFF")
        with db:
            db.execute(schema if is_new else "")
            for table, rows in tables.items():
                for row in rows:
                    cells = [dumps(cell) if isinstance(cell, dict | list) else cell for cell in row]
                    db.execute(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(cells))})", cells)
    return path


def protobuf(*fields):
    """From pairs of a field's number and its integer, text or bytes."""
    data = b""
    for number, item in fields:
        item = item.encode() if isinstance(item, str) else item
        if isinstance(item, int):
            data += _varint(number << 3) + _varint(item)
        else:
            data += _varint(number << 3 | 2) + _varint(len(item)) + item
    return data


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def text(words):
    return {"type": "text", "text": words}


def blocks(step, names, **keys):
    """A response as Anthropic's API has it."""
    thinking = [{"type": "thinking", "thinking": step.thought}] if step.thought else []
    if not step.tool:
        return [text(step.text)]
    return [*thinking, {"type": "tool_use", "id": step.id, "name": step.name(*names), "input": step.given(**keys)}]


def function_call(step, name, **keys):
    """A call as OpenAI's Chat Completions API has it."""
    return {"id": step.id, "type": "function", "function": {"name": name, "arguments": dumps(step.given(**keys))}}


def tool_result(step, **more):
    return {"type": "tool_result", "tool_use_id": step.id, "content": step.output, "is_error": step.failed} | more
