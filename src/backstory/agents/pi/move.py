"""pi needs the folder renamed and the first line of each log changed."""

import re

from backstory.agents.base.moving.site import Site, also_following
from backstory.agents.base.moving.slugs import move_sessions


def plan(site: Site) -> None:
    logs = move_sessions(site, site.root, folder_name)
    site.sessions = {name.rpartition("_")[2] for name in site.sessions}  # a log's name is its time and its id
    follow = also_following(site, {log.path: log.new_path for log in logs})
    for path in dict.fromkeys([*(log.path for log in logs), *site.logs]):  # a folder chosen by the user is flat
        site.retarget(path, "cwd parentSession", first_line=True, follow=follow)


def folder_name(folder: str) -> str:
    return "--{}--".format(re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", folder)))
