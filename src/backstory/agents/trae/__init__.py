"""Trae: the editor, and the CLI, which is a fork of Codex."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, database_at
from backstory.agents.base.editors import user_folders, workspace_databases
from backstory.agents.codex import AGENT as CODEX


class Trae(Agent):
    name = "trae"
    label = "Trae"
    counts_tokens = False
    tools = CODEX.tools

    def roots(self, machine: Machine) -> list[Path]:
        return [machine.home / ".trae/cli", *user_folders(machine, "Trae", "Trae CN", "TRAE SOLO CN")]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        if os.path.basename(root) != "User":
            yield from CODEX.logs(root, machine)
            return
        yield from workspace_databases(root)
        yield from filter(None, [database_at(os.path.join(root, "globalStorage", "state.vscdb"), root)])
        encrypted = os.path.join(os.path.dirname(root), "ModularData", "ai-agent", "database.db")
        if os.path.exists(encrypted):
            yield Log(encrypted, root, 0, 0, "encrypted")  # a stamp that never changes, so that it is reported once

    def resume(self, session_id: str, log_path: str) -> list[str] | None:
        return None if log_path.endswith(".vscdb") else ["traex", "resume", session_id]


AGENT = Trae()
