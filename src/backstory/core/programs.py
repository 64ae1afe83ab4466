"""Finding another program, and giving it arguments that stay arguments."""

import os
import re
import shutil
from collections.abc import Sequence

from backstory.core.errors import BackstoryError
from backstory.core.translation import tr_later


def command_line(program: str, arguments: Sequence[str]) -> list[str] | None:
    """The words that run a program, or None if it is not on the PATH.

    One in the current folder, where Windows looks first, does not count.
    """
    path = shutil.which(program)
    if not path or not os.path.isabs(path):
        return None
    # npm installs programs on Windows as batch files, and cmd.exe reads their arguments again, as commands.
    if path.lower().endswith((".cmd", ".bat")) and (found := re.search(r"[&|<>^%\r\n]", " ".join(arguments))):
        message = tr_later(
            "{path} is a batch file, which cannot be given an argument with {found!r} in it.", path=path, found=found[0]
        )
        raise BackstoryError("unsafe_argument", message)
    return [path, *arguments]
