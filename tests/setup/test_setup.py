import json
import os
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.admin.setup import this_launcher
from backstory.agents.base.wiring import jsonc
from backstory.agents.base.wiring.pieces import Hook, Launcher
from backstory.core.home import Home

OTHER_HOOKS = {"SessionStart": [{"matcher": "startup", "hooks": [{"type": "command", "command": "echo backstory"}]}]}
CONFIGS = {
    ".claude.json": json.dumps({"numStartups": 3, "mcpServers": {"db": {"command": "db", "args": []}}}, indent=2),
    ".claude/settings.json": json.dumps({"model": "opus", "hooks": OTHER_HOOKS}, indent=4) + "\n",
    ".codex/config.toml": '# mine\nmodel = "x"\n\n[mcp_servers.db]\ncommand = "db" # local\n\n# last\n[tui]\na = 1\n',
    ".gemini/settings.json": '{\n\t// 主题\n\t"theme": "dark", /* no\n light */\n\t"mcpServers": {}\n}\n',
    ".config/opencode/opencode.jsonc": '{\n  "mcp": {\n    "db": {"type": "local"}, // ours?\n  },\n}\n',
    ".qwen/settings.json": '{"ui":{"url":"http://a//b"}}',
    ".kimi/kimi.json": "{}",
    ".copilot/config.json": "{}",
    ".pi/agent/mcp.json": "",
    ".cursor/hooks.json": '{"version": 1, "hooks": {"sessionStart": [{"command": "./audit.sh"}]}}',
    ".config/Code/User/mcp.json": "// no servers yet",
}
SAVED_AS = {"plain": lambda text: text, "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n")}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="modes and symbolic links")


@pytest.fixture(autouse=True)
def no_programs(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def write(home, files):
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode())


def contents(home):
    return {path.relative_to(home).as_posix(): path.read_bytes().decode() for path in home.rglob("*") if path.is_file()}


def states(answer):
    return {agent["agent"]: agent["state"] for agent in answer["agents"]}


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_wires_every_agent_once_and_removes_to_the_byte(cli, home, saved):
    write(home, before := {name: saved(text) for name, text in CONFIGS.items()})
    shown = cli.text("setup", "--dry-run")
    assert contents(home) == before

    done = cli.json("setup", "--yes")
    assert list(states(done).values()) == ["changed"] * 10
    wired = contents(home)
    for name, text in wired.items():
        remaining = iter(text)
        assert all(character in remaining for character in before.get(name, "")), f"{name} lost something"
        assert name not in before or ("\r\n" in before[name]) <= ("\n" not in text.replace("\r\n", ""))
    for change in (change for agent in done["agents"] for change in agent["changes"]):
        assert change["diff"] in shown
        name = Path(change["path"]).relative_to(home).as_posix()
        assert (change["backup"] and Path(change["backup"]).read_bytes().decode()) == (before.get(name) or None)
    assert tomllib.loads(wired[".codex/config.toml"].lstrip("\ufeff"))["mcp_servers"]["backstory"]["args"][-1] == "mcp"
    assert jsonc.parse(wired[".config/opencode/opencode.jsonc"])["mcp"]["backstory"]["command"][-1] == "mcp"

    assert set(states(cli.json("setup", "--yes")).values()) == {"unchanged"}
    assert contents(home) == wired
    cli.text("setup", "--remove", "--yes")
    assert contents(home) == before


def test_removal_keeps_what_was_added_later(cli, home):
    write(home, {name: CONFIGS[name] for name in (".claude/settings.json", ".codex/config.toml")})
    cli.text("setup", "--yes")
    settings = json.loads((home / ".claude/settings.json").read_text())
    settings["hooks"]["PostToolUseFailure"][0]["hooks"].append(theirs := {"type": "command", "command": "beep"})
    toml = (home / ".codex/config.toml").read_text().replace("[tui]", "# newer\n[tui]")
    write(home, {".claude/settings.json": json.dumps(settings), ".codex/config.toml": toml})

    cli.text("setup", "--remove", "--yes")
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    assert hooks == {**OTHER_HOOKS, "PostToolUseFailure": [{"matcher": "Bash|PowerShell", "hooks": [theirs]}]}
    toml = (home / ".codex/config.toml").read_text()
    assert all(comment in toml for comment in ("# mine", "# local", "# last", "# newer"))
    assert tomllib.loads(toml) == tomllib.loads(CONFIGS[".codex/config.toml"])


@pytest.mark.parametrize(
    "servers", ['mcp_servers = { db = { command = "db" } }\n', 'mcp_servers.db.command = "db"\n[tui]\na = 1\n']
)
def test_other_ways_to_write_a_toml_table(cli, home, servers):
    write(home, {".codex/config.toml": servers})
    cli.text("setup", "--yes")
    wired = tomllib.loads((home / ".codex/config.toml").read_text())
    assert wired["mcp_servers"].pop("backstory")["args"][-1] == "mcp"
    assert wired == tomllib.loads(servers)
    cli.text("setup", "--remove", "--yes")
    assert contents(home) == {".codex/config.toml": servers}


