"""The web app as a child of the daemon, which ends when the daemon does, even if that is killed."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from backstory.core.errors import BackstoryError
from backstory.core.home import Home

# Its standard input is a pipe from the daemon, and ends with it. The pipe is read under another number: on Windows,
# importing numpy waits for as long as a read of standard input does.
_PROGRAM = """
import os, runpy, threading
pipe = os.dup(0)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
threading.Thread(target=lambda: (os.read(pipe, 1), os._exit(0)), daemon=True).start()
runpy.run_module("backstory", run_name="__main__")
"""


@contextmanager
def web_app(home: Home) -> Iterator[str]:
    """Serve the web app for as long as the block runs. Yields its address."""
    command = [sys.executable, "-P", "-u", "-c", _PROGRAM, "ui", "--no-open"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=home.environment(), encoding="utf-8"
    ) as server:
        assert server.stdout and server.stdin
        address = next((found[0] for line in server.stdout if (found := re.search(r"https?://\S+", line))), None)
        if not address:
            raise BackstoryError("ui_failed", "The web app did not start.", "Run `backstory ui` to see why.")
        try:
            yield address
        finally:
            server.stdin.close()
            server.wait()
