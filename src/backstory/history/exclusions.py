"""Which folders' sessions are kept."""

import os
from fnmatch import fnmatchcase

from backstory.core.paths import canonical
from backstory.core.settings import Section


class HistorySettings(Section, frozen=True):
    section = "history"
    include: list[str] = []  # globs; if any are given, only sessions in or below a matching folder are kept
    exclude: list[str] = []  # globs; sessions in or below a matching folder are left out

    def keeps(self, folder: str, project_root: str = "") -> bool:
        """A worktree goes with its repository, so `project_root` is judged as well."""
        paths = [canonical(path) for path in (folder, project_root) if path]
        return (not self.include or _any_match(self.include, paths)) and not _any_match(self.exclude, paths)


def _any_match(globs: list[str], paths: list[str]) -> bool:
    for glob in globs:
        # Letter case is ignored, as macOS and Windows ignore it. A glob that is not absolute may start anywhere.
        pattern = canonical(os.path.expanduser(glob.strip()).replace("\\", "/")).casefold()
        pattern = pattern.removesuffix("/**").rstrip("/").replace("/**/", "/*")
        if not pattern.startswith(("/", "*")) and pattern[1:2] != ":":
            pattern = f"*/{pattern}"
        if glob.strip() and any(fnmatchcase(f"{path.casefold()}/", f"{pattern}/*") for path in paths):
            return True
    return False
