"""The checkpoints that Entire keeps in a git repository: a copy of the agent's log for each commit that it helped with.

They lie on one branch, as `<id[:2]>/<id[2:]>/<n>/full.jsonl`, or on a ref each, as `<n>/full.jsonl`. Beside each log is
its `metadata.json`. A session's log is copied again at each commit, and above 50 MB it goes on in `full.jsonl.001`.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from backstory.core.git import ask_git, git_bytes, run_git

_BRANCH = "entire/checkpoints/v1"
_OWN_REFS = "refs/entire/checkpoints/"
_LOG_PATH = re.compile(r"((?:(\w\w)/(\w{3,})/)?(?:\d+/)?)full\.jsonl(?:\.\d+)?")
_MIGRATION = "migration@entire.dev"  # the author of checkpoints that Entire has rewritten
_GIT_SECONDS = 300


class Metadata(Struct):
    session_id: str
    agent: str = ""
    branch: str = ""
    files_touched: list[str] | None = None  # from the repository's root


class Checkpoint(Struct):
    """One copy of a session's log."""

    id: str
    commit: str
    folder: str  # in that commit: empty, or ending in a slash
    author: str  # empty if its commit does not tell
    blobs: dict[str, str] = {}  # by path
    size: int = 0  # 0 if the clone lacks any part
    metadata: Metadata = field(default_factory=lambda: Metadata(""))


class CheckpointedSession(NamedTuple):
    fullest: Checkpoint
    author: str
    files: set[str]  # those that any of its checkpoints names


def checkpoint_tips(repository: str) -> dict[str, str]:
    """The commit at each ref that holds checkpoints."""
    patterns = (f"refs/heads/{_BRANCH}", f"refs/remotes/*/{_BRANCH}", _OWN_REFS)
    listed = run_git(repository, "for-each-ref", "--format=%(refname) %(objectname)", *patterns, seconds=_GIT_SECONDS)
    return dict(line.split(" ") for line in listed.splitlines())


def refs_stamp(git: Path) -> str:
    """Text that changes when those refs may have. It starts no git, which changes a ref by renaming a file."""
    watched = [git / "packed-refs", git / "reftable/tables.list", git / "refs/heads" / _BRANCH]
    watched += [remote / _BRANCH for remote in git.glob("refs/remotes/*")]
    watched += git.glob(f"{_OWN_REFS}*")
    statuses = []
    for path in watched:
        with suppress(OSError):
            statuses.append(os.stat(path))
    return str(sum(status.st_mtime_ns + status.st_ino for status in statuses))


def sessions_since(repository: str, tips: Iterable[str], known: Iterable[str]) -> list[CheckpointedSession]:
    """The sessions with a checkpoint that the refs in `tips` lead to, and the `known` commits do not."""
    checkpoints = _checkpoints(repository, [*tips, *(f"^{commit}" for commit in known)])
    _fill_in(repository, checkpoints)
    by_session = defaultdict(list)
    for checkpoint in checkpoints:
        by_session[checkpoint.metadata.session_id or checkpoint.id].append(checkpoint)
    committers = {} if all(checkpoint.author for checkpoint in checkpoints) else _committers(repository)
    sessions = []
    for copies in by_session.values():
        oldest_first = copies[::-1]
        authors = [copy.author for copy in oldest_first] + [committers.get(copy.id, "") for copy in oldest_first]
        files = {path for copy in copies for path in copy.metadata.files_touched or ()}
        fullest = max(copies, key=lambda copy: copy.size)
        sessions.append(CheckpointedSession(fullest, next(filter(None, authors), ""), files))
    return sessions


def log_of(repository: str, checkpoint: Checkpoint) -> tuple[bytes, str]:
    """The log in a checkpoint, and the suffix that its form calls for. Entire calls them all `.jsonl`."""
    parts = list(_contents(repository, [blob for _, blob in sorted(checkpoint.blobs.items())]))
    try:
        documents = [msgspec.json.decode(part, type=dict[str, msgspec.Raw]) for part in parts]
        lists = [msgspec.json.decode(document["messages"], type=list[msgspec.Raw]) for document in documents]
    except (ValueError, KeyError):
        return b"\n".join([*parts, b""]), ".jsonl"
    return msgspec.json.encode({**documents[0], "messages": [item for part in lists for item in part]}), ".json"


