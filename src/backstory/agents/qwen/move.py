"""Qwen Code hides a session whose records name another folder, so they change along with the folder's name."""

import os

from backstory.agents.base.agent import logs_below
from backstory.agents.base.folders import sha256_name
from backstory.agents.base.moving.site import Site
from backstory.agents.base.moving.slugs import dashed, move_sessions
from backstory.core.paths import is_windows_path


def plan(site: Site) -> None:
    for log in move_sessions(site, site.path("projects"), folder_name, ("chats", os.path.join("chats", "archive"))):
        children = os.path.join(log.folder, "subagents", os.path.basename(log.path).removesuffix(".jsonl"))
        for path in (log.path, *(child.path for child in logs_below(children, site.root, ".jsonl", depth=0))):
            site.retarget(path, "cwd")
    site.rename_for_each_folder(site.path("tmp"), lambda folder: sha256_name(_as_compared(folder)))


def folder_name(folder: str) -> str:
    return dashed(_as_compared(folder))


def _as_compared(folder: str) -> str:
    return folder.lower() if is_windows_path(folder) else folder
