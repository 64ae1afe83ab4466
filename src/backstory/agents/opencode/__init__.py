"""OpenCode."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, database_at, logs_below
from backstory.agents.base.records import Head
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames
from backstory.agents.base.wiring.hooks import FlatDialect


class OpenCode(Agent):
    name = "opencode"
    label = "OpenCode"
    entire_names = ("OpenCode",)
    folder_variables = "OPENCODE_DB"
    hook_dialect = FlatDialect()
    server_setting = "opencode_url"
    originator_word = "opencode"
    tools = ToolNames(
        COMMON_TOOLS,
        shell="bash",
        read="read",
        edit="edit multiedit",
        write="write",
        patch="apply_patch patch",
        search="codesearch glob grep list webfetch websearch",
        plan="todowrite",
        delegate="task",
        question="question",
    )

    def roots(self, machine: Machine) -> list[Path]:
        data = machine.folder("XDG_DATA_HOME", ".local/share") / "opencode"  # on macOS and Windows too
        named = data / machine.environment.get("OPENCODE_DB", "opencode.db")
        return [data] if named.parent == data and named.name.startswith("opencode") else [data, named]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        """A root is the data folder, or one database."""
        names = [child.name for child in children(root)]
        databases = [os.path.join(root, name) for name in names if name.startswith("opencode") and name.endswith(".db")]
        for path in [root] if os.path.isfile(root) else databases:
            if log := database_at(path, root):
                yield log
        stores = [root] if "storage" in names else []
        stores += [child.path for child in children(os.path.join(root, "project"))]
        for storage in (os.path.join(store, "storage") for store in stores):
            # Before 1.2, a file for each session, message and part. The session's file is rewritten on every turn.
            for log in logs_below(os.path.join(storage, "session"), storage, ".json", 1, ("message", "part", "share")):
                yield log.along_with(os.path.join(storage, "message", os.path.basename(log.path)[:-5]))

    def databases(self, machine: Machine) -> list[str]:
        logs = (log for root in self.roots(machine) for log in self.logs(str(root), machine))
        return [log.path for log in logs if log.path.endswith(".db")]

    def resume(self, session_id: str, log_path: str) -> list[str]:
        return ["opencode", "--session", session_id]

    def may_be_our_fork(self, head: Head) -> bool:
        return "(fork #" in head.title or head.relation == "fork"


AGENT = OpenCode()
