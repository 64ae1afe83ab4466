"""The commits that last changed some lines."""

import re
from datetime import datetime

from msgspec import Struct

from backstory.agents.base.prose import TRAILER, Prose
from backstory.core.git import ask_git
from backstory.core.redaction import redact
from backstory.core.text import one_line
from backstory.core.times import local
from backstory.recall.why.motives import Subject, motives_in
from backstory.recall.why.wording import passages_of

_SECONDS = 5
_MAIN_SHARE = 0.25  # of the lines; a commit that changed fewer was about something else
_MOST_PASSAGES = 6  # a longer body covers many changes
_GROUP = re.compile(r"(?ms)^([0-9a-f]{40,64}) \d+ (\d+) (\d+)\n(.*?)^filename ")


class Commit(Struct):
    id: str
    time: datetime
    author: str
    subject: str
    lines: list[int]
    reason: str = ""  # what its body says of why these lines were needed


def commits_of(tree: str, path: str, lines: range) -> list[Commit] | None:
    """The commits that `git blame` names, the one with most lines first. None means that git gave no answer."""
    span = f"{lines.start},{lines.stop - 1}"
    options = ("--incremental", "--no-textconv", "-w", "-M", "-L", span)
    blame = ask_git(tree, "blame", *options, "--", path, seconds=_SECONDS)
    return None if blame is None else _commits(blame)


def add_reasons(tree: str, commits: list[Commit], subject: Subject, told: str) -> None:
    """Give the main commits the part of their body that explains the code, unless that is already `told`."""
    total = sum(len(commit.lines) for commit in commits)
    commits = [commit for commit in commits if len(commit.lines) >= _MAIN_SHARE * total]
    if not commits:
        return
    ids = [commit.id for commit in commits]
    options = ("--no-walk=unsorted", "--no-show-signature", "-z", "--format=%B")
    messages = ask_git(tree, "log", *options, *ids, "--", seconds=_SECONDS) or ""
    for commit, message in zip(commits, messages.split("\0"), strict=False):
        subject_line, newline, rest = message.partition("\n")
        body = Prose(0, 0, "user", "commit", subject_line + newline + TRAILER.sub("", rest))
        is_sweeping = len(list(passages_of(body))) > _MOST_PASSAGES
        for motive in motives_in([(body, 1)], subject, told, limit=1):
            if not is_sweeping or subject.is_spoken_of_in(motive.text):
                commit.reason = motive.text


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
