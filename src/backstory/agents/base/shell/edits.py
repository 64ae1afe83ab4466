"""The edits of the programs that agents write files with."""

import re
from collections.abc import Iterator

from backstory.agents.base.patches import patch_edits, unified_edits
from backstory.agents.base.records import Edit
from backstory.agents.base.shell.python import script_edits
from backstory.agents.base.shell.substitutions import substitutions
from backstory.core.paths import base_name
from backstory.core.shell import UNKNOWN, Step, parse, path_from

_HARMLESS = ("cd", "mkdir", "set", "export", "touch", "chmod", "echo", "printf", "cat", "tee")
_PYTHON = re.compile(r"(?:python[\d.]*|py|uv run python[\d.]*)(?: -)?")
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}


def shell_edits(command: str, folder: str) -> Iterator[Edit]:
    """The file edits that a command would make if every step succeeded."""
    return (edit for _, edits in _by_step(command, folder) for edit in edits)


def written_before_failing(command: str) -> set[str]:
    """The texts written by the opening steps, which can hardly be what failed when others follow them."""
    written: set[str] = set()
    for step, edits in _by_step(command, ""):
        if step.words[0] not in _HARMLESS and not step.only_assigns:
            return written
        written.update(edit.new for edit in edits)
    return set()


def _by_step(command: str, folder: str) -> Iterator[tuple[Step, list[Edit]]]:
    printed = None
    for step in parse(command, folder):
        given = printed if step.heredoc is None and step.after == "|" else step.heredoc
        printed = _printed(step.words, given)
        edits = [] if step.after == "||" else list(_edits(step, given, printed))
        for edit in edits:
            edit.path = path_from(edit.path, step.folder)
            if edit.moved_to:
                edit.moved_to = path_from(edit.moved_to, step.folder)
        yield step, [edit for edit in edits if _is_of_known_file(edit)]


def _is_of_known_file(edit: Edit) -> bool:
    return UNKNOWN not in (edit.path, edit.moved_to) and not edit.path.startswith("/dev/")


def _edits(step: Step, given: str | None, printed: str | None) -> Iterator[Edit]:
    program, *arguments = base_name(step.words[0]), *step.words[1:]
    if printed is not None and step.target:
        yield Edit(step.target, new=printed, kind="replace" if step.appends else "write")
    if program == "tee" and given is not None:
        appends = "-a" in arguments or "--append" in arguments
        paths = (path for path in arguments if path and path[0] != "-")
        yield from (Edit(path, new=given, kind="replace" if appends else "write") for path in paths)
    elif program in ("apply_patch", "applypatch"):
        yield from patch_edits(given or "".join(arguments))
    elif program in ("sed", "gsed", "perl"):
        yield from substitutions(program, arguments)
    elif given and (depth := _patch_depth(program, arguments)) is not None:
        yield from unified_edits(given, depth)
    elif given and _PYTHON.fullmatch(" ".join([program, *arguments])):
        yield from script_edits(given)


def _patch_depth(program: str, arguments: list[str]) -> int | None:
    """How many folders it takes off a diff's paths; None unless it simply applies the diff."""
    line = " ".join([program, *arguments])
    if not re.fullmatch(
        r"(?:git apply|patch(?=.* -p))(?: -p ?\d| -[sfNv]?| --(?:recount|whitespace=\w+|index))*", line
    ):
        return None
    stated = re.search(r" -p ?(\d)", line)
    return int(stated[1]) if stated else 1


def _printed(words: list[str], given: str | None) -> str | None:
    """What a program writes to its output, if that is known."""
    match words:
        case ["cat"] | ["cat", "-"] | ["tee", *_]:
            return given
        case ["echo", "-e", *rest]:
            text = _unescaped(" ".join(rest)) + "\n"
        case ["echo", *rest]:
            text = " ".join(rest).removeprefix("-n ") + "\n"
        case ["printf", "%s\\n" | "%s" as form, *rest]:
            text = "".join(word + _unescaped(form[2:]) for word in rest)
        case ["printf", form] if "%" not in form:
            text = _unescaped(form)
        case _:
            return None
    return None if UNKNOWN in text else text


def _unescaped(text: str) -> str:
    return re.sub(r"\\([nt\\])", lambda found: _ESCAPES[found[1]], text)
