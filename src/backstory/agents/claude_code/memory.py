"""Claude Code keeps each project's memories beside its logs, in `memory/`."""

from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Machine
from backstory.agents.base.folders import folder_named
from backstory.agents.base.memory_files import MemoryFile, memory_folder
from backstory.agents.base.values import dig, json_file
from backstory.agents.claude_code import state_file
from backstory.agents.claude_code.move import folder_name


def memory_files(root: str, machine: Machine) -> Iterator[MemoryFile]:
    opened = dig(json_file(state_file(machine)), "projects")
    known = [*machine.project_folders, *(opened if isinstance(opened, dict) else ())]
    for folder in sorted(Path(root).glob("projects/*/memory")):
        name = folder.parent.name
        yield from memory_folder(folder, folder_named(name, folder_name, known) or name)
