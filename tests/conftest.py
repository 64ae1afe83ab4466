"""Every test runs in a scratch home with a clean environment."""

import json
import os
import time

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from support import wine

from backstory import Backstory
from backstory.cli import main

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# By their beginnings. Wine finds its libraries through variables, and without them OpenSSL gets no random bytes.
KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "COMSPEC", "TMP", "TEMP", "WINE", "CI", "PYTEST_", "HF_", "SSL_", "REQUESTS_CA")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    for name in list(os.environ):
        if not name.startswith(KEPT_VARIABLES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("BACKSTORY_HOME", str(tmp_path.resolve() / "backstory"))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.chdir(folder)
    if hasattr(time, "tzset"):
        time.tzset()
    return folder


def pytest_runtest_setup(item):
    for gap, tests in wine.GAPS.items():
        if wine.IS_WINE and any(test in item.nodeid for test in tests):
            pytest.skip(f"Wine {gap}")


@pytest.fixture(autouse=wine.IS_WINE)
def skip_at_symbolic_link(monkeypatch):
    """Wine reports success and makes nothing."""
    monkeypatch.setattr(os, "symlink", lambda *_, **__: pytest.skip("Wine makes no symbolic links"))


class Cli:
    """The command line, in this process."""

    def run(self, *args, input=None):
        return CliRunner().invoke(main.backstory, list(map(str, args)), input=input, catch_exceptions=False)

    def text(self, *args, input=None):
        result = self.run(*args, input=input)
        assert result.exit_code == 0, result.output
        return result.stdout

    def json(self, *args, input=None):
        return json.loads(self.text("--json", *args, input=input))

    def error(self, *args, input=None):
        """What a command that must fail says."""
        result = self.run(*args, input=input)
        assert result.exit_code != 0, result.output
        return result.stderr


@pytest.fixture
def cli():
    return Cli()


@pytest.fixture
def backstory(home):
    """The Python API."""
    with Backstory() as opened:
        yield opened


@pytest.fixture
def write_settings(tmp_path):
    def write(text):
        (tmp_path / "backstory").mkdir(exist_ok=True)
        (tmp_path / "backstory" / "settings.toml").write_text(text, encoding="utf-8")

    return write
