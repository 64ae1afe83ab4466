"""One home with the Claude Code and Codex logs of several real corpora, as many times over as a benchmark needs."""

import os
import re
from pathlib import Path

# Where a copy's number goes: over two digits of each UUID, and into each id of a response.
_IN_UUID = rb"-(?<=-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)[0-9a-f]{2}(?=[0-9a-f]{10})"
_IN_RESPONSE_ID = b'"msg_'


def corpora_in(folders):
    """Each corpus's home by its name. A folder holds NAME/home, which has the logs and the project, code/NAME."""
    homes = {home.parent.name: home.resolve() for folder in folders for home in sorted(Path(folder).glob("*/home"))}
    if not homes:
        raise SystemExit(f"There is no NAME/home in {', '.join(map(str, folders))}.")
    return homes


def logs_in(home):
    return [log for agent in (".claude", ".codex") for log in sorted((home / agent).rglob("*.jsonl"))]


def bytes_in(home):
    return sum(log.stat().st_size for log in logs_in(home))


def copy_logs(corpora, target, copies):
    """Each copy has ids of its own. The first stays in its project, and the others are of folders that do not exist."""
    for home in corpora:
        for log in logs_in(home):
            around_ids, status = re.split(_IN_UUID, log.read_bytes()), log.stat()
            for number in range(copies):
                digits = b"%02x" % number
                text = (b"-" + digits).join(around_ids).replace(_IN_RESPONSE_ID, _IN_RESPONSE_ID + digits)
                if number:
                    text = text.replace(bytes(home / "code"), bytes(target / f"code-{number}"))
                name = re.sub(_IN_UUID, b"-" + digits, bytes(log.relative_to(home)))
                copy = target / os.fsdecode(name)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(text)
                os.utime(copy, (status.st_atime, status.st_mtime))
    os.sync()  # or writing these out would slow whichever program is timed first
