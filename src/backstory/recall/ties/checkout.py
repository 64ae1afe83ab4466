"""Finding the code that a tie names in a working tree, and telling whether it has changed."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from backstory.cards.model import UNREAD, Tie, dotted
from backstory.code.index.walker import tree_root, walk
from backstory.code.source import Location, decode, fingerprint, symbols_in
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import relative
from backstory.core.redaction import redact

_MAX_BYTES = 2_000_000
_MAX_CANDIDATES = 40
_LONGEST_CLUE = 500


class Checkout:
    """One working tree, as ties see it.

    A tie's fingerprint is a digest and a clue: for a whole file, a word by which to find it again after a rename, and
    for a symbol, the full names that it meant.
    """

    def __init__(self, home: Home, root: str) -> None:
        self._home = home
        self.root = root
        self._outlines: dict[str, list[Location]] = {}

    def compared(self, tie: Tie) -> Tie:
        """The tie as it stands now. One without a fingerprint is given its first, if its code is there."""
        if relative(os.path.join(self.root, tie.path), self.root) is None:
            return Tie(tie.path, tie.symbol)  # an imported card may name any file on the machine
        if not tie.fingerprint:
            return self._fingerprinted(self._named(tie))
        digest = self._digest(tie)
        if digest == tie.digest:
            return replace(tie, change="")
        is_defined = bool(self._symbols(tie)) if tie.symbol else bool(digest)
        if not is_defined:
            for moved in self._new_places(tie):
                if self._digest(moved) == tie.digest:
                    return self._fingerprinted(Tie(moved.path, moved.symbol)) if tie.symbol else moved
        return replace(tie, change="changed" if digest else "gone")

    def names(self, tie: Tie) -> list[str]:
        """The full names of the symbols that a tie means: `save` is the function, or if there is none `Cart.save`.

        Once it has a fingerprint its meaning is fixed, whatever namesakes come and go.
        """
        if not tie.symbol:
            return []
        if tie.clue:
            return tie.clue.split("|")
        wanted = dotted(tie.symbol)
        namesakes = [each for each in self.outline(tie.path) if f".{dotted(each.name)}".endswith(f".{wanted}")]
        exact = [each for each in namesakes if dotted(each.name) == wanted]
        meant = exact or [each for each in namesakes if each.kind != "method"] or namesakes
        return list(dict.fromkeys(each.name for each in meant))

    def text(self, path: str) -> str | None:
        try:
            file = Path(self.root, path)
            return decode(file.read_bytes()) if file.is_file() and file.stat().st_size <= _MAX_BYTES else None
        except (OSError, ValueError):
            return None

    def outline(self, path: str) -> list[Location]:
        if path not in self._outlines:
            self._outlines[path] = symbols_in(path, self.text(path) or "")
        return self._outlines[path]

    def symbol_at(self, path: str, line: int) -> str:
        """The name of the innermost symbol around a line, or nothing."""
        around = [symbol.name for symbol in self.outline(path) if symbol.start <= line <= symbol.end]
        return around[-1] if around else ""

    def _named(self, tie: Tie) -> Tie:
        """Turn a tie to a line into one to the symbol there, since the number would not survive the next edit."""
        is_line = tie.symbol.isdecimal() and self.text(tie.path) is not None
        return replace(tie, symbol=self.symbol_at(tie.path, int(tie.symbol[:9]))) if is_line else tie

    def _fingerprinted(self, tie: Tie) -> Tie:
        digest = self._digest(tie)
        if not digest:
            return tie
        clue = "|".join(self.names(tie)) if tie.symbol else self._landmark(tie.path)
        if len(clue) > _LONGEST_CLUE or clue != redact(" ".join(clue.split())) or "|" in tie.symbol:
            clue = ""  # it would not be read back as it is
        return replace(tie, fingerprint=f"{digest} {clue}".strip(), change="")

    def _new_places(self, tie: Tie) -> Iterator[Tie]:
        """The tie as it would be if its code had moved to each likely place."""
        name = dotted(tie.symbol).rpartition(".")[2]
        for path in islice(self._holding(name or tie.clue, tie.path), _MAX_CANDIDATES):
            namesakes = [each.name for each in self.outline(path) if dotted(each.name).rpartition(".")[2] == name]
            if not tie.symbol:
                yield replace(tie, path=path, change="")
            else:
                yield from (Tie(path, symbol) for symbol in namesakes or [tie.symbol])

    def _symbols(self, tie: Tie) -> list[Location]:
        names = self.names(tie)
        return [each for each in self.outline(tie.path) if each.name in names]

    def _digest(self, tie: Tie) -> str:
        """The digest of a file or a symbol, which is empty if the code is not there."""
        path, symbol, text = tie.path, tie.symbol, self.text(tie.path)
        if text is None:
            return UNREAD if os.path.exists(os.path.join(self.root, path)) else ""
        if not symbol:
            return fingerprint(path, text)
        found = self._symbols(tie)
        if found:  # overloads share a name
            return fingerprint("", " ".join(sorted(fingerprint(path, text, each) for each in found)))
        if tie.clue:
            return ""
        # A key of a configuration file, or a symbol in a language that is not parsed: the lines that set it.
        name = re.escape(dotted(symbol).rpartition(".")[2])
        if self.outline(path):
            lines = re.findall(rf"(?m)^[^\w\n]*{name}(?!\w).*?[=:].*", text)
        else:
            lines = re.findall(rf"(?m)^.*(?<!\w){name}(?!\w).*", text)
        return fingerprint("", "\n".join(lines)) if lines else ""

    def _landmark(self, path: str) -> str:
        """A name that a file defines, or else one of its first words. Never a value, which could be a secret."""
        names = [symbol.name.rpartition(".")[2] for symbol in self.outline(path)]
        keys = re.findall(r"(?m)^\W*([A-Za-z_]{3,30})\b", redact((self.text(path) or "")[:2000]))
        return max([name for name in names if name.isidentifier()] or keys, key=len, default="")[:60]

    def _holding(self, word: str, like: str) -> Iterator[str]:
        """The files of the same kind that hold a word, those with the same name first."""
        name, suffix = Path(like).name, Path(like).suffix
        kin = [path for path in self._files if path.endswith(suffix)]
        for path in sorted(kin, key=lambda path: path.rpartition("/")[2] != name):
            if word in (self.text(path) or ""):
                yield path

    @cached_property
    def _files(self) -> list[str]:
        try:
            root = tree_root(self.root)
            entries = [
                entry for folder in walk(self._home, root).folders for entry in os.scandir(folder) if entry.is_file()
            ]
        except (BackstoryError, OSError):
            return []
        return [path for entry in entries if (path := relative(entry.path, str(root)))]
