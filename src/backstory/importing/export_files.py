"""Finding the lists of conversations in a data export, zipped or not, and reading them one conversation at a time."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from backstory.core.errors import BackstoryError
from backstory.core.translation import tr

# A large export has `conversations-000.json` and so on, or zips within its zip. A browser adds " (1)" to a name.
_PART = re.compile(r"(?i)conversations(?:[-_ (].*)?\.(json|zip)")
_SPACE = re.compile(r"\s*")
_READ_CHARS = 1 << 20
_MAX_CONVERSATION_CHARS = 256 << 20
_LONGEST_TOKEN = 16  # of those that are no string; an error further than this from the end is not one of a cut
_DECODER = json.JSONDecoder(strict=False)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)  # the last: a password


class Part(NamedTuple):
    """A file that holds a JSON list of conversations."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]


def export_files(folder: Path) -> list[Path]:
    """The files of an unpacked export, which is often in a folder of its own."""
    for pattern in ("*", "*/*"):
        if found := sorted(path for path in folder.glob(pattern) if is_export_file(path)):
            return found
    return []


def is_export_file(path: Path) -> bool:
    return bool(_PART.fullmatch(path.name)) and path.is_file()


def open_parts(files: list[Path], stack: ExitStack) -> list[Part]:
    """The parts in these files. The zips stay open until the stack is closed."""
    parts = []
    for path in files:
        part = Part(str(path), path.stat().st_size, partial(io.FileIO, path))
        parts += _unzipped(part, stack) if is_zip(path) else [part]
    return parts


def is_zip(path: Path) -> bool:
    """Whether it starts as a zip does. One whose download broke off is still a zip, and a damaged one."""
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _unzipped(outer: Part, stack: ExitStack, *, is_nested: bool = False) -> list[Part]:
    try:
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(outer.open())))
    except _ZIP_ERRORS as error:
        raise _damaged(outer, tr("the zip is incomplete or spoilt ({error})", error=error)) from None
    parts = []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        name = _PART.fullmatch(re.split(r"[/\\]", member.filename)[-1])
        part = Part(f"{member.filename} in {outer.name}", member.file_size, partial(archive.open, member))
        if name and name[1].lower() == "json":
            parts.append(part)
        elif name and not is_nested:
            parts += _unzipped(part, stack, is_nested=True)
    return parts


def items_in(part: Part) -> Iterator[tuple[str, int]]:
    """The JSON text of each item in a part's list, with the number of bytes read so far."""
    try:
        with part.open() as file:
            encoding = json.detect_encoding(file.read(4))
            file.seek(0)
            with io.TextIOWrapper(file, encoding) as text:
                for item in _ListReader(text).items():
                    yield item, file.tell()
    except UnicodeError:
        raise _damaged(part, tr("it is not UTF-8")) from None
    except (ValueError, *_ZIP_ERRORS) as error:
        raise _damaged(part, tr("it is damaged or cut short ({error})", error=error)) from None


def _damaged(part: Part, cause: str) -> BackstoryError:
    return BackstoryError(
        "bad_import",
        "{name} cannot be read: {cause}.",
        "Nothing was imported. Download the export again.",
        name=part.name,
        cause=cause,
    )


class _ListReader:
    """Reads a JSON list of any length, holding little more than one item."""

    def __init__(self, file: IO[str]) -> None:
        self._file, self._text, self._position, self._count = file, "", 0, 0

    def items(self) -> Iterator[str]:
        self._expect("[", "it does not start with a JSON list")
        while self._peek() != "]":
            if self._count:
                self._expect(",", f"it is cut short or damaged after conversation {self._count:,}")
            self._count += 1
            yield self._item()
        self._position += 1
        if self._peek():
            raise ValueError("it goes on after its list")

    def _item(self) -> str:
        if self._peek() == "]":
            raise ValueError("its list ends in a comma")
        while True:
            try:
                _, end = _DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or len(self._text) - error.pos < _LONGEST_TOKEN
                if not is_cut:
                    raise ValueError(f"conversation {self._count:,} is not valid JSON ({error.msg})") from None
                if not self._read_more():
                    raise ValueError(f"it is cut short in conversation {self._count:,}") from None
            else:
                start, self._position = self._position, end
                return self._text[start:end]

    def _peek(self) -> str:
        """The next character that is not space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._position)
            self._position = space.end() if space else self._position
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def _expect(self, character: str, otherwise: str) -> None:
        if self._peek() != character:
            raise ValueError(otherwise)
        self._position += 1

    def _read_more(self) -> bool:
        """Double what is held, so that a long item is parsed only a few times."""
        held = self._text[self._position :]
        if len(held) > _MAX_CONVERSATION_CHARS:
            raise ValueError(f"conversation {self._count:,} is over the limit of {_MAX_CONVERSATION_CHARS >> 20} MiB")
        more = self._file.read(max(_READ_CHARS, len(held)))
        self._text, self._position = held + more, 0
        return bool(more)
