"""Cowork's logs, which are Claude Code's. A file beside the session's folder has its title and the user's folders."""

import re
from pathlib import Path, PureWindowsPath

from backstory.agents.base.reading import Reading
from backstory.agents.base.values import text_at
from backstory.agents.claude_code import reader as claude_reader
from backstory.core.paths import absolute

_MOUNTED = re.compile(r"/sessions/[^/]+/mnt/([^/]+)/?(.*)")  # a user's folder, as the virtual machine sees it


def read(reading: Reading) -> None:
    claude_reader.read(reading)
    about = reading.sidecar(f"{Path(reading.log.root).parent}.json")
    selected = about.get("userSelectedFolders")
    folders = [folder for folder in selected if isinstance(folder, str)] if isinstance(selected, list) else []
    mounts = {PureWindowsPath(folder).name: folder for folder in folders}
    for transcript in reading.transcripts.values():
        head = transcript.head
        head.source = reading.source  # whatever the model or the folder is called
        head.cwd = folders[0] if folders else ""  # its own is a scratch folder, and no project
        if head.relation != "child":
            head.title = text_at(about, "title") or head.title
        for call in (entry.call for entry in transcript.entries if entry.call):
            call.reads = tuple(_on_the_host(path, mounts) for path in call.reads)
            for edit in call.edits:
                edit.path = _on_the_host(edit.path, mounts)


def _on_the_host(path: str, mounts: dict[str, str]) -> str:
    found = _MOUNTED.fullmatch(path)
    return absolute(found[2], mounts[found[1]]) if found and found[1] in mounts else path
