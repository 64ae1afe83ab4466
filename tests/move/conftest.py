import pytest
from support.projects import repository


@pytest.fixture
def old(home):
    return repository(home / "p/app")


@pytest.fixture
def new(home):
    return home / "p/我的 store.v2"


@pytest.fixture
def move(cli):
    return lambda source, target, *more: cli.json("project", "move", source, target, "--yes", *more)


@pytest.fixture
def undo(cli):
    return lambda done, *more: cli.json("project", "undo", done["id"], "--yes", *more)


@pytest.fixture
def folders(cli):
    """Where Backstory has each session."""
    return lambda *more: {s["id"]: s["cwd"] for s in cli.json("sessions", "--all", "--limit", "0", *more)["sessions"]}
