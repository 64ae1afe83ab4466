"""Symbolic links from a project's folder to its sessions' own logs."""

import os
from pathlib import Path

from msgspec import Struct

from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.history.filters import SessionFilter
from backstory.history.sessions import own_logs
from backstory.history.traces import remember_files
from backstory.recall.export import safe_name

MOST_LINKS = 10_000
# A database may hold other projects' sessions, and credentials.
_TRANSCRIPT_SUFFIXES = (".jsonl", ".json", ".md", ".txt", ".jsonl.zst")


class Linked(Struct):
    folder: str
    created: int = 0
    kept: int = 0
    replaced: int = 0
    without_log: int = 0  # it is gone, or is not a file of the session's own
    in_the_way: list[str] = []  # real files, which are never replaced
    truncated: bool = False

    def summary(self) -> str:
        lines = [f"Links in {self.folder}: {self.created:,} made, {self.kept:,} kept, {self.replaced:,} replaced."]
        if self.without_log:
            lines.append(f"Sessions with no log file of their own: {self.without_log:,}.")
        if self.truncated:
            lines.append(f"Truncated: only the latest {MOST_LINKS:,} sessions were linked.")
        return "\n".join(lines + [f"Left alone, since it is not a link: {path}" for path in self.in_the_way])


def link_logs(home: Home, project_folder: str) -> Linked:
    """Link a project's logs under `conversation_log/<source>/`. Git is told to ignore them, as they are not masked."""
    project = Path(project_folder).expanduser()
    if not project.is_absolute() or not project.is_dir():
        raise BackstoryError(
            "bad_folder",
            "{project_folder!r} is not a folder's absolute path.",
            "Give the project's.",
            project_folder=project_folder,
        )
    sessions = own_logs(home, SessionFilter(project=str(project)), MOST_LINKS + 1)
    folder = project / "conversation_log"
    linked, made = Linked(str(folder), truncated=len(sessions) > MOST_LINKS), []
    try:
        for agent, session_id, source, log in sessions[:MOST_LINKS]:
            suffix = next((suffix for suffix in _TRANSCRIPT_SUFFIXES if (log or "").endswith(suffix)), None)
            if not log or not suffix or not os.path.isfile(log):
                linked.without_log += 1
                continue
            link = folder / safe_name(source) / (safe_name(session_id) + suffix)
            _prepare(link.parent)
            if _point(link, log, linked):
                made.append((link, agent, session_id))
    finally:
        remember_files(home, made)
    return linked


def _prepare(source_folder: Path) -> None:
    for folder in (source_folder.parent, source_folder):
        if folder.is_symlink():  # a cloned repository could lead it anywhere
            raise BackstoryError(
                "bad_folder", "{folder} is a symbolic link.", "Remove it, and try again.", folder=folder
            )
        folder.mkdir(exist_ok=True)
    if not os.path.lexists(ignore := source_folder / ".gitignore"):
        ignore.write_text("*\n", "utf-8")


def _point(link: Path, log: str, linked: Linked) -> bool:
    """Make `link` lead to the log, and count what was done. False if a real file is in the way."""
    if link.is_symlink() and os.path.realpath(link) == os.path.realpath(log):
        linked.kept += 1
        return True
    was_link = link.is_symlink()
    if not was_link and link.exists():
        linked.in_the_way.append(str(link))
        return False
    link.unlink(missing_ok=True)
    try:
        link.symlink_to(log)
    except OSError as error:
        remedy = "On Windows, turn on Developer Mode. `backstory export` needs no links."
        raise BackstoryError(
            "no_symlinks", "Could not make the link {link}: {reason}.", remedy, link=link, reason=error.strerror
        ) from None
    if was_link:
        linked.replaced += 1
    else:
        linked.created += 1
    return True
