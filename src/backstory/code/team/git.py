"""What the team index asks of git. Credentials are git's own business, and are kept out of every message."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import url2pathname

from backstory.core.errors import BackstoryError
from backstory.core.git import ask_git, run_git
from backstory.core.http import LOOPBACK, require_encryption
from backstory.core.paths import canonical
from backstory.core.projects import remote_key
from backstory.core.translation import tr_later

_FETCH_SECONDS, _LOCAL_SECONDS = 1800, 60
_FETCHED = "refs/backstory/fetched"
_ANSWER_FROM_ENVIRONMENT = r"""!f() { printf 'username=%s\npassword=%s\n' "$URL_USER" "$URL_PASSWORD"; }; f"""


def repository_key(url: str, base: str | Path = "") -> str:
    """A repository's name: the same for its SSH and HTTPS forms, without credentials. A folder's is its path."""
    if url.startswith("file://"):
        url = url2pathname(url.removeprefix("file://"))
    elif (key := remote_key(re.sub(r"[?#].*", "", url))) and "@" not in key:  # else part of it is a password
        return key
    elif key or "://" in url:
        remedy = "Give one that `git clone` takes, with any `/`, `?` or `#` in a password percent-encoded."
        raise BackstoryError("bad_url", "That address names no repository.", remedy)
    return canonical(os.path.realpath(os.path.join(base, os.path.expanduser(url)))).removesuffix("/.git")


def keys_of_clone(root: Path) -> list[str]:
    """The repositories that a working tree may be a clone of: its origin first, since a fork has another too."""
    remotes = [line.split(" ", 1) for line in _ask(root, "config", "--get-regexp", r"^remote\..*\.url$").splitlines()]
    keys = []
    for _, *urls in sorted(remotes, key=lambda remote: remote[0] != "remote.origin.url"):
        with suppress(BackstoryError):
            keys += [repository_key(url, root) for url in urls]
    return list(dict.fromkeys([*keys, canonical(str(root))]))


def edited_paths(root: Path, commit: str, branch: str) -> set[str] | None:
    """What was changed here, committed or not, since this tree's history left the branch's. None outside git."""
    bases = (_ask(root, "merge-base", "--", "HEAD", other) for other in (commit, f"refs/remotes/origin/{branch}"))
    base = next(filter(None, bases), "HEAD").strip()
    try:
        changed = _git(root, "diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", base, "--")
    except BackstoryError:
        return None
    return set((changed + _ask(root, "ls-files", "--others", "--exclude-standard", "-z")).split("\0"))


class Checkout:
    """The indexer's copy of a repository, at one branch at a time. The address is never written into it."""

    def __init__(self, url: str, folder: Path) -> None:
        self.url = repository_key(url) if not remote_key(url) and "://" not in url else url
        self.folder = folder
        self._options: list[str] = []
        self._variables: dict[str, str] = {}
        if re.match(r"(?i)(?:https?|ftp)://", url):
            self._guard_credentials(urlsplit(url))

    def _guard_credentials(self, parts: SplitResult) -> None:
        """Pass the name and password to git in the environment, since other users can read a command's arguments."""
        require_encryption(self.url, tr_later("git's credentials and the code"), instead=tr_later("an SSH one"))
        server = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        settings = ["http.proxy="] if parts.hostname in LOOPBACK else []
        if parts.username or parts.password:
            self.url = server + parts.path
            self._variables = {"URL_USER": unquote(parts.username or ""), "URL_PASSWORD": unquote(parts.password or "")}
            if parts.password:
                settings.append("credential.helper=")
            else:  # a token, or a name whose password the user's own helpers know
                self._options.append(f"--config-env=credential.{server}.username=URL_USER")
            settings.append(f"credential.{server}.helper={_ANSWER_FROM_ENVIRONMENT}")
        self._options += [word for setting in settings for word in ("-c", setting)]

    def head_of(self, branch: str) -> str:
        """The commit that a branch is at on the remote."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _git(self.folder, "init", "--quiet")
        reference = f"refs/heads/{branch}"
        listed = self._remote("ls-remote", "--heads", "--", self.url)
        heads = {name: commit for commit, name in (line.split("\t") for line in listed.splitlines())}
        if reference not in heads:
            others = ", ".join(name.removeprefix("refs/heads/") for name in list(heads)[:20]) or "none"
            message = tr_later("{url} has no branch {branch!r}.", url=repository_key(self.url), branch=branch)
            raise BackstoryError("unknown_branch", message, "Its branches: {others}.", others=others)
        return heads[reference]

    def switch_to(self, branch: str) -> str:
        """Fetch a branch and check it out, and return its commit.

        The caller holds the folder's lock, so any lock of git's own is left from a killed run.
        """
        for stale in (*self.folder.glob(".git/*.lock"), *self.folder.glob(".git/refs/backstory/*.lock")):
            stale.unlink()
        options = ("--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        wanted = f"+refs/heads/{branch}:{_FETCHED}"
        self._remote("-c", "core.logAllRefUpdates=false", "fetch", *options, "--", self.url, wanted)
        _git(self.folder, "checkout", "--quiet", "--force", "--detach", _FETCHED, seconds=_FETCH_SECONDS)
        _git(self.folder, "clean", "--quiet", "-ffdx")
        return _git(self.folder, "rev-parse", "HEAD").strip()

    def _remote(self, *arguments: str) -> str:
        try:
            return run_git(self.folder, *self._options, *arguments, seconds=_FETCH_SECONDS, **self._variables)
        except BackstoryError as error:
            remedy = "Check the address, and that git can read it without asking: a credential helper or an SSH key."
            raise BackstoryError(error.code, error.message, remedy) from None


def _ask(folder: Path, *arguments: str) -> str:
    """What git prints; empty if it has no answer."""
    return ask_git(folder, *arguments, seconds=_LOCAL_SECONDS) or ""


def _git(folder: Path, *arguments: str, seconds: float = _LOCAL_SECONDS) -> str:
    return run_git(folder, *arguments, seconds=seconds)
