"""Check that every supported system installs Backstory from wheels alone. It needs uv, and exits 1 if one does not.

Arguments name the versions of Python to try, by default all.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

PROJECT = Path(__file__).parents[1] / "pyproject.toml"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
# uv's name for each, and the version of macOS.
SYSTEMS = (
    ("aarch64-apple-darwin", "13.0"),
    ("aarch64-apple-darwin", "15.0"),
    ("x86_64-apple-darwin", "13.0"),
    ("x86_64-apple-darwin", "15.0"),
    ("x86_64-pc-windows-msvc", ""),
    ("aarch64-pc-windows-msvc", ""),
    ("x86_64-manylinux_2_28", ""),
    ("aarch64-manylinux_2_28", ""),
)
UNSUPPORTED = [(("aarch64-pc-windows-msvc", ""), "3.11")]  # ignore-python has no wheel for it


def resolve(platform, macos, python, *options):
    command = ["uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate", PROJECT, *options]
    command += ["--python-platform", platform, "--python-version", python]
    environment = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": macos or "13.0"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def problem(target):
    """What an ordinary install would have to compile there, or why it fails. Empty if all is well."""
    (platform, macos), python = target
    where = " ".join(filter(None, (platform, macos, f"with Python {python}")))
    ordinary, wheels = resolve(platform, macos, python), resolve(platform, macos, python, "--only-binary", ":all:")
    for done in (ordinary, wheels):
        if done.returncode:
            return f"{where}: {' '.join(done.stderr.split())[:400]}"
    compiled = set(ordinary.stdout.split()) - set(wheels.stdout.split())
    return f"{where} would compile {', '.join(sorted(compiled))}" if compiled else ""


if __name__ == "__main__":
    targets = [target for target in product(SYSTEMS, sys.argv[1:] or PYTHONS) if target not in UNSUPPORTED]
    with ThreadPoolExecutor(4) as pool:
        problems = [found for found in pool.map(problem, targets) if found]
    print(*problems, f"{len(targets) - len(problems)} of {len(targets)} systems install from wheels alone.", sep="\n")
    sys.exit(bool(problems))
