"""A POSIX command line as the programs that it runs, with their input and output. Nothing is run."""

import re
from collections.abc import Iterator

from msgspec import Struct

from backstory.core.paths import absolute

UNKNOWN = "\0"  # stands in a word for a variable, a glob or another command's output

_HERE_STRING = r"@'\r?\n.*?\n'@"  # PowerShell's, in which agents on Windows pass a commit's message
_QUOTED = _HERE_STRING + r"""|'[^']*+'|"(?>(?:[^"\\]++|\\.)*)"|\\."""
_TOKEN = re.compile(
    r"(?>(?:[ \t\r]|\\\n|#[^\n]*+)*)"
    r"(?:(?P<redirection>\d?>&[\d-]|[\d&]?>[>|]?|<<[<-]?|<)"
    r"|(?P<operator>&&|\|\||[;&|()\n])"
    # `"$(cat <<EOF ...)"` is how agents pass a long argument. The quotes in its text do not end the word.
    r"""|(?P<long_text>[\w=-]*+"?\$\(cat (?=<<))"""
    rf"""|(?P<word>(?>(?:{_QUOTED}|\$\([^()]*+\)|[^\s;&|<>()'"\\])+))"""
    r"|(?P<unreadable>.+))",
    re.DOTALL,
)
_LONG_TEXT_START = re.compile(r"(<<-? *+(\S++))[ \t\r]*+\n")
_LONG_TEXT_END = re.compile(r'\s*+\)"?')
_PIECE = re.compile(rf"{_QUOTED}|[$`*?{{]|^~", re.DOTALL)
_IN_DOUBLE_QUOTES = re.compile(r'\\([$`"\\])|\\\n|(`|\$[\w{(@*?])')
_IN_HEREDOC = re.compile(r"\\([$`\\])|\\\n")
_ASSIGNMENT = re.compile(r"\w+=")


class Step(Struct):
    """One program with its arguments, without `sudo` or variables set in front of it."""

    after: str  # the operator before it: `&&`, `||`, `|`, or another for a step that always runs
    words: list[str] = []  # as the program gets them
    written: list[str] = []  # the same words as they were typed
    folder: str = ""  # where it runs
    heredoc: str | None = None
    source: str = ""  # any other redirection of its input, as it was typed
    target: str = ""  # the file that takes its output
    written_target: str = ""
    appends: bool = False

    @property
    def only_assigns(self) -> bool:
        return _ASSIGNMENT.match(self.written[0]) is not None


def parse(command: str, folder: str = "") -> Iterator[Step]:
    """The steps of a command that starts in `folder`. What cannot be read, such as an open quote, is one last word."""
    folders = [folder]  # of each subshell
    for step in _Parser(command).steps:
        if step.after == "(":
            folders.append(folders[-1])
        elif step.after == ")" and len(folders) > 1:
            folders.pop()
        step.folder = folders[-1]
        if step.words[:1] in (["cd"], ["pushd"], ["popd"]):
            place = step.words[1] if len(step.words) == 2 and step.words[1] != "-" else UNKNOWN
            folders[-1] = path_from(place, step.folder)
        if step.words:
            yield step


def hides_status(command: str) -> bool:
    """Whether a command can succeed though one of its programs failed, as `pytest | tail` does."""
    goes_on = False
    for step in _Parser(command).steps:
        goes_on = goes_on or step.after in ("|", "||", ";", "\n")
        if goes_on and step.words:
            return True
    return False


def without_heredocs(command: str) -> str:
    """The command with `<<…` in place of each heredoc, for showing it briefly."""
    for start, end, stand_in in sorted(_Parser(command).cuts, reverse=True):
        command = command[:start] + stand_in + command[end:]
    return command


def path_from(path: str, folder: str) -> str:
    """The absolute form of a path that a step in `folder` names, or UNKNOWN if it depends on something unknown."""
    if UNKNOWN in path or (UNKNOWN in folder and not path.startswith("/")):
        return UNKNOWN
    return absolute(path, folder)


