"""What a session has been told. Each hook is a new process, so this is kept in small files in the cache."""

import re
import time
from contextlib import suppress
from pathlib import Path
from zlib import crc32

import msgspec

from backstory.core.home import Home

_KEPT_DAYS = 90
_REPEATED = 0.7  # a text was told if one told line holds this share of its words
_BLOCK_BYTES = 1 << 20
_CITATION = re.compile(r"\[([\w-]{4,}(?: #\d+)?)\]")


class _Line(msgspec.Struct, array_like=True):
    citations: list[str]
    words: set[int]  # as checksums, so that the text of a forgotten session does not live on here


class Told:
    """One session's record. Without an id there is none, and everything is new."""

    def __init__(self, home: Home, session: str) -> None:
        self._folder = home.writable_cache / "briefed"
        self._name = session.encode(errors="replace").hex()[:200]

    def claim(self, occasion: str, agent: str = "") -> str | None:
        """Claim something that happens once in a session. Returns the agent whose hook already had, if one had."""
        if not self._name:
            return None
        claim = self._path(f"-{occasion}" if occasion else "")
        try:
            with claim.open("x", encoding="utf-8") as file:
                file.write(agent)
        except FileExistsError:
            return claim.read_text("utf-8")
        if crc32(self._name.encode()) % 64 == 0:  # now and then is enough
            for old in self._folder.iterdir():
                if time.time() - old.stat().st_mtime > _KEPT_DAYS * 86_400:
                    old.unlink(missing_ok=True)
        return None

    def count_compactions(self, log: str, mark: str) -> int:
        """How often the session's log holds this mark. Only what was added since the last count is read."""
        state, wanted = self._path(".read"), mark.encode()
        offset = count = 0
        with suppress(OSError, ValueError):
            offset, count = map(int, state.read_text("utf-8").split())
        with suppress(OSError), open(log, "rb") as file:
            if offset > file.seek(0, 2):  # it was written anew
                offset = count = 0
            file.seek(offset)
            while lines := file.readlines(_BLOCK_BYTES):
                whole = b"".join(line for line in lines if line.endswith(b"\n"))
                offset, count = offset + len(whole), count + whole.count(wanted)
                if not lines[-1].endswith(b"\n"):  # it is still being written
                    break
            state.write_text(f"{offset} {count}", "utf-8")
        return count

    def has_cited(self, citation: str) -> bool:
        """Whether a card's id, or a message as `SESSION #NUMBER`, was cited."""
        return any(citation in line.citations for line in self._read())

    def has_quoted(self, session: str) -> bool:
        """Whether any message of the session with this short id was cited."""
        return any(citation.startswith(f"{session} #") for line in self._read() for citation in line.citations)

    def has_said(self, text: str) -> bool:
        """Whether this, or nearly this, was told, from whichever session."""
        words = _checksums(text)
        return any(len(words & line.words) >= _REPEATED * len(words) for line in self._read())

    def add(self, text: str) -> None:
        if not (self._name and text):
            return
        lines = [_Line(citations_in(line), _checksums(line)) for line in text.splitlines()]
        with self._path(".told").open("ab") as file:
            file.write(msgspec.json.Encoder().encode_lines(lines))

    @property
    def lock(self) -> Path:
        """To hold while choosing: parallel edits, and editors that run two agents' hooks, start several at once."""
        return self._path(".lock")

    def _read(self) -> list[_Line]:
        with suppress(OSError, ValueError):
            return msgspec.json.Decoder(_Line).decode_lines(self._path(".told").read_bytes())
        return []

    def _path(self, suffix: str) -> Path:
        self._folder.mkdir(exist_ok=True)
        return self._folder / f"{self._name or 'unnamed'}{suffix}"


def citations_in(text: str) -> list[str]:
    """The cards, sessions and messages that a text cites in brackets."""
    return list(dict.fromkeys(_CITATION.findall(text)))


def _checksums(text: str) -> set[int]:
    from backstory.history.episodes.wording import topic_words  # a hook with nothing to say does without

    return {crc32(word.encode(errors="replace")) for word in topic_words(text)}
