"""A new session for Gemini CLI: the file that its `--session-file` would make.

That option imports only as a conversation starts, under an id of its own choosing, and any such run deletes old chats.
"""

import re
from itertools import count
from pathlib import Path

from backstory.agents.base.agent import children
from backstory.agents.base.carrying.writing import FOR_LARGE_MODELS, Copy, Written, new_id, save_log
from backstory.agents.base.folders import sha256_name
from backstory.agents.base.values import dig, json_file
from backstory.agents.gemini_cli import AGENT
from backstory.core.files import save_text
from backstory.core.paths import base_name, is_windows_path

PROGRAM = "gemini"
VERSIONS = (0, 72), (1, 0)
BUDGET = FOR_LARGE_MODELS

_OWNER = ".project_root"
_TYPES = {"user": "user", "assistant": "gemini"}


def write(copy: Copy) -> Written:
    session = new_id()
    header = {
        "sessionId": session,
        "projectHash": sha256_name(copy.folder),
        "startTime": copy.stamp,
        "lastUpdated": copy.stamp,
        "kind": "main",
        "summary": copy.title,
    }
    messages = [
        {"id": new_id(), "timestamp": copy.stamp, "type": _TYPES[role], "content": [{"text": text}]}
        for role, text in copy.messages()
    ]
    project = _project_folder(AGENT.roots(copy.machine)[0], copy.folder)
    path = project / "chats" / f"session-{copy.moment:%Y-%m-%dT%H-%M}-{session[:8]}.jsonl"
    return Written(session, save_log(path, [header, *messages]))


def start(prompt: str) -> list[str]:
    return [PROGRAM, "--prompt-interactive", prompt]


def _project_folder(root: Path, folder: str) -> Path:
    """Its folder for a project. A new one is claimed with a marker file, from which Gemini CLI fills its registry."""
    owner = folder.lower() if is_windows_path(folder) else folder
    listed = dig(json_file(root / "projects.json"), "projects")
    registry = listed if isinstance(listed, dict) else {}
    marked = sorted(child.name for child in children(str(root / "tmp")) if _owner_of(Path(child.path)) == owner)
    registered = str(registry.get(owner, ""))
    if re.fullmatch(r"[a-z0-9-]+", registered) and _owner_of(root / "tmp" / registered) in ("", owner):
        return root / "tmp" / registered
    if marked:
        return root / "tmp" / marked[0]
    slug = re.sub(r"[^a-z0-9]+", "-", base_name(folder).lower()).strip("-") or "project"
    taken = [*registry.values(), *(child.name for area in ("tmp", "history") for child in children(str(root / area)))]
    names = (f"{slug}-{number}" if number else slug for number in count())
    claimed = root / "tmp" / next(name for name in names if name not in taken)
    save_text(claimed / _OWNER, owner)
    return claimed


def _owner_of(project: Path) -> str:
    try:
        return (project / _OWNER).read_text("utf-8-sig", "replace").strip()
    except OSError:
        return ""
