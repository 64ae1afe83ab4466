"""Codex gathers its memories in one file, with a heading for each group of tasks."""

from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Machine
from backstory.agents.base.memory_files import INDEX, MemoryFile


def memory_files(root: str, machine: Machine) -> Iterator[MemoryFile]:
    yield MemoryFile(Path(root, "memories", INDEX))
