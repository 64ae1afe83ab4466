"""Cursor's CLI names a project's folder by a hash of its path. The editor's state cannot be changed safely."""

import os

from backstory.agents.base.agent import children
from backstory.agents.base.folders import md5_name
from backstory.agents.base.moving.site import Site
from backstory.core.translation import tr


def plan(site: Site) -> None:
    for folder in site.folders:
        for chat in children(site.path("chats", md5_name(folder))):
            site.retarget(os.path.join(chat.path, "meta.json"), "cwd")
    site.rename_for_each_folder(site.path("chats"), md5_name)
    if any(not log.endswith("store.db") for log in site.logs):
        site.notes.append(tr("The editor's chats were left alone, and it will not list them in the new folder."))
