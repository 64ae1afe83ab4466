"""A session's `workspace.yaml`. It is flat and mostly plain, and a YAML parser takes longer than the log does."""

import re
from collections.abc import Iterator

_PLAIN = re.compile(rb"[\w/\x80-\xff][^\n#]*")


def values(content: bytes, keys: bytes) -> Iterator[re.Match[bytes]]:
    """Where these keys (names between bars) are set: the groups are the key, and its value as it is written."""
    return re.finditer(rb"(?m)(?:^|\A\xef\xbb\xbf)(%s): *([^\r\n]+(?:(?:\r?\n)+ +[^\r\n]+)*)" % keys, content)


def scalar(written: bytes) -> str:
    if _PLAIN.fullmatch(written):
        return written.decode(errors="replace").strip()
    import yaml

    try:
        return str(yaml.load(written, yaml.BaseLoader) or "")  # strings only: it builds no objects
    except yaml.YAMLError:
        return ""
