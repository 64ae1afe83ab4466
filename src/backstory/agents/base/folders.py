"""Working out a session's folder when the log has only a URI, a hash or a lossy encoding of it."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from hashlib import md5, sha256
from urllib.parse import unquote

from backstory.agents.base.transcript import Transcript
from backstory.agents.base.values import dig, text_at

Encoding = Callable[[str], str]


def md5_name(folder: str) -> str:
    return md5(folder.encode(errors="replace"), usedforsecurity=False).hexdigest()


def sha256_name(folder: str) -> str:
    return sha256(folder.encode(errors="replace")).hexdigest()


def folder_named(name: str, encode: Encoding, known: Iterable[str]) -> str:
    """The known folder that encodes to `name`, if there is just one. A name is never decoded."""
    return _by_name(encode, tuple(known)).get(name, "")


def folder_of_files(name: str, encode: Encoding, transcript: Transcript) -> str:
    """The folder that encodes to `name`, among those above the files that the session touched."""
    for call in (entry.call for entry in transcript.entries if entry.call):
        for path in (*call.reads, *(edit.path for edit in call.edits)):
            for separator in re.finditer(r"[/\\]", path[:1024]):
                folder = path[: separator.start()]
                if folder and encode(folder) == name:
                    return folder
    return ""


def uri_path(uri: object) -> str:
    """The path in a `file:` or `vscode-remote:` URI, which VS Code also stores as an object."""
    if isinstance(uri, str):
        scheme, is_uri, rest = uri.partition("://")
        if not is_uri:
            return uri
        host, _, path = map(unquote, rest.partition("/"))
        path = "/" + path
    elif dig(uri, "scheme") in ("file", None) and text_at(uri, "fsPath"):
        return text_at(uri, "fsPath")
    else:
        scheme, host, path = (text_at(uri, key) for key in ("scheme", "authority", "path"))
    if re.match(r"/[A-Za-z]:", path):
        return path[1:].replace("/", "\\")
    is_share = scheme == "file" and host not in ("", "localhost")
    return f"//{host}{path}".replace("/", "\\") if is_share else path


@lru_cache(maxsize=8)
def _by_name(encode: Encoding, folders: tuple[str, ...]) -> dict[str, str]:
    found: dict[str, str] = {}
    for folder in set(folders):
        name = encode(folder)
        found[name] = "" if name in found else folder
    return found
