"""Project identity: a repository (its worktrees and the clones of one remote included), else a folder."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from backstory.core.database import Database, column, rows
from backstory.core.errors import BackstoryError
from backstory.core.paths import as_on_disk, base_name, canonical, on_this_system, typed_project_path

# Where tools put worktrees; needed only once the worktree itself has been removed.
_WORKTREE_FOLDER = r"(.+?)(?:[/.]worktrees|/\.worktrees|/\.claude/worktrees)/"


class Project(Struct, frozen=True):
    key: str  # the remote (`github.com/acme/shop`) if there is one, else the canonical root
    name: str
    root: str  # of the main checkout
    tree: str = ""  # the working tree that was asked about; empty outside a repository

    @property
    def keys(self) -> set[str]:
        """The root is a key too: it was the only one before the repository had a remote."""
        return {self.key, canonical(self.root)}


def identify(folder: str | Path) -> Project:
    """The project that a folder belongs to. Reads git's files directly, since starting git costs a few ms a folder."""
    path = Path(on_this_system(str(folder)))
    if path.is_absolute():
        if not os.path.isdir(path) and (removed := re.match(_WORKTREE_FOLDER, path.as_posix())):
            path = Path(removed[1])
        path = Path(os.path.realpath(path))
        if tree := working_tree(path):
            return _repository(tree)
        folder = path
    return Project(canonical(str(folder)), base_name(str(folder)), str(folder))


def may_be_project(folder: str | Path) -> bool:
    """False for the home folder and a disk's root, where editors and desktop apps start their servers."""
    path = Path(folder).resolve()
    return path not in (Path.home().resolve(), Path(path.anchor))


def working_tree(folder: Path) -> Path | None:
    for candidate in (folder, *folder.parents):
        # A home folder kept in git (dotfiles) does not make one project of everything below it.
        if os.path.exists(candidate / ".git") and (candidate == folder or candidate != Path.home().resolve()):
            return candidate
    return None


def shared_git_folder(tree: str | Path) -> Path:
    """Where git keeps the configuration and the refs that a repository's working trees share."""
    git = _git_folder(Path(tree))
    shared = _read(git / "commondir").strip()
    return (git / shared).resolve() if shared else git


def _git_folder(tree: Path) -> Path:
    """A submodule or a linked worktree has a file that points to it."""
    return tree / (_read(tree / ".git").removeprefix("gitdir:").strip() or ".git")


def _repository(tree: Path) -> Project:
    git, root = shared_git_folder(tree), tree
    if git != _git_folder(tree):
        root = git.parent if git.name == ".git" else git
    remotes = dict(re.findall(r'(?m)^\s*\[remote "([^"]+)"\][^[]*?^\s*url\s*=\s*"?([^\n"]+)', _read(git / "config")))
    remote = remote_key(remotes.get("origin") or next(iter(remotes.values()), ""))
    return Project(remote or canonical(str(root)), root.name, str(root), str(tree))


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""


def remote_key(url: str) -> str:
    """`host/owner/name`, the same for SSH and HTTPS and free of credentials; empty for a local path."""
    url = url.strip()
    with_scheme = re.fullmatch(r"\w[\w+]*://(?:[^/]*@)?([^/:]+)(?::\d+)?/(.+)", url)
    found = with_scheme or re.fullmatch(r"(?:[^@/]+@)?([^/:\\]{2,}):(?!//)(.+)", url)  # or `git@host:path`
    return f"{found[1]}/{found[2].strip('/').removesuffix('.git')}".lower() if found else ""


def is_typed_path(wanted: str) -> bool:
    """Whether what was given for a project can only be a path, and not a name."""
    return wanted.startswith(("~", "/", "./", "../", ".\\", "..\\")) or wanted in (".", "..") or os.path.isabs(wanted)


def resolve(wanted: str, known: Iterable[Project]) -> Project:
    """What `--project` means: a path, a known project's key, or its name."""
    if is_typed_path(wanted):
        return identify(as_on_disk(typed_project_path(wanted)))
    spellings = (wanted.casefold(), canonical(wanted).casefold())
    matches = {p.key: p for p in known if p.name.casefold() in spellings or p.key.casefold() in spellings}
    if len(matches) > 1:
        choices = ", ".join(sorted(project.root or project.key for project in matches.values()))
        raise BackstoryError(
            "ambiguous_project",
            "Several projects are called {wanted!r}.",
            "Give one of: {choices}",
            wanted=wanted,
            choices=choices,
        )
    if matches:
        return matches.popitem()[1]
    if os.path.isdir(wanted):
        return identify(as_on_disk(os.path.abspath(wanted)))
    raise BackstoryError(
        "unknown_project", "No project is called {wanted!r}.", "Give its folder's path instead.", wanted=wanted
    )


def with_aliases(memory: Database, keys: Iterable[str]) -> set[str]:
    """These project keys, and all that aliases join to them."""
    found, waiting = set(), list(keys)
    while waiting:
        if (key := waiting.pop()) not in found:
            found.add(key)
            waiting += column(memory, "SELECT iif(old = ?1, new, old) FROM project_alias WHERE ?1 IN (old, new)", key)
    return found


def as_called_now(memory: Database, project: Project, known: Iterable[Project]) -> Project:
    """The project that aliases lead to from this one, each from its old side to its new."""
    newer = dict(rows(memory, "SELECT old, new FROM project_alias ORDER BY old, new"))
    key = next((key for key in sorted(project.keys) if key in newer), None)
    if key is None:
        return project
    while key in newer:
        key = newer.pop(key)  # so that a circle ends
    for other in known:
        if key in other.keys:
            return other
    if is_typed_path(key):
        return identify(as_on_disk(key))
    return Project(project.key, base_name(key), project.root)  # a remote with no sessions could not be asked for
