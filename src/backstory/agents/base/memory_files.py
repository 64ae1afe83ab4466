"""The Markdown files in which agents keep memories of their own."""

from pathlib import Path
from typing import NamedTuple

INDEX = "MEMORY.md"  # in a folder of memories: links to the others, or memories under headings


class MemoryFile(NamedTuple):
    path: Path
    project: str = ""  # the folder that it is about, or the agent's name for it if that is unknown; empty if global
    list_heading: str = ""  # only the items of the list under this heading are memories; the rest is instructions


def memory_folder(folder: Path, project: str = "") -> list[MemoryFile]:
    return [MemoryFile(path, project) for path in sorted(folder.rglob("*.md")) if not path.name.startswith(".")]
