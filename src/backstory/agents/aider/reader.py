"""Aider's history: Markdown, with every run in one file.

Aider ends its own lines with two spaces, which tells them from a reply's headings and quotes.
"""

import os
import re
from hashlib import sha256
from zlib import crc32

from msgspec import Struct

from backstory.agents.base.patches import block_edits
from backstory.agents.base.reading import Reading
from backstory.agents.base.records import Edit
from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import milliseconds

_HEADER = re.compile(rb"# aider chat started at \d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
_FIRST_PROMPT = re.compile(rb"\n#### .*\n")
# The lines of one prompt, or one line of aider's own. The cost of tokens may be on the next.
_OWN_LINES = re.compile(r"\n(?:(####.*+(?<=  )(?>(?:\n####.*+(?<=  ))*))|(>(?: Tokens: .*+\nCost: )?.*+)(?<=  ))")
_MARKED_LINE = re.compile(r"(?m)^(?:####|>)(?: .*)?$")
_COUNT = re.compile(r" (\d[\d,]{0,12}(?:\.\d+)?)([kM]?) (sent|cache write|cache hit|received)")
_COST = re.compile(r"\$(\d+(?:\.\d+)?) (?:message|request)")
_UNITS = {"": 1, "k": 1000, "M": 10**6}


class Runs(Struct):
    spans: dict[str, tuple[int, int]] = {}


def read(reading: Reading) -> None:
    runs = reading.kept(Runs)
    with open(reading.log.path, "rb") as file:

        def fingerprints() -> dict[str, str]:
            data = reading.whole(reading.log.path)
            if not _HEADER.search(data) and data.strip():
                reading.skip("no line says `# aider chat started at`")
            runs.spans = _find_runs(data)
            return {key: str(crc32(memoryview(data)[start:end])) for key, (start, end) in runs.spans.items()}

        for run_id in reading.changed(fingerprints):
            start, end = runs.spans[run_id]
            file.seek(start)
            transcript = reading.transcript(run_id)
            transcript.head.cwd = os.path.dirname(reading.log.path)
            _Run(transcript).read(file.read(end - start).decode(errors="replace"))


def _find_runs(data: bytes) -> dict[str, tuple[int, int]]:
    """Runs with a prompt. There is no id, so one is made from how the run opens, which a move does not change."""
    starts = [found.start() for found in _HEADER.finditer(data)]
    starts = [start for start in starts if start <= 3 or data[start - 1] == 10]  # 3: after a byte-order mark
    spans = {}
    for start, end in zip(starts, [*starts[1:], len(data)], strict=False):
        if prompt := _FIRST_PROMPT.search(data, start, end):
            digest = sha256(b"".join(data[start : prompt.end()].split()))
            while (run_id := digest.hexdigest()[:16]) in spans:
                digest.update(b"again")
            spans[run_id] = (start, end)
    return spans


class _Run:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript, self.time, self.last_reply = transcript, 0, ""

    def read(self, run: str) -> None:
        run = run.replace("\r\n", "\n")
        if "  \n" not in run:  # an editor has stripped the ends of lines
            run = _MARKED_LINE.sub(r"\g<0>  ", run)
        elif (last := run.rpartition("\n")[2]).startswith(("#", ">")) and not last.endswith("  "):
            run = run.removesuffix(last)  # half written, and it would pass for part of a reply
        header, _, run = run.partition("\n")
        self.time = self.transcript.head.created = milliseconds(header.partition(" at ")[2][:19])
        first, *pieces = _OWN_LINES.split(f"\n{run}\n")
        self._written(first)
        for typed, said, written in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            if typed:
                self._typed(typed[5:-2].replace("  \n#### ", "\n"))
            else:
                self._said(said[1:].strip())
            if written:
                self._written(written)

    def _typed(self, text: str) -> None:
        if text != "<blank>":
            say = self.transcript.note if text.startswith(("/", "!")) else self.transcript.prompt
            say(text, self.time)

    def _written(self, text: str) -> None:
        if not self.transcript.entries:
            return  # before the first prompt, all is aider's own
        text = text.lstrip()
        while text.startswith("> ") and "  \n" in text:  # of its own long output, only the first line is marked
            output, _, text = text.partition("  \n")
            self.transcript.note(output[2:], self.time)
            text = text.lstrip()
        if text.startswith("<thinking-content-"):
            thought, _, rest = text.partition(">")[2].partition("</thinking-content-")
            self.transcript.think(thought, self.time)
            text = rest.partition(">")[2]
        self.transcript.reply(text, self.time)
        self.last_reply = text or self.last_reply

    def _said(self, line: str) -> None:
        transcript = self.transcript
        if line.startswith("Tokens: "):
            counts = {
                name: round(float(figure.replace(",", "")) * _UNITS[unit])
                for figure, unit, name in _COUNT.findall(line)
            }
            cached, written, cost = counts.get("cache hit", 0), counts.get("cache write", 0), _COST.search(line)
            transcript.spend(
                f"{transcript.head.id}:{len(transcript.usage)}",
                self.time,
                transcript.head.model,
                input=counts.get("sent", 0) - cached - written,
                output=counts.get("received"),
                cache_read=cached,
                cache_write=written,
                reported_cost=float(cost[1]) if cost else None,
            )
        elif line.startswith(("Model: ", "Main model: ", "Models: ")):
            transcript.head.model = line.partition(": ")[2].partition(" ")[0]
        elif line.startswith("Applied edit to "):
            transcript.edited("edit", _edits(line.removeprefix("Applied edit to "), self.last_reply), self.time)
        elif line.startswith(("Commit ", "Running ")):
            transcript.note(line, self.time)


def _edits(path: str, reply: str) -> list[Edit]:
    """A reply's edits to a file. It names the file, then fences either all of it or SEARCH/REPLACE blocks."""
    edits = []
    for section in f"\n{reply}\n".split(f"\n{path}\n")[1:]:
        fenced = (section.partition("\n")[2] if section.startswith("```") else section).partition("\n```\n")[0]
        if blocks := block_edits(path, fenced):
            edits += blocks
        elif section.startswith("```"):
            edits.append(Edit(path, new=fenced, kind="write"))
    return edits or [Edit(path)]
