"""Taking our entries out of a file leaves every comment in it."""

import re
from pathlib import Path

import pytest

from backstory.agents.base.wiring import jsonc, toml
from backstory.agents.base.wiring.pieces import Hook, Launcher, Server, TomlServer

LAUNCHER = Launcher(["/bin/backstory"], {"BACKSTORY_HOME": "/data#1"})
TOML_SERVER = TomlServer(Path("config.toml"), LAUNCHER, "mcp_servers")
OTHER = '[mcp_servers.other] # note 8\ncommand = "x" # note 9\ntext = """\n[mcp_servers.backstory]\n"""\n'
TOML_ENTRIES = [
    '# note 1\n[mcp_servers.backstory] # note 2\ncommand = "backstory"\n# note 3\nargs = [ # note 4\n "mcp",\n]\n',
    '[mcp_servers."backstory"]\ncommand = "backstory"\nargs = ["mcp"]\n\n# note 1\n[tui]\n\n# note 2\n'
    '[mcp_servers.backstory.tools.get-memory]\nmode = "a#b" # note 3\n# note 4\n',
    '[mcp_servers]\n# note 1\nbackstory = { command = "backstory", args = ["mcp"] } # note 2\n',
    '# note 1\nmcp_servers.backstory.command = "backstory" # note 2\nmcp_servers.backstory.args = ["mcp"]\n',
]
JSON_TEXT = """{ // note 1
  "mcpServers": { /* note 2 */
    "db": {"command": "db"}, // note 3
    // note 4
    "backstory": /* note 5 */ { // note 6
      "command": "backstory", "args": ["mcp" /* note 7 */], "url": "http://a//b"
    } // note 8
  },
  "hooks": {"Start": [{ // note 9
    "hooks": [{"command": "backstory hook qwen"} /* note 10 */]}]}
}"""
line_ends = pytest.mark.parametrize("newline", ["\n", "\r\n"])


def notes(text):
    return re.findall(r"(?:#|//|/\*) note \d+", text)


@line_ends
@pytest.mark.parametrize("entry", TOML_ENTRIES)
def test_toml_keeps_every_comment(entry, newline):
    text = (entry + OTHER).replace("\n", newline)
    left = TOML_SERVER.remove(text)
    assert notes(left) == notes(text)
    assert left.endswith(OTHER.replace("\n", newline))
    assert toml.parse(left)["mcp_servers"] == toml.parse(OTHER)["mcp_servers"]


def test_toml_keeps_the_neighbours_in_an_inline_table():
    text = 'mcp_servers = { db = { command = "db" }, backstory = { command = "backstory", args = ["mcp"] } } # note 1\n'
    left = TOML_SERVER.remove(text)
    assert (toml.parse(left), notes(left)) == ({"mcp_servers": {"db": {"command": "db"}}}, ["# note 1"])


@line_ends
@pytest.mark.parametrize("text", ["", "\ufeffa = 1\n\n# last\n", f"{OTHER}\n# about the screen\n[tui]\n\n"])
def test_toml_comes_back_to_the_byte_without_a_backup(text, newline):
    text = text.replace("\n", newline)
    wired = TOML_SERVER.add(text)
    assert wired.startswith(text) and TOML_SERVER.started(wired)
    assert TOML_SERVER.remove(wired) == text


@line_ends
def test_json_keeps_every_comment(newline):
    text = left = JSON_TEXT.replace("\n", newline)
    for piece in (Server(Path("a.json"), LAUNCHER), Hook(Path("a.json"), "Start", {})):
        left = piece.remove(left)
    assert notes(left) == notes(text)
    assert jsonc.parse(left) == {"mcpServers": {"db": {"command": "db"}}, "hooks": {"Start": []}}
