"""The same conversation, in every agent's format, comes out the same."""

from pathlib import Path

import pytest
from support.agent_logs import FORMATS
from support.agent_logs.script import CACHED, INPUT, OUTPUT, conversation, native

from backstory.agents.registry import all_agents

WITHOUT_RESUME = {
    "continue",
    "cowork",
    "cursor-editor",
    "cline-task",
    "kiro-editor",
    "openclaw",
    "openclaw-database",
    "trae-editor",
    "vscode",
    "vscode-json",
    "warp",
    "windsurf",
    "zed",
    "zed-uncompressed",
}


def test_every_source_has_a_format():
    sources = {name for agent in all_agents().values() for name in (agent.name, *agent.derived)}
    assert sources == {form.source for form in FORMATS.values()}
    assert len(sources) == 37


@pytest.mark.parametrize("name", FORMATS)
def test_a_conversation_is_read_in_full(name, home, cli, shown):
    form = FORMATS[name]
    script = conversation(cwd=form.cwd)
    log = form.write(home, script)

    (session,) = cli.json("sessions", "--all")["sessions"]
    assert (session["source"], session["parent"]) == (form.source, None)
    assert session["cwd"] == (str(home) if name in ("aider", "crush") else form.cwd)
    assert (session["user_messages"], session["assistant_messages"]) == (3, 3)
    tokens = [session[f"{kind}_tokens"] or 0 for kind in ("input", "output", "cache_read")]
    assert tokens == [12 * INPUT, 12 * OUTPUT, 12 * CACHED][: form.tokens] + [0] * (3 - form.tokens)
    assert (all_agents()[form.agent].resume(session["id"], str(log)) is None) == (name in WITHOUT_RESUME)

    messages = shown(session["id"])
    assert [message.text for message in messages if message.role == "user"] == [turn.prompt for turn in script.turns]
    replies = [message.text.split("\n")[0] for message in messages if message.role == "assistant"]
    assert replies == [turn.reply for turn in script.turns]
    calls = [message for message in messages if message.tool]
    if name == "trae-editor":  # it keeps no calls
        return
    (edit,) = calls[-1].edits
    assert (edit.old, edit.new) == ("" if name == "windsurf" else "a + b", "a * b")
    assert edit.path.endswith("price2.py")
    if name == "aider":  # it has no tools
        return
    read, shell, _ = calls[:3]
    assert (len(calls), read.files_read, shell.command) == (9, [f"{form.cwd}/price0.py"], "pytest test_0.py")
    if name != "cursor-transcript":  # it has no results
        assert [call.ok for call in calls] == [True, False, True] * 3
        assert "def total():" in read.output or name == "junie"  # it names the file only
        assert "1 failed" in shell.output


def test_an_agent_can_be_switched_off(home, cli, write_settings):
    for name in ("pi", "qwen"):
        FORMATS[name].write(home, conversation())
    write_settings('[sources]\ndisabled = ["pi"]')
    assert [session["source"] for session in cli.json("sessions")["sessions"]] == ["qwen"]


@pytest.mark.parametrize(
    ("name", "variable", "folder"),
    [
        ("cline-sdk", "CLINE_DIR", ".cline"),
        ("cline-sdk", "CLINE_DATA_DIR", ".cline/data"),
        ("cline-sdk", "CLINE_SESSION_DATA_DIR", ".cline/data/sessions"),
        ("copilot", "COPILOT_HOME", ".copilot"),
        ("crush", "CRUSH_GLOBAL_DATA", native(Path(), ".local/share", "AppData/Local") / "crush"),
        ("cursor-cli", "CURSOR_CONFIG_DIR", ".cursor"),
        ("continue", "CONTINUE_GLOBAL_DIR", ".continue"),
        ("grok", "GROK_HOME", ".grok"),
        ("hermes", "HERMES_HOME", native(Path(), ".hermes", "AppData/Local/hermes")),
        ("junie", "JUNIE_HOME", ".junie"),
        ("openclaw", "OPENCLAW_STATE_DIR", ".openclaw"),
        ("openhands", "OPENHANDS_PERSISTENCE_DIR", ".openhands"),
        ("vibe", "VIBE_HOME", ".vibe"),
        ("droid", "FACTORY_HOME_OVERRIDE", ""),
        ("kimi-cli", "KIMI_SHARE_DIR", ".kimi"),
        ("kimi-code", "KIMI_CODE_HOME", ".kimi-code"),
        ("kiro-cli", "KIRO_HOME", ".kiro"),
        ("pi", "PI_CODING_AGENT_DIR", ".pi/agent"),
        ("pi", "PI_CODING_AGENT_SESSION_DIR", ".pi/agent/sessions"),
        ("qoder", "QODER_CONFIG_DIR", ".qoder"),
        ("qwen", "QWEN_RUNTIME_DIR", ".qwen"),
        ("vscode", "VSCODE_APPDATA", ".config"),
        ("aider", "AIDER_CHAT_HISTORY_FILE", ".aider.chat.history.md"),
    ],
)
def test_a_variable_moves_the_logs(name, variable, folder, tmp_path, cli, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    FORMATS[name].write(elsewhere, conversation())
    monkeypatch.setenv(variable, str(elsewhere / folder))
    assert [session["user_messages"] for session in cli.json("sessions")["sessions"]] == [3]
