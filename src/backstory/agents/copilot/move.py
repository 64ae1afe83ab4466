"""Copilot CLI notes each session's folder beside its log. The log records its own size, so it stays as it is."""

import json
import os
import re
from collections.abc import Iterator

from backstory.agents.base.agent import children
from backstory.agents.base.moving.site import Site
from backstory.agents.base.moving.steps import Content, Edit
from backstory.agents.copilot.workspace import scalar, values


def plan(site: Site) -> None:
    def find(content: Content) -> Iterator[Edit]:
        for found in values(content[:], b"cwd|git_root"):
            if site.moved.holds(path := scalar(found[2])):
                new = site.follow(path)
                plain = re.fullmatch(r"[\w/\\.-]+", new)
                yield found.start(2), found[2], (new if plain else json.dumps(new, ensure_ascii=False)).encode()

    for session in children(site.path("session-state")):
        site.splice(os.path.join(session.path, "workspace.yaml"), find)
    site.update(site.path("session-store.db"), ("sessions", "id", "cwd"))
