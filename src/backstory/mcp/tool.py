"""Declaring a tool: one typed function gives its name, description and schema."""

from collections.abc import Callable, Iterable
from typing import Literal, TypeVar

from msgspec import Struct

F = TypeVar("F", bound=Callable[..., str])

Effect = Literal["reads", "writes", "destroys"]

# Qwen Code and Copilot CLI cut a result at about 20,000 characters.
MAX_ANSWER_CHARS = 19_000


class Unmasked(str):
    """An answer whose secrets the caller asked to see."""


class Tool(Struct, frozen=True):
    function: Callable[..., str]
    group: str  # its module's name, which `--tools` takes
    effect: Effect
    default: bool
    remote: bool  # whether it asks a model or a server
    project: str  # the argument that names the project, if the tool needs one and it defaults to the current one
    takes_global: bool  # whether that argument may be "global"


DECLARED: list[Tool] = []


def tool(
    effect: Effect, *, default: bool = False, remote: bool = False, project: str = "", takes_global: bool = False
) -> Callable[[F], F]:
    """The function is synchronous, runs on a worker thread, returns plain text and may raise BackstoryError.

    The server masks secrets in the text and enforces MAX_ANSWER_CHARS. The ten default tools share 9,000 characters
    of `tools/list`.
    """

    def declare(function: F) -> F:
        group = function.__module__.rpartition(".")[2]
        DECLARED.append(Tool(function, group, effect, default, remote, project, takes_global))
        return function

    return declare


def fitting(lines: Iterable[str], room: int) -> list[str]:
    """The first lines, as many as fit whole."""
    kept = []
    for line in lines:
        room -= len(line) + 1
        if room < 0:
            break
        kept.append(line)
    return kept
