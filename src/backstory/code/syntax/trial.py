"""Parsing a suspect text in a process of its own, to learn whether that is safe.

On text that is far from its language, tree-sitter can take time and memory by the square of the length: 18 KB of
`a<` cost the Java grammar 500 MB. It may do so within one step, which nothing in the same process can stop.
"""

import subprocess
import sys
from contextlib import suppress
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

# For each megabyte begun. A megabyte of real code takes up to 120 MB and half a second.
_MAX_MEMORY_BYTES, _MAX_CPU_SECONDS = 200 << 20, 3
_POLL_SECONDS = 0.005
_PROGRAM = """import importlib, sys, tree_sitter
grammar = getattr(importlib.import_module(sys.argv[1]), sys.argv[2])
tree_sitter.Parser(tree_sitter.Language(grammar())).parse(sys.stdin.buffer.read())"""


def parses_within_limits(source: bytes, module: str, function: str) -> bool:
    """Whether another process can parse a text within the limits. `module.function` gives the grammar."""
    import psutil

    megabytes = 1 + (len(source) >> 20)
    with TemporaryFile() as file:
        file.write(source)
        file.seek(0)
        # -P keeps the current folder, which is the user's repository, off the import path.
        command = [sys.executable, "-P", "-c", _PROGRAM, module, function]
        with psutil.Popen(command, stdin=file, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as trial:
            return _ends_within(trial, _MAX_MEMORY_BYTES * megabytes, _MAX_CPU_SECONDS * megabytes)


def _ends_within(trial: "psutil.Popen", memory_bytes: int, cpu_seconds: float) -> bool:
    import psutil

    family: list[psutil.Process] = [trial]
    try:
        while True:
            with suppress(psutil.TimeoutExpired):
                return trial.wait(_POLL_SECONDS) == 0
            with suppress(psutil.Error):  # it has just ended
                if sys.platform == "win32":  # a virtual environment's python.exe only starts the real one
                    family = [trial, *trial.children()]
                for process in family:
                    times = process.cpu_times()
                    if process.memory_info().rss > memory_bytes or times.user + times.system > cpu_seconds:
                        return False
    finally:
        for process in family:
            with suppress(psutil.Error):
                process.kill()
