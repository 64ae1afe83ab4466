"""People link an agent's folder of logs to a synced drive, into the project, or to another project's."""

import json
import os
import sys

import pytest
from support.projects import dashed, snapshot, work_in

from backstory.agents.base.moving.steps import Rename

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="symbolic links")
PARENTS = (".claude/projects", ".qwen/projects")


def logs_of(home, project):
    return [home / parent / dashed(str(project)) for parent in PARENTS]


def link_logs(home, project, place, *, relative=False):
    place.mkdir(exist_ok=True)
    for number, folder in enumerate(logs_of(home, project)):
        real = folder.rename(place / f"logs-{number}")
        folder.symlink_to(os.path.relpath(real, folder.parent) if relative else real)


def assert_found(home, ids, project):
    claude, qwen = logs_of(home, project)
    assert (claude / f"{ids['claude-code']}.jsonl").exists()
    records = (qwen / f"chats/{ids['qwen']}.jsonl").read_bytes().splitlines()
    assert {json.loads(record)["cwd"] for record in records} == {str(project)}


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize("place", ["drive", "p/app/.logs"])
def test_a_linked_folder_follows_the_move_and_the_undo(cli, home, old, new, move, undo, folders, place, relative):
    ids = work_in(home, old)
    link_logs(home, old, home / place, relative=relative)
    links = list(map(os.readlink, logs_of(home, old)))

    done = move(old, new, "--force")
    assert_found(home, ids, new)
    assert all(folder.is_symlink() for folder in logs_of(home, new))
    assert folders()[ids["claude-code"]] == folders()[ids["qwen"]] == str(new)
    reviewed = cli.json("project", "review", old, new)["own"]
    assert str(logs_of(home, new)[0] / f"{ids['claude-code']}.jsonl") in reviewed

    undo(done, "--force")
    assert_found(home, ids, old)
    assert list(map(os.readlink, logs_of(home, old))) == links


def test_a_link_into_a_project_that_was_moved_by_hand_is_mended(home, old, new, move):
    ids = work_in(home, old)
    link_logs(home, old, old / ".logs")
    old.rename(new)
    move(old, new)
    assert_found(home, ids, new)


def test_a_link_to_a_renamed_folder_follows_it(home, old, new, move, undo):
    ids = work_in(home, old)
    guest = logs_of(home, home / "p/blog")[0]
    guest.symlink_to(logs_of(home, old)[0].name)
    done = move(old, new)
    assert (guest / f"{ids['claude-code']}.jsonl").exists()
    undo(done)
    assert os.readlink(guest) == logs_of(home, old)[0].name


def test_a_shared_folder_keeps_the_logs_of_other_projects(home, old, new, move):
    ids, others = work_in(home, old), work_in(home, home / "p/blog")
    ours, theirs = logs_of(home, old)[0], logs_of(home, home / "p/blog")[0]
    (ours / f"{ids['claude-code']}.jsonl").rename(theirs / f"{ids['claude-code']}.jsonl")
    ours.rename(logs_of(home, new)[0])
    ours.symlink_to(theirs)
    move(old, new)
    assert_found(home, ids, new)
    assert (theirs / f"{others['claude-code']}.jsonl").exists()


def test_a_failed_move_puts_the_links_back(cli, home, old, new, monkeypatch):
    ids = work_in(home, old)
    link_logs(home, old, old / ".logs")
    before, rename = snapshot(old), Rename.apply

    def fail_at_qwen(step):
        if ".qwen" in step.path:
            raise OSError("no space left")
        rename(step)

    monkeypatch.setattr(Rename, "apply", fail_at_qwen)
    assert "Everything was put back" in cli.error("project", "move", old, new, "--yes", "--force")
    assert_found(home, ids, old)
    assert snapshot(old) == before
