"""A repository and its linked worktrees name each other by path, each in a small file."""

import os
from collections.abc import Iterable

from backstory.agents.base.agent import children
from backstory.agents.base.moving.steps import Splice
from backstory.core.paths import Moved

_PREFIX = b"gitdir: "
_LARGEST_BYTES = 8192


def mend_links(moved: Moved, folders: Iterable[str], is_moved: bool) -> list[Splice]:
    """The edits that keep worktrees linked, to be made after the folder has moved.

    They cover the checkouts at or just below the project, and those that sessions ran in.
    """

    def now(path: str) -> str:
        return moved.follow(path) if is_moved else path

    trees = {moved.old, *(os.path.join(moved.old, child.name) for child in children(now(moved.old)))}
    for folder in folders:
        while moved.holds(folder) and folder not in trees:
            trees.add(folder)
            folder = os.path.dirname(folder)
    waiting = [os.path.join(tree, ".git") for tree in trees]
    for git in waiting[:]:
        linked = children(os.path.join(now(git), "worktrees"))
        waiting += [os.path.join(git, "worktrees", worktree.name, "gitdir") for worktree in linked]
    seen, splices = set(), []
    while waiting:
        if (link := waiting.pop()) in seen or not os.path.isfile(now(link)):
            continue
        seen.add(link)
        with open(now(link), "rb") as file:
            content = file.read(_LARGEST_BYTES)
        written = content.removeprefix(_PREFIX).rstrip(b"\r\n")
        if not written:
            continue
        path = os.fsdecode(written)
        target = os.path.normpath(os.path.join(os.path.dirname(link), path))
        # The far end is changed only as far as it points back into the project.
        if moved.holds(link):
            waiting.append(os.path.join(target, "gitdir") if content.startswith(_PREFIX) else target)
        if os.path.isabs(path):
            new = moved.follow(path)
        elif moved.holds(link) != moved.holds(target):
            new = os.path.relpath(moved.follow(target), moved.follow(os.path.dirname(link))).replace(os.sep, "/")
        else:
            continue
        if new != path:
            splices.append(Splice(moved.follow(link), [(content.index(written), written, os.fsencode(new))]))
    return sorted(splices, key=lambda splice: splice.path)
