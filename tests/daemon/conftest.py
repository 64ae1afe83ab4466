import pytest
from support.models import StandIns

from backstory.core.home import current_home
from backstory.daemon.control import stop_daemon


@pytest.fixture(autouse=True)
def agents(home, tmp_path, monkeypatch):
    yield StandIns(tmp_path / "bin", monkeypatch)
    stop_daemon(current_home())
