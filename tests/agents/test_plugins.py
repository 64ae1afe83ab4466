"""Third-party readers, installed as any package is."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.agent_logs.script import save

PROGRAM = """
import json, sys
from backstory.agents.registry import all_agents, plugin_failures
print(json.dumps([list(all_agents()), plugin_failures(), "importlib.metadata" in sys.modules]))
"""


@pytest.fixture
def packages(tmp_path):
    (tmp_path / "packages").mkdir()
    return tmp_path / "packages"


def python(packages, *words):
    environment = {**os.environ, "PYTHONPATH": str(packages), "PYTHONDONTWRITEBYTECODE": "1"}
    return json.loads(subprocess.run([sys.executable, *words], env=environment, capture_output=True, check=True).stdout)


def install_the_documented_example(packages, **entry_points):
    page = (Path(__file__).parents[2] / "docs/agents.md").read_text("utf-8")
    for path, code in re.findall(r"(?s)```python\n# (\S+)\n(.*?)```", page):
        save(packages / path, code)
    listed = "".join(f"{name} = {target}\n" for name, target in entry_points.items())
    save(packages / "backstory_jotter-1.0.dist-info/METADATA", "Name: backstory-jotter\n")
    save(packages / "backstory_jotter-1.0.dist-info/entry_points.txt", f"[backstory.agents]\n{listed}")


def test_a_third_party_reader_adds_a_source(home, packages):
    assert "jotter" not in python(packages, "-c", PROGRAM)[0]
    install_the_documented_example(packages, jotter="backstory_jotter:AGENT")
    save(home / ".jotter/s.jsonl", [{"role": "user", "text": "Why?", "time": 1780000000, "cwd": "/srv/app"}])
    (session,) = python(packages, "-m", "backstory", "sessions", "--json")["sessions"]
    assert (session["source"], session["first_user_text"], session["cwd"]) == ("jotter", "Why?", "/srv/app")


def test_a_broken_one_is_named_and_the_others_work(packages):
    broken = {"absent": "no_such_module:AGENT", "twin": "backstory.agents.pi:AGENT", "wrong": "json:loads"}
    install_the_documented_example(packages, jotter="backstory_jotter:AGENT", **broken)
    agents, failures, _ = python(packages, "-c", PROGRAM)
    assert ("jotter" in agents, set(failures)) == (True, set(broken.values()))


def test_without_plug_ins_the_slow_look_up_is_not_loaded(packages):
    assert python(packages, "-c", PROGRAM)[1:] == [{}, False]


CALLING_READER = """
def read(reading):
    transcript = reading.transcript("s")
    transcript.head.cwd = "/srv/app"
    transcript.prompt("Go", 1780000000000)
    reading.lines(reading.log.path, dict, lambda line: transcript.completed(line["name"], line["given"], "", True, 0))
"""


def calls_shown(home, packages, calls):
    save(packages / "backstory_jotter/reader.py", CALLING_READER)
    save(home / ".jotter/s.jsonl", [{"name": name, "given": given} for name, given in calls])
    messages = python(packages, "-m", "backstory", "show", "s", "--tools", "--json")["messages"]
    return [message for message in messages if message["role"] == "tool"]


def test_one_that_lists_no_tools_gets_those_of_every_agent(home, packages):
    install_the_documented_example(packages, jotter="backstory_jotter:AGENT")
    calls = [("execute_bash", {"command": "make"}), ("fs_read", {"path": "a"}), ("StrReplaceFile", {"path": "b"})]
    shell, read, edit = calls_shown(home, packages, calls)
    assert (shell["command"], read["files_read"], edit["edits"][0]["path"]) == ("make", ["/srv/app/a"], "/srv/app/b")


def test_one_can_list_its_own_tools(home, packages):
    install_the_documented_example(packages, jotter="backstory_jotter:AGENT")
    with (packages / "backstory_jotter/__init__.py").open("a", encoding="utf-8") as file:
        file.write("from backstory.agents.base.tool_names import ToolNames\nJotter.tools = ToolNames(shell='do_it')")
    (shell,) = calls_shown(home, packages, [("doIt", {"command": "make"})])
    assert shell["command"] == "make"


def test_its_further_modules_are_its_abilities(packages):
    install_the_documented_example(packages, jotter="backstory_jotter:AGENT")
    save(packages / "backstory_jotter/move.py", "def plan(site): pass")
    save(packages / "backstory_jotter/fork.py", "PROGRAM = 'jot'\ndef ask(run): pass\ndef clean_up(run): pass")
    program = """
import json
from backstory.agents.base.abilities import *
from backstory.agents.registry import agent_for
agent = agent_for("jotter")
fork = forker_of(agent)
print(json.dumps([fork.PROGRAM, isinstance(fork, TidyForker), isinstance(fork, ChoosyForker),
                  mover_of(agent).__name__, wirer_of(agent)]))
"""
    assert python(packages, "-c", program) == ["jot", True, False, "backstory_jotter.move", None]
