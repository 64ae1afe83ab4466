"""Which of the agents' logs still name a path. Most will: what was said in a conversation is never rewritten."""

import json
import re

from msgspec import Struct

from backstory.agents.base.moving.site import spellings
from backstory.agents.base.moving.steps import Content, mapped
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import is_within
from backstory.core.progress import Progress, silent
from backstory.core.text import plural
from backstory.core.translation import tr
from backstory.history.places import folders_by_log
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

    def describe(self) -> str:
        lines = [*_listed("its own", self.own, self.own_total), *_listed("others'", self.other, self.other_total)]
        if lines:
            lines.append("They name the old path in what was said and done, which resuming does not depend on.")
        lines += [f"Could not read {path}" for path in self.unreadable]
        return "\n".join(lines) or "No log names the old path."


def _listed(whose: str, paths: list[str], total: int) -> list[str]:
    if not total:
        return []
    cut = f" (the first {len(paths):,})" if total > len(paths) else ""
    return [f"{plural(total, 'log')} of {whose} sessions{cut}:", *(f"  {path}" for path in paths)]


def review(home: Home, old_path: str, new_path: str, *, limit: int = 100, progress: Progress = silent) -> Review:
    """Search every indexed log for the old path, and list at most `limit` of each kind."""
    if limit < 1:
        raise BackstoryError("bad_limit", "At least one file must be listed.")
    old, new = full_path(old_path), full_path(new_path)
    logs = folders_by_log(home)
    own: list[str] = []
    other: list[str] = []
    unreadable = []
    for done, (log, folders) in enumerate(logs.items()):
        progress(tr("Reading logs"), done, len(logs))
        try:
            with mapped(log) as content:
                if names_path(content, old):
                    is_own = not folders or any(is_within(folder, top) for folder in folders for top in (old, new))
                    (own if is_own else other).append(log)
        except OSError:
            unreadable.append(log)
    is_cut = max(len(own), len(other)) > limit
    return Review(own[:limit], other[:limit], len(own), len(other), is_cut, unreadable)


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