def test_a_stale_path_is_mended_and_the_users_options_stay(cli, home):
    server = {"command": "/gone/backstory", "args": ["mcp", "--tools", "all"], "env": {"A": "1"}, "trust": True}
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "/gone/backstory hook qwen", "timeout": 3}]}]}
    write(home, {".qwen/settings.json": json.dumps({"mcpServers": {"backstory": server}, "hooks": hooks})})
    assert "/gone/backstory mcp --tools all` does not serve" in cli.run("doctor").stdout

    cli.text("setup", "--yes")
    settings = json.loads(text := (home / ".qwen/settings.json").read_text())
    mended = settings["mcpServers"]["backstory"]
    assert "/gone" not in text
    assert (mended["args"][-2:], mended["env"]["A"], mended["trust"]) == (["--tools", "all"], "1", True)
    assert [hook["timeout"] for group in settings["hooks"]["SessionStart"] for hook in group["hooks"]] == [3]
    assert "Qwen Code: Its Backstory server starts and lists" in cli.text("doctor")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (".claude/settings.json", '{"hooks": ', "line 1"),
        (".claude/settings.json", '{"hooks": []}', "`hooks` is not an object"),
        (".claude/settings.json", "[" * 200_000, "nested too deeply"),
        (".claude.json", '{"mcpServers": {"backstory": {"command": "other"}}}', "another server"),
        (".codex/config.toml", "model = ", "Invalid value"),
        (".config/opencode/plugins/backstory.js", "mine()", "did not write it"),
    ],
    ids=["cut", "shape", "deep", "taken", "toml", "plugin"],
)
def test_a_config_that_cannot_be_read_is_refused(cli, home, name, text, cause):
    write(home, {name: text, ".kimi/kimi.json": "{}"})
    assert cause in cli.error("setup", "--yes")
    assert contents(home).keys() == {name, ".kimi/kimi.json", ".kimi/mcp.json"}
    assert contents(home)[name] == text


def test_asks_first_and_masks_secrets(cli, home):
    key = "sk-ant-api03-" + "aB3dE6gH9" * 10
    write(home, before := {".qwen/settings.json": json.dumps({"apiKey": key})})
    result = cli.run("setup")
    assert "Add --yes" in result.stderr
    assert "apiKey" in result.stdout
    assert key not in result.output
    assert contents(home) == before


def test_only_installed_agents_are_touched(cli, home):
    assert "Found no agent" in cli.text("setup", "--yes")
    assert "not installed" in cli.error("setup", "codex", "--yes")
    (home / ".config/Code/User").mkdir(parents=True)
    assert states(cli.json("setup", "--yes")) == {"vscode": "changed"}
    assert states(cli.json("setup", "--yes")) == {"vscode": "unchanged"}


def test_a_shared_hook_goes_with_the_last_agent_that_uses_it(cli, home):
    write(home, {name: CONFIGS[name] for name in (".copilot/config.json", ".config/Code/User/mcp.json")})
    cli.text("setup", "--yes")
    for agent, stays in (("vscode", True), ("copilot", False)):
        cli.text("setup", agent, "--remove", "--yes")
        assert (home / ".copilot/hooks/backstory.json").exists() == stays


def test_removal_takes_only_the_folders_that_setup_made(cli, home):
    for folder in (".config/Code/User", ".local/share/opencode", ".kimi"):
        (home / folder).mkdir(parents=True)
    before = sorted(home.rglob("*"))
    assert "Kimi: set up in ~/.kimi/mcp.json." in cli.text("setup", "--yes")
    assert (home / ".config/opencode/plugins").is_dir()
    cli.text("setup", "--remove", "--yes")
    assert sorted(home.rglob("*")) == before


@posix_only
def test_a_linked_config_stays_a_link_with_its_mode(cli, home):
    write(home, {"dotfiles/qwen.json": "{}"})
    (home / "dotfiles/qwen.json").chmod(0o640)
    (home / ".qwen").mkdir()
    (home / ".qwen/settings.json").symlink_to(home / "dotfiles/qwen.json")
    cli.text("setup", "--yes")
    assert "backstory" in (home / "dotfiles/qwen.json").read_text()
    assert (home / "dotfiles/qwen.json").stat().st_mode & 0o777 == 0o640


@posix_only
def test_the_link_on_path_is_preferred_to_the_environment_behind_it(tmp_path):
    own = this_launcher(Home()).program
    write(tmp_path, {"bin/backstory": "another program"})
    assert this_launcher(Home()).program == own
    (tmp_path / "bin/backstory").unlink()
    (tmp_path / "bin/backstory").symlink_to(own[0])
    assert this_launcher(Home()).program == [str(tmp_path / "bin/backstory")]
    assert this_launcher(Home()).environment == {"BACKSTORY_HOME": os.environ["BACKSTORY_HOME"]}


def test_doctor_runs_the_hook_line(cli, home):
    write(home, {".claude/settings.json": "{}"})
    cli.text("setup", "--yes")
    assert "Claude Code: Its hook runs and answers" in cli.text("doctor")
    settings = json.loads((home / ".claude/settings.json").read_text())
    settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"] = "/gone/backstory hook claude-code"
    write(home, {".claude/settings.json": json.dumps(settings)})
    assert "Its hook `/gone/backstory hook claude-code` does not work" in cli.run("doctor").stdout


