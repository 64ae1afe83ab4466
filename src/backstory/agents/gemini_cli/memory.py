"""Gemini CLI adds what it is asked to remember to the user's instructions."""

from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Machine
from backstory.agents.base.memory_files import MemoryFile


def memory_files(root: str, machine: Machine) -> Iterator[MemoryFile]:
    yield MemoryFile(Path(root, "GEMINI.md"), list_heading="## Gemini Added Memories")
