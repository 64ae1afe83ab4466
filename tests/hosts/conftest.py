"""On-demand tests of the real agent CLIs against a scripted model: `pytest -n0 tests/hosts`, on Linux as root.

    BACKSTORY_HOST_DRIVERS   the folder with the drivers: box.py, hosts.py and standin.py
    BACKSTORY_HOST_PREFIX    where the drivers' install.sh put the CLIs
    BACKSTORY_HOST_PRODUCT   a `backstory` program that an unprivileged user can run

A test that takes the `box` fixture is run again by a pytest of its own, inside the drivers' private network, mounts
and process ids. There `box.run([...])` starts a program as the user `dev`, and `box.model.ledger` holds every request.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

VARIABLES = ("BACKSTORY_HOST_DRIVERS", "BACKSTORY_HOST_PREFIX", "BACKSTORY_HOST_PRODUCT")
DRIVERS, PREFIX, PRODUCT = PLACES = [os.environ.get(name, "") for name in VARIABLES]
INSIDE = "BACKSTORY_HOST_INSIDE" in os.environ


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if INSIDE or "box" not in pyfuncitem.fixturenames:
        return None
    state = pyfuncitem.funcargs["tmp_path"] / "box"
    command = [sys.executable, Path(__file__).with_name("inside.py"), *PLACES, state, pyfuncitem.nodeid]
    done = subprocess.run(command, cwd=pyfuncitem.config.rootpath, capture_output=True, text=True, timeout=900)
    if done.returncode:
        pytest.fail(done.stdout + done.stderr, pytrace=False)
    print(done.stdout)
    return True


@pytest.fixture
def box(tmp_path):
    """The drivers' Box, with `backstory` on its PATH."""
    if not all(PLACES):
        pytest.skip(f"runs the real agent CLIs: set {', '.join(VARIABLES)}")
    if not INSIDE:
        return None
    from box import HOME, Box

    made = Box(PREFIX, tmp_path / "state")
    launchers = HOME / ".local/bin"  # as uv and pipx install it
    launchers.mkdir(parents=True)
    (launchers / "backstory").symlink_to(PRODUCT)
    made.env["PATH"] = f"{launchers}:{made.env['PATH']}"
    made.env["HF_HUB_OFFLINE"] = "1"
    return made


@pytest.fixture
def host(box):
    """`host("codex")` configures that CLI and gives its driver."""

    def configure(source, **settings):
        from hosts import HOSTS

        return HOSTS[source](box, **settings)

    return configure


@pytest.fixture
def product(box):
    """`product("setup", "--yes")` runs Backstory in the box and gives its JSON answer."""

    def run(*arguments, **options):
        done = box.run(["backstory", "--json", *arguments], **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def sent(box):
    """`sent(tag)` is the text of each request that the model got for the turns with that tag."""
    return lambda tag: [json.dumps(e["body"], ensure_ascii=False) for e in box.model.ledger if e["tag"] == tag]
