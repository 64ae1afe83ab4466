"""Which of the agents' logs still name a path. Most will: what was said in a conversation is never rewritten."""

import json
import re

from msgspec import Struct

from backstory.agents.base.moving.site import spellings
from backstory.agents.base.moving.steps import Content, mapped
from backstory.core.database import rows
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import is_within
from backstory.core.progress import Progress, silent
from backstory.history.store import reader
from backstory.move.checks import full_path

_ENDS = re.compile(rb"""\Z|[\s`"'/\\<>\])}]|\.\"""")
# A path goes on to the left, unless a JSON escape such as \n or a file URI ends there.
_STARTS = re.compile(rb"(?:\A|[^\w./\-\x80-\xff]|\\[nrt]|file://|\xe2\x80.|\xe3\x80.|\xef\xbc.)\Z", re.DOTALL)
_LOOK_BACK = 8


class Review(Struct):
    own: list[str]  # logs of the project's sessions, and databases that all projects share
    other: list[str]  # logs of other projects' sessions
    own_total: int
    other_total: int
    truncated: bool
    unreadable: list[str]


def review(home: Home, old_path: str, new_path: str, *, max_items: int = 100, progress: Progress = silent) -> Review:
    """Reads every indexed log."""
    if max_items < 1:
        raise BackstoryError("bad_limit", "At least one file must be listed.")
    old, new = full_path(old_path), full_path(new_path)
    sql = """SELECT log.path, json_group_array(DISTINCT folder.path) FROM log LEFT JOIN session ON session.log = log.key
             LEFT JOIN folder ON folder.key = session.folder GROUP BY log.key ORDER BY log.path"""
    logs = rows(reader(home), sql)
    own: list[str] = []
    other: list[str] = []
    unreadable = []
    for done, (log, folders) in enumerate(logs):
        progress("Reading logs", done, len(logs))
        try:
            with mapped(log) as content:
                if names_path(content, old):
                    known = [folder for folder in json.loads(folders) if folder]
                    is_own = not known or any(is_within(folder, top) for folder in known for top in (old, new))
                    (own if is_own else other).append(log)
        except OSError:
            unreadable.append(log)
    is_cut = max(len(own), len(other)) > max_items
    return Review(own[:max_items], other[:max_items], len(own), len(other), is_cut, unreadable)


def names_path(content: Content, path: str) -> bool:
    """Whether the path, or one below it, is there whole: as it is, or escaped as in JSON."""
    escaped = {json.dumps(form, ensure_ascii=only)[1:-1] for form in spellings(path) for only in (True, False)}
    for wanted in (form.encode() for form in spellings(path) | escaped):
        start = -1
        while (start := content.find(wanted, start + 1)) >= 0:
            end = start + len(wanted)
            if _ENDS.match(content[end : end + 2]) and _STARTS.search(content[max(0, start - _LOOK_BACK) : start]):
                return True
    return False