@pytest.mark.parametrize("finds_project", [True, False])
def test_doctor_starts_an_editors_server_as_the_editor_would(cli, home, finds_project):
    program = "import backstory.__main__ as program, backstory.mcp.workspace as w\n"
    if not finds_project:
        program += "w._ROOTS_SECONDS = 0\n"
    entry = {"command": sys.executable, "args": ["-c", f"{program}program.main()", "mcp"]}
    entry["env"] = this_launcher(Home()).environment
    write(home, {".cursor/mcp.json": json.dumps({"mcpServers": {"backstory": entry}})})
    assert ("does not find the project" not in cli.run("doctor").stdout) == finds_project


def as_first_released(home):
    """Take out of the wiring what the first release did not write."""
    for name in (".claude/settings.json", ".gemini/settings.json", ".copilot/hooks/backstory.json"):
        settings = json.loads((home / name).read_text())
        for event in ("UserPromptSubmit", "PreToolUse", "userPromptSubmitted"):
            settings["hooks"].pop(event, None)
        for group in settings["hooks"].get("AfterTool", []):
            group["matcher"] = "run_shell_command"
        write(home, {name: json.dumps(settings, indent=2) + "\n"})


@pytest.mark.parametrize("upgraded", [True, False])
def test_an_earlier_wiring_is_noticed_completed_and_removed(cli, home, upgraded):
    write(home, before := {".claude.json": "{}", ".gemini/tmp/x": "", ".copilot/config.json": "{}"})
    cli.text("setup", "--yes")
    current = contents(home)
    as_first_released(home)
    if upgraded:
        assert cli.text("doctor").count("may get no reminders") == 3
        cli.text("setup", "--yes")
        assert contents(home) == current
    cli.text("setup", "--remove", "--yes")
    assert contents(home) == before


@pytest.mark.parametrize(
    ("program", "line"),
    [
        ([r"C:\bin\backstory.exe"], "C:/bin/backstory.exe hook codex"),
        ([r"C:\Users\A B\backstory.exe"], 'C:/"Users/A B/backstory.exe" hook codex'),
        ([r"C:\My Programs\python.exe", "-m", "backstory"], 'C:/"My Programs/python.exe" -m backstory hook codex'),
        ([r"D:\$a b\backstory.exe"], "D:/'$a b/backstory.exe' hook codex"),
    ],
)
def test_a_windows_line_keeps_the_full_path_and_never_opens_with_a_quote(program, line):
    assert Launcher(program, platform="win32").hook_line("codex") == line


def test_a_throwaway_install_is_not_wired_in(cli, monkeypatch):
    monkeypatch.setattr(sys, "prefix", "/home/dev/.cache/uv/archive-v0/Zx1")
    assert "uv tool install" in cli.error("setup", "--yes")


@pytest.mark.parametrize("platform", ["linux", "win32"])
@pytest.mark.parametrize("program", [r"C:\Users\A B\backstory.exe", "/opt/it's & more/backstory", "/用户/backstory"])
def test_our_hook_is_recognised_however_it_is_quoted(platform, program):
    line = Launcher([program], {"BACKSTORY_HOME": "/R&D's files"}, platform).hook_line("codex")
    hook = Hook(Path(), "SessionStart", {"command": line})
    assert hook.add(once := hook.add("{}")) == once
    assert hook.remove(once) == "{}"


def test_yes_alone_spends_and_downloads_nothing(backstory, cli, write_settings, monkeypatch):
    downloads = []
    monkeypatch.setattr("backstory.admin.setup.install_embedder", lambda home: downloads.append(1))
    write_settings(mine := "# mine\n[history]\nexclude = []  # none\n")
    cli.text("setup", "--yes")
    assert (backstory.home.settings.path.read_text(), downloads) == (mine, [])

    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda self: True)
    cli.text("setup", input="y\ny\n")
    assert backstory.home.settings.path.read_text().startswith(mine)
    assert (tomllib.loads(backstory.home.settings.path.read_text())["learn"], downloads) == ({"enabled": True}, [1])
    assert "quota" not in cli.run("setup", input="n\n").output


values = st.recursive(
    st.none() | st.integers() | st.text('a"\\/*,]}:中\n', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('b"/,', max_size=2), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.text('b"/,', max_size=2), values), values, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_json_edits_change_one_member_and_keep_comments(document, value, indent, commented):
    text = json.dumps(document, indent=indent, ensure_ascii=False)
    text = text.replace("\n", ' // "note", }\n') if commented else text
    added = jsonc.put(text, ["ours", "inner", 0], [value])
    assert jsonc.parse(added) == {**document, "ours": {"inner": [[value]]}}
    assert jsonc.parse(removed := jsonc.remove(added, ["ours", "inner", 0])) == document
    assert removed.count("note") == text.count("note")
    for key in document:
        assert jsonc.parse(jsonc.remove(text, [key])) == {k: v for k, v in document.items() if k != key}