def _checkpoints(repository: str, revisions: list[str]) -> list[Checkpoint]:
    """The logs that these commits wrote, newest first. One that was later replaced or removed is left out."""
    options = ("--raw", "--root", "--no-abbrev", "--no-renames", "--no-show-signature", "--date-order", "--source")
    form = "--format=%x00%H%x00%S%x00%aN%x00%aE%x00%s"
    given = "".join(f"{revision}\n" for revision in revisions)
    listed = run_git(
        repository, "log", *options, form, "--ignore-missing", "--stdin", seconds=_GIT_SECONDS, stdin=given
    )
    found: dict[tuple[str, str], Checkpoint] = {}
    commit = ref = name = email = subject = ""
    for line in listed.split("\n"):
        change, _, path = line.partition("\t")
        if line.startswith("\0"):
            commit, ref, name, email, subject = line[1:].split("\0")
        elif log := _LOG_PATH.fullmatch(path):
            checkpoint_id = log[2] + log[3] if log[2] else ref.rpartition("/")[2]
            # The first commit of a shallow clone seems to have written every checkpoint.
            author = name if checkpoint_id in subject and email != _MIGRATION else ""
            checkpoint = found.setdefault((checkpoint_id, log[1]), Checkpoint(checkpoint_id, commit, log[1], author))
            *_, blob, status = change.split(" ")
            checkpoint.blobs.setdefault(path, "" if status == "D" else blob)
            checkpoint.author = author or checkpoint.author
    for checkpoint in found.values():
        checkpoint.blobs = {path: blob for path, blob in checkpoint.blobs.items() if blob}
    return [checkpoint for checkpoint in found.values() if checkpoint.blobs]


def _fill_in(repository: str, checkpoints: list[Checkpoint]) -> None:
    """Give each checkpoint its size and its metadata."""
    blobs = "".join(f"{blob}\n" for checkpoint in checkpoints for blob in checkpoint.blobs.values())
    listed = run_git(repository, "cat-file", "--batch-check", seconds=_GIT_SECONDS, stdin=blobs)
    sizes = {blob: int(size) for blob, size in re.findall(r"(?m)^(\w+) blob (\d+)$", listed)}
    names = [f"{checkpoint.commit}:{checkpoint.folder}metadata.json" for checkpoint in checkpoints]
    for checkpoint, content in zip(checkpoints, _contents(repository, names), strict=True):
        with suppress(ValueError, KeyError, RecursionError):
            checkpoint.metadata = msgspec.json.decode(content, type=Metadata)
            checkpoint.size = sum(sizes[blob] for blob in checkpoint.blobs.values())


def _contents(repository: str, names: list[str]) -> Iterator[bytes]:
    """The content of each object. That of a missing one is empty."""
    given = "".join(f"{name}\n" for name in names)
    output = BytesIO(git_bytes(repository, "cat-file", "--batch", seconds=_GIT_SECONDS, stdin=given))
    for _ in names:
        size = output.readline().split()[-1]
        yield output.read(int(size) + 1)[:-1] if size.isdigit() else b""


def _committers(repository: str) -> dict[str, str]:
    """By a checkpoint's id, the author of the first commit of code that names it."""
    form = "--format=%aN%x00%(trailers:key=Entire-Checkpoint,valueonly,separator=%x00)"
    options = ("--all", "--no-show-signature", "--grep=^Entire-Checkpoint:")
    listed = ask_git(repository, "log", *options, form, seconds=_GIT_SECONDS) or ""
    commits = (line.split("\0") for line in listed.split("\n"))
    return {checkpoint_id: author for author, *ids in commits for checkpoint_id in ids}
