"""Kimi CLI and Kimi Code each name a project's folder by a hash of its path."""

import os
import re

from backstory.agents.base.agent import children
from backstory.agents.base.folders import md5_name, sha256_name
from backstory.agents.base.moving.site import Site, also_following, registry
from backstory.agents.base.values import objects, text_at
from backstory.core.paths import base_name
from backstory.core.translation import tr


def plan(site: Site) -> None:
    _plan_cli(site)
    _plan_code(site)
    site.rename_for_each_folder(site.path("user-history"), lambda folder: f"{md5_name(folder)}.jsonl")


def _plan_cli(site: Site) -> None:
    entries = objects(registry(site.path("kimi.json")).get("work_dirs"))
    local = {text_at(entry, "path") for entry in entries if entry.get("kaos", "local") == "local"}
    site.add_folders(local)

    def follow(path: str) -> str:
        return site.follow(path) if path in local and site.follow(path) not in local else path

    site.retarget(site.path("kimi.json"), "path", follow=follow)
    site.rename_for_each_folder(site.path("sessions"), md5_name)


def _plan_code(site: Site) -> None:
    names = {_workspace(folder): _workspace(site.follow(folder)) for folder in site.folders}
    names = {old: new for old, new in names.items() if os.path.isdir(site.path("sessions", old))}
    folders = {site.path("sessions", old): site.path("sessions", new) for old, new in names.items()}
    follow = also_following(site, folders)
    for source, target in folders.items():
        for session in children(source):
            site.retarget(os.path.join(session.path, "state.json"), "workDir cwd homedir", follow=follow)
        site.rename(source, target)
    if names:
        site.retarget(site.path("session_index.jsonl"), "workDir sessionDir", follow=follow)
        if os.path.exists(listing := site.path("workspaces.json")):
            site.notes.append(tr("{listing} was left as it is: its layout is not known.", listing=listing))


def _workspace(folder: str) -> str:
    slug = re.sub(r"[^a-z0-9._-]+", "-", base_name(folder).lower())[:40].strip("-") or "workspace"
    return "wd_{}_{}".format(slug, sha256_name(folder.replace("\\", "/").rstrip("/"))[:12])
