"""The commits that last changed some lines."""

import re
from datetime import datetime

from msgspec import Struct

from backstory.core.git import ask_git
from backstory.core.redaction import redact
from backstory.core.text import one_line
from backstory.core.times import local

_SECONDS = 5
_GROUP = re.compile(r"(?ms)^([0-9a-f]{40,64}) \d+ (\d+) (\d+)\n(.*?)^filename ")


class Commit(Struct):
    id: str
    time: datetime
    author: str
    subject: str
    lines: list[int]


def commits_of(tree: str, path: str, lines: range) -> list[Commit] | None:
    """The commits that `git blame` names, the one with most lines first. None means that git gave no answer."""
    span = f"{lines.start},{lines.stop - 1}"
    options = ("--incremental", "--no-textconv", "-w", "-M", "-L", span)
    blame = ask_git(tree, "blame", *options, "--", path, seconds=_SECONDS)
    return None if blame is None else _commits(blame)


def _commits(blame: str) -> list[Commit]:
    commits: dict[str, Commit] = {}
    for commit, first, count, details in _GROUP.findall(blame):
        if commit not in commits:
            facts = dict(line.partition(" ")[::2] for line in details.split("\n"))
            author, subject = (one_line(redact(facts[name]), 100) for name in ("author", "summary"))
            commits[commit] = Commit(commit[:10], local(int(facts["author-time"]) * 1000), author, subject, [])
        commits[commit].lines += range(int(first), int(first) + int(count))
    committed = (commit for commit in commits.values() if commit.id.strip("0"))
    return sorted(committed, key=lambda commit: (len(commit.lines), commit.time), reverse=True)
