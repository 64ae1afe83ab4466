"""Tool output that was too long for the log, which the agent saved in a file beside it."""

import os
import re
from pathlib import Path

from backstory.agents.base.agent import Log

MAX_SAVED_BYTES = 16 << 20

# The folders are Claude Code's, Gemini CLI's and OpenCode's, and those of the agents that are built on them.
_POINTER = re.compile(
    r"(?:ull output saved to|ull output see|has been saved to):? [^\n]{0,1000}?"
    r"\b(tool-results|tool-outputs?)((?:[\\/][\w-]+)?[\\/][\w-]+(?:\.\w+)?)"
)
_TEXT_SUFFIXES = ("", ".txt", ".json", ".log", ".md")


def whole_output(log: Log, logged: str) -> str:
    """The output that `logged` is only a preview of, or else `logged`.

    Any tool can print such a pointer, and logs are moved. So of its path only the last names are used, and they are
    looked for in the agent's own folders around the log.
    """
    pointer = _POINTER.search(logged) if "tool-" in logged else None
    if not pointer:
        return logged
    path = Path(log.path)
    for folder in (path.with_suffix(""), *path.parents):
        saved = folder.joinpath(pointer[1], *re.split(r"[\\/]", pointer[2]))
        is_agents = folder.is_relative_to(log.root) or folder == path.parent
        if is_agents and saved.suffix in _TEXT_SUFFIXES and os.path.isfile(saved) and not saved.is_symlink():
            return max(logged, _text_of(saved), key=len)
    return logged


def _text_of(path: Path) -> str:
    """A file's text; its two ends, if it is over the limit. It is empty if the file cannot be read."""
    try:
        with path.open("rb") as file:
            excess = os.fstat(file.fileno()).st_size - MAX_SAVED_BYTES
            if excess <= 0:
                return file.read().decode(errors="replace")
            start = file.read(MAX_SAVED_BYTES // 2)
            file.seek(excess, os.SEEK_CUR)
            return (start + f"\n[{excess:,} bytes left out]\n".encode() + file.read()).decode(errors="replace")
    except OSError:
        return ""
