"""A POSIX command line as the programs that it runs, with their input and output."""

import re
from collections.abc import Iterator

from msgspec import Struct

from backstory.core.paths import absolute

UNKNOWN = "\0"  # stands in a word for a variable, a glob or another command's output

_QUOTED = r"""'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\."""
_TOKEN = re.compile(
    r"(?:[ \t\r]|\\\n|#[^\n]*+)*+(?:(?P<redirection>\d?>&[\d-]|[\d&]?>[>|]?|<<[<-]?|<)|(?P<operator>&&|\|\||[;&|()\n])"
    rf"""|(?P<word>(?:{_QUOTED}|\$\([^()]*+\)|[^\s;&|<>()'"\\])++))""",
    re.DOTALL,
)
_PIECE = re.compile(rf"{_QUOTED}|[$`*?{{]|^~", re.DOTALL)
_IN_DOUBLE_QUOTES = re.compile(r'\\([$`"\\])|\\\n|(`|\$[\w{(@*?])')
_IN_HEREDOC = re.compile(r"\\([$`\\])|\\\n")
_ASSIGNMENT = re.compile(r"\w+=")


class Step(Struct):
    after: str  # the operator before it: `&&`, `||`, `|`, or another for a step that always runs
    words: list[str] = []
    folder: str = ""  # where it runs
    given: str | None = None  # a heredoc
    target: str = ""  # the file that takes its output
    appends: bool = False


def steps_in(command: str, folder: str) -> Iterator[Step]:
    """Up to the first thing that cannot be read."""
    folders = [folder]  # of each subshell
    for step in _split(command):
        if step.after == "(":
            folders.append(folders[-1])
        elif step.after == ")" and len(folders) > 1:
            folders.pop()
        while step.words and (step.words[0] == "sudo" or _ASSIGNMENT.match(step.words[0])):
            del step.words[0]
        step.folder = folders[-1]
        if step.words[:1] in (["cd"], ["pushd"], ["popd"]):
            place = step.words[1] if len(step.words) == 2 and step.words[1] != "-" else UNKNOWN
            folders[-1] = path_from(place, step.folder)
        if step.words:
            yield step


def path_from(path: str, folder: str) -> str:
    """It holds UNKNOWN if it depends on something unknown."""
    return UNKNOWN if UNKNOWN in path or (UNKNOWN in folder and not path.startswith("/")) else absolute(path, folder)


def _split(command: str) -> list[Step]:
    steps, at, redirection = [Step("")], 0, ""
    heredocs: list[tuple[Step, str]] = []  # those of this line, each with its delimiter as it was written
    while token := _TOKEN.match(command, at):
        at, step, word = token.end(), steps[-1], token["word"]
        if token["redirection"]:
            redirection = token["redirection"] * (">&" not in token["redirection"])
        elif operator := token["operator"]:
            while operator == "\n" and heredocs:
                reading, delimiter = heredocs.pop(0)
                reading.given, at = _heredoc(command, at, delimiter)
            if step.words or operator != "\n":  # a line may end in `&&`
                steps.append(Step(operator))
        elif "$(cat <<" in word:  # quotes inside that text would be taken for the word's end
            return steps[:-1]
        elif redirection in ("<<", "<<-"):
            heredocs.append((step, word))
        elif redirection.lstrip("1&").startswith(">"):
            step.target, step.appends = _unquoted(word), redirection.endswith(">>")
        elif not redirection:
            step.words.append(_unquoted(word))
        redirection = "" if word else redirection
    return steps


def _heredoc(command: str, start: int, delimiter: str) -> tuple[str | None, int]:
    """Its text, and where the command goes on. A variable stays as it was written, so its line matches nothing."""
    name = _unquoted(delimiter)
    if not (end := re.compile(rf"(?m)^\t*{re.escape(name)}\r?$").search(command, start)):
        return None, len(command)
    text = command[start : end.start()]
    return text if name != delimiter else _IN_HEREDOC.sub(r"\1", text), end.end()


def _unquoted(word: str) -> str:
    def plain(found: re.Match[str]) -> str:
        piece = found[0]
        if piece[0] == '"':
            return _IN_DOUBLE_QUOTES.sub(lambda inner: UNKNOWN if inner[2] else inner[1] or "", piece[1:-1])
        return piece[1:-1] if piece[0] == "'" else piece[1:].strip("\n") if piece[0] == "\\" else UNKNOWN

    return _PIECE.sub(plain, word)
