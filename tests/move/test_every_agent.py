"""Every format that Backstory reads: its sessions follow, and the agent is either updated or named."""

import re
import sys
from hashlib import md5, sha256

import pytest
from support.agent_logs import FORMATS
from support.agent_logs.script import conversation, save
from support.logs import ClaudeLog
from support.projects import dashed, read, snapshot, work_in, write

from backstory.history.store import history_path

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="several agents' names are known only for POSIX paths")

LEFT_ALONE = {
    *("amp", "antigravity", "cline", "continue", "cowork", "devin", "grok", "hermes", "junie", "omp", "openclaw"),
    *("openhands", "trae", "vibe", "vscode", "warp", "windsurf", "zed"),
    *("commandcode", "droid", "iflow"),  # only because the new path is not a simple one
}
FOLDER_NAMES = {
    "claude-code": dashed,
    "qoder": dashed,
    "iflow": lambda path: re.sub("[/-]+", "-", path),
    "droid": lambda path: path.replace("/", "-"),
    "commandcode": lambda path: re.sub("[^a-z0-9]+", "-", path.lower()).strip("-"),
    "cursor-cli": lambda path: md5(path.encode()).hexdigest(),
    "kimi-code": lambda path: f"wd_{path.rpartition('/')[2]}_{sha256(path.encode()).hexdigest()[:12]}",
}


@pytest.fixture
def plain(tmp_path_factory):
    """A folder whose path has only letters, digits and dashes."""
    folder = tmp_path_factory.mktemp("plain").resolve()
    if not re.fullmatch(r"[A-Za-z0-9/-]+", str(folder)):
        pytest.skip("the temporary folder has other characters")
    return folder


@pytest.mark.parametrize("name", [*FOLDER_NAMES, "crush", "goose", "kiro-cli", "kiro-database", "opencode"])
def test_the_agents_own_files_name_the_new_path(cli, home, plain, move, undo, folders, monkeypatch, name, backstory):
    (old := plain / "app").mkdir()
    new = plain / "shop"
    log = FORMATS[name].write(home, conversation(cwd=str(old)))
    if name == "crush":
        listed = {"path": str(old), "data_dir": str(log.parent.rename(old / ".crush"))}
        save(home / ".local/share/crush/projects.json", {"projects": [listed]})
    if encode := FOLDER_NAMES.get(name):
        (kept,) = (folder for folder in log.parents if folder.parent.name in ("projects", "sessions", "chats"))
        kept = kept.rename(kept.with_name(encode(str(old))))
    before = snapshot(home, plain)
    done = move(old, new)
    (change,) = done["agents"]
    assert (change["sessions"], change["left_alone"], change["notes"]) == (1, False, [])
    if encode:
        assert [folder.name for folder in kept.parent.iterdir()] == [encode(str(new))]
    if name != "claude-code":
        with monkeypatch.context() as stranger:  # who knows nothing of the move
            stranger.setenv("BACKSTORY_HOME", str(history_path(backstory.home).parent / "other"))
            assert set(folders().values()) == {str(new)}
    undo(done)
    assert snapshot(home, plain) == before


def test_all_formats_follow_in_our_history(cli, home, old, new, move, folders, monkeypatch):
    monkeypatch.chdir(old)  # where Aider's history is found
    for number, form in enumerate(FORMATS.values(), 1):
        form.write(home, conversation(number, turns=1, cwd=str(old)))
    before = {session for session, folder in folders().items() if folder == str(old)}
    assert len(before) > 28
    changes = move(old, new)["agents"]
    assert {change["agent"] for change in changes if change["left_alone"]} == LEFT_ALONE
    cli.text("index", "--rebuild")
    assert {session for session, folder in folders().items() if folder in (str(old), str(new))} == before
    assert set(folders("--project", new)) == before


def test_an_agent_whose_files_cannot_be_read_is_named_and_left_whole(home, old, new, move):
    work_in(home, old)
    write(home / ".gemini/projects.json", "torn")
    before = snapshot(home / ".gemini")
    (alone,) = (change for change in move(old, new)["agents"] if change["left_alone"])
    assert (alone["agent"], "projects.json" in alone["notes"][0]) == ("gemini-cli", True)
    assert snapshot(home / ".gemini") == before


def test_undo_merges_with_what_was_left_at_the_old_path(home, old, new, move, undo, folders):
    ours = work_in(home, old)
    done = move(old, new)
    theirs = work_in(home, old)
    undo(done)
    assert folders() == dict.fromkeys([*ours.values(), *theirs.values()], str(old))
    assert (home / ".codex/config.toml").read_text("utf-8").count(f'"{old}"') == 1
    assert list(read(home / ".claude.json")["projects"]).count(str(old)) == 1
    assert len(list((home / ".claude/projects" / dashed(old)).iterdir())) == 2


def test_a_session_in_both_places_is_never_overwritten(cli, home, old, new):
    ClaudeLog(home, new, session=ClaudeLog(home, old).prompt("One").id).prompt("Two")
    assert "is also at" in cli.error("project", "move", old, new, "--yes")
