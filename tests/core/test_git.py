import sys

import pytest

from backstory.core.errors import BackstoryError
from backstory.core.git import ask_git, run_git


def test_a_hooks_variables_do_not_lead_to_its_repository(home, monkeypatch):
    run_git(home, "init", "shop", seconds=60)
    (home / "shop" / "价格.py").touch()
    run_git(home / "shop", "add", ".", seconds=60)
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
        monkeypatch.setenv(name, str(home / "elsewhere"))
    assert ask_git(home / "shop", "status", "--porcelain", seconds=60) == "A  价格.py\n"


def test_a_failure_or_a_missing_git_is_an_error_or_no_answer(home, monkeypatch):
    with pytest.raises(BackstoryError, match="git failed") as failure:
        run_git(home, "https://me:hunter2@example.com/shop", seconds=60)
    assert "example.com" in str(failure.value) and "hunter2" not in str(failure.value)
    assert ask_git(home / "missing", "status", seconds=60) is None
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(BackstoryError, match="could not be run"):
        run_git(home, "status", seconds=60)
    assert ask_git(home, "status", seconds=60) is None


@pytest.mark.skipif(sys.platform == "win32", reason="needs sleep")
def test_a_slow_git_is_ended(home):
    with pytest.raises(BackstoryError, match="did not finish"):
        run_git(home, "-c", "alias.nap=!sleep 2", "nap", seconds=0.1)
