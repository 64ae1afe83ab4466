"""Google Antigravity: the `agy` CLI and the IDE."""

import os
from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.agent import Agent, Log, Machine, children, database_at, log_at
from backstory.agents.base.tool_names import COMMON_TOOLS, ToolNames


class Antigravity(Agent):
    name = "antigravity"
    label = "Antigravity"
    counts_tokens = False
    tools = ToolNames(
        COMMON_TOOLS,
        shell="run_command",
        read="view_file",
        edit="replace_file_content multi_replace_file_content",
        write="write_to_file code_action",
        search="find_by_name grep_search list_dir read_url_content search_web",
        delegate="invoke_subagent browser_subagent",
    )

    def roots(self, machine: Machine) -> list[Path]:
        own = [machine.home / ".gemini" / name for name in ("antigravity-cli", "antigravity", "antigravity-ide")]
        return [*own, machine.home / ".engram/cache/antigravity"]

    def logs(self, root: str, machine: Machine) -> Iterator[Log]:
        """A log a conversation: its transcript, with the database that has its usage."""
        present = {child.name for child in children(root)}
        if not present & {"brain", "conversations"}:
            cached = [name for name in present if name.endswith(".jsonl") and name != "history.jsonl"]
            yield from filter(None, (log_at(os.path.join(root, name), root) for name in cached))
            return
        transcripts = dict(transcripts_in(root))
        stores = _stores_in(root)
        for conversation, log in transcripts.items():
            database = stores.get(conversation, "")
            yield log.along_with(database, database + "-wal") if database.endswith(".db") else log
        alone = [path for conversation, path in stores.items() if conversation not in transcripts]
        yield from filter(None, (database_at(path, root) for path in alone if path.endswith(".db")))
        if encrypted := sum(path.endswith(".pb") for path in alone):  # one log, so that they are reported once
            yield Log(os.path.join(root, "conversations"), root, 0, 0, str(encrypted))

    def resume(self, session_id: str, log_path: str) -> list[str] | None:
        return ["agy", "--conversation", session_id] if "antigravity-cli" in Path(log_path).parts else None


def _stores_in(root: str) -> dict[str, str]:
    """Each conversation's database, else its older, encrypted file."""
    listed = children(os.path.join(root, "conversations"))
    return {child.name[:-3]: child.path for suffix in (".pb", ".db") for child in listed if child.name.endswith(suffix)}


def transcripts_in(root: str) -> Iterator[tuple[str, Log]]:
    for conversation in children(os.path.join(root, "brain")):
        start = os.path.join(conversation.path, ".system_generated", "logs", "transcript")
        if log := log_at(start + "_full.jsonl", root) or log_at(start + ".jsonl", root):
            yield conversation.name, log


AGENT = Antigravity()
