import json
import sys
from pathlib import Path

import pytest
from support.servers import write_launcher

VERSIONS = {
    "claude": "2.1.358 (Claude Code)",
    "codex": "codex-cli 0.177.4",
    "gemini": "0.72.0",
    "opencode": "1.19.5",
    "qwen": "0.24.4",
    "kimi": "kimi, version 1.51.0",
    "copilot": "GitHub Copilot CLI 1.0.102.",
    "pi": "1.11.0",
}


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """An empty folder as the whole PATH, so that no agent of this machine's is run."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def install(programs):
    """`install("codex")` puts a stand-in for that program on the PATH. Its settings are in stand_in.py."""

    def install(name, **settings):
        (programs / f"{name}.json").write_text(json.dumps({"version": VERSIONS[name], **settings}))
        words = f'"{sys.executable}" "{Path(__file__).with_name("stand_in.py")}" "{programs / name}.json"'
        write_launcher(programs, name, words)

    return install


@pytest.fixture
def shop(home, monkeypatch):
    folder = home / "我的 shop.v2"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder
