"""`sed -i` and `perl -pi -e`, where the new text is spelled out."""

import re
from collections.abc import Iterator

from backstory.agents.base.records import Edit
from backstory.core.shell import UNKNOWN

_IN_PLACE = re.compile(r"-[Eruz0-9p]*i|--in-place")
_TAKES_SCRIPT = re.compile(r"-[Er0-9p]*e|--expression")
_ADDRESS = r"(?:\d++|\$|/(?>(?:[^/\\\n]|\\.)*)/)"
_COMMAND = re.compile(
    rf"[\s;]*+(?:{_ADDRESS}(?:,{_ADDRESS})?)? *+(?:"
    r"s(?P<mark>[^\w\s\\])(?P<old>(?>(?:\\.|(?!(?P=mark)).)*))(?P=mark)(?P<new>(?>(?:\\.|(?!(?P=mark)).)*))(?P=mark)[gimsI\d]*+"
    r"|[aic](?:\\\n?| ++)(?P<added>(?>(?:\\.|[^\n])+))|d)(?=\s*(?:[;\n]|$))",
    re.DOTALL,
)
_FROM_THE_MATCH = {"sed": r"&|\\[\dULul]", "perl": r"[$@][\w{&]|\\[\dULul]"}


def substitutions(program: str, arguments: list[str]) -> Iterator[Edit]:
    """The edits of an in-place `sed` or `perl`.

    `old` is the pattern without its escapes and anchors, which is the old text only if the pattern is literal.
    """
    if not any(map(_IN_PLACE.match, arguments)):
        return
    scripts: list[str] = []
    paths: list[str] = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if _TAKES_SCRIPT.fullmatch(before):
            scripts.append(word)
        elif word and word[0] != "-" and not (before == "-i" and re.fullmatch(r"\.\w+", word) and not scripts):
            paths.append(word)  # macOS takes a backup's suffix, or an empty word, after -i
    if not scripts:
        scripts, paths = paths[:1], paths[1:]
    changes = [change for script in scripts for change in _changes(script, "perl" if program == "perl" else "sed")]
    yield from (Edit(path, old, new) for path in paths for old, new in changes)


def _changes(script: str, dialect: str) -> Iterator[tuple[str, str]]:
    at = 0
    while command := _COMMAND.match(script, at):
        at, new = command.end(), command["new"] or ""
        if UNKNOWN in command[0] or re.search(_FROM_THE_MATCH[dialect], re.sub(r"\\[\\&$@]", "", new)):
            continue
        if command["added"]:
            yield "", _plain(command["added"])
        elif command["old"]:
            yield _plain(re.sub(r"^\^|(?<!\\)\$$|\\[b<>]", "", command["old"])), _plain(new)


def _plain(text: str) -> str:
    return re.sub(r"(?s)\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), text)
