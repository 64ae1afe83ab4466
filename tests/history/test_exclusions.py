"""An exclusion holds however its folder is spelled, and wherever that goes."""

import os

import pytest
from support.logs import ClaudeLog


@pytest.fixture
def client(home):
    folder = home / "disk/clients/acme"
    folder.mkdir(parents=True)
    ClaudeLog(home, folder).prompt("confidential merger")
    return folder


def total(cli):
    return cli.json("sessions")["total"]


@pytest.mark.parametrize(
    "glob", ["$WORK/clients/**", "${WORK}/clients", "%WORK%/clients", "~/disk/{hr,{old,clients}}/**", "{hr,acme}"]
)
def test_variables_and_braces(cli, home, client, write_settings, monkeypatch, glob):
    monkeypatch.setenv("WORK", str(home / "disk"))
    write_settings(f"[history]\nexclude = ['{glob}']")
    assert total(cli) == 0
    monkeypatch.delenv("WORK")  # as for a server that an agent starts
    assert total(cli) == 0
    assert "matches no folder" not in cli.text("doctor")


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.parametrize(("link", "glob"), [("c", "~/c/**"), ("c", "~/c/ac*"), ("private/c", "~/private")])
def test_links(cli, home, client, write_settings, link, glob):
    (home / link).parent.mkdir(exist_ok=True)
    (home / link).symlink_to(client.parent)
    write_settings(f"[history]\nexclude = ['{glob}']")
    assert total(cli) == 0
    (home / link).unlink()
    assert total(cli) == 0


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_link_to_a_folder_above_excludes_nothing_more(cli, home, client, write_settings):
    (client / "home").symlink_to(home)
    ClaudeLog(home, home / "shop").prompt("public work")
    write_settings("[history]\nexclude = ['~/disk/clients/acme']")
    assert total(cli) == 1


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_move_of_a_folder_above(cli, home, client, write_settings, by_hand):
    write_settings("[history]\nexclude = ['~/disk/clients']")
    assert total(cli) == 0
    if by_hand:
        (home / "disk").rename(home / "moved")
    else:
        cli.text("project", "move", home / "disk", home / "moved", "--yes", "--force")
    ClaudeLog(home, home / "moved/clients/acme").prompt("more of the merger")
    assert total(cli) == 0


@pytest.mark.parametrize("glob", ["~/disk/cleints/**", "$UNSET/clients", "~/disk/{clients", "../clients"])
def test_a_glob_that_can_match_nothing_is_reported(cli, client, write_settings, glob):
    write_settings(f"[history]\nexclude = ['{glob}']")
    assert glob in cli.run("index").stderr
    assert f"`{glob}` in history.exclude matches no folder on this machine." in [
        finding["message"] for finding in cli.json("doctor")["findings"]
    ]
    assert total(cli) == 1
