import pytest
from support.models import StandIns


@pytest.fixture(autouse=True)
def agents(backstory, home, tmp_path, monkeypatch):
    yield StandIns(tmp_path / "bin", monkeypatch)
    backstory.daemon.stop()
