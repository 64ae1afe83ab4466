"""Kiro's CLI keeps each session's folder in a file beside its log, or in a column. The IDE's hash is not known."""

from backstory.agents.base.moving.site import Site
from backstory.core.translation import tr


def plan(site: Site) -> None:
    site.update(site.path("data.sqlite3"), ("conversations_v2", "conversation_id", "key"))
    in_editor = [log for log in site.logs if log.endswith(("messages.jsonl", ".json"))]
    for log in site.logs:
        if log.endswith(".jsonl") and log not in in_editor:
            site.retarget(log.removesuffix("l"), "cwd")
    if in_editor:
        site.notes.append(tr("The IDE's sessions were left alone, and it will not list them in the new folder."))