class _Parser:
    """Splits a command at its operators. A step may be empty, as the one between `;` and `(` is."""

    def __init__(self, command: str) -> None:
        self.steps = [Step("")]
        self.cuts: list[tuple[int, int, str]] = []  # where the parts of heredocs are, and what stands for each
        self._command = command
        self._position = 0
        self._heredocs: list[tuple[Step, str]] = []  # opened on this line, each with its delimiter as it was typed
        self._read()

    def _read(self) -> None:
        redirection: re.Match[str] | None = None  # one that still needs its word
        while token := _TOKEN.match(self._command, self._position):
            self._position = token.end()
            kind = token.lastgroup
            if kind == "word" and redirection:
                self._redirect(redirection, token["word"])
            elif kind == "word":
                self._add_word(_unquoted(token["word"]), token["word"])
            elif kind == "operator":
                self._end_step(token["operator"])
            elif kind == "long_text":
                self._skip_long_text()
                self._add_word(UNKNOWN, self._command[token.start("long_text") : self._position])
            elif kind == "unreadable" and token["unreadable"].strip():
                self._add_word(UNKNOWN, token["unreadable"])
            needs_word = kind == "redirection" and ">&" not in token["redirection"]
            redirection = token if needs_word else None

    def _add_word(self, word: str, written: str) -> None:
        step = self.steps[-1]
        if len(step.words) == 1 and (step.words[0] == "sudo" or step.only_assigns):
            step.words, step.written = [], []
        step.words.append(word)
        step.written.append(written)

    def _redirect(self, token: re.Match[str], word: str) -> None:
        step, sign = self.steps[-1], token["redirection"]
        if sign in ("<<", "<<-"):
            self._heredocs.append((step, word))
            self.cuts.append((token.start("redirection"), self._position, "<<…"))
        elif sign.startswith("<"):
            step.source = f"{sign} {word}"
        elif sign.lstrip("1&").startswith(">"):
            step.target, step.written_target, step.appends = _unquoted(word), word, sign.endswith(">>")

    def _end_step(self, operator: str) -> None:
        if operator == "\n":
            for step, delimiter in self._heredocs:
                step.heredoc = self._take_heredoc(delimiter)
            self._heredocs.clear()
            if not self.steps[-1].words and self.steps[-1].after != ")":
                return  # the line is empty, or ends in an operator such as `&&`
        self.steps.append(Step(operator))

    def _take_heredoc(self, delimiter: str) -> str | None:
        """Read up to the delimiter, if it comes. A variable stays as it was written, so its line matches nothing."""
        name, start = _unquoted(delimiter), self._position
        end = re.compile(rf"(?m)^\t*{re.escape(name)}\r?$").search(self._command, start)
        self._position = end.end() if end else len(self._command)
        if self._command[start - 1] == "\n":
            self.cuts.append((start - 1, self._position, ""))
        else:  # it follows another heredoc's delimiter
            self.cuts.append((start, self._position, ""))
        if not end:
            return None
        text = self._command[start : end.start()]
        is_quoted = name != delimiter
        return text if is_quoted else _IN_HEREDOC.sub(r"\1", text)

    def _skip_long_text(self) -> None:
        """Move to the end of `$(cat <<EOF ...)`, or of the command if it has another form."""
        end = None
        if start := _LONG_TEXT_START.match(self._command, self._position):
            self.cuts.append((*start.span(1), "<<…"))
            self._position = start.end()
            self._take_heredoc(start[2])
            end = _LONG_TEXT_END.match(self._command, self._position)
        self._position = end.end() if end else len(self._command)


def _unquoted(word: str) -> str:
    return _PIECE.sub(_unquoted_piece, word)


def _unquoted_piece(found: re.Match[str]) -> str:
    piece = found[0]
    if piece[0] == '"':
        return _IN_DOUBLE_QUOTES.sub(lambda inner: UNKNOWN if inner[2] else inner[1] or "", piece[1:-1])
    if piece[0] == "@":
        return piece[2:-2].strip("\r\n")
    if piece[0] == "'":
        return piece[1:-1]
    if piece[0] == "\\":
        return piece[1:].strip("\n")
    return UNKNOWN
