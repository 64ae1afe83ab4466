"""What is particular to an agent stays in its package."""

import ast
import re
from pathlib import Path

import pytest
from agents import built_in_abilities as listed

import backstory
from backstory.agents.base import abilities
from backstory.agents.registry import all_agents

SOURCE = Path(backstory.__file__).parent
TOOLS = {"bash", "todowrite", "update_plan", "run_shell_command", "exec_command", "read_file", "askuserquestion"}


def compared_words(path):
    """The strings that a module compares something with, in Python or in SQL, or keeps in a collection."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Compare | ast.MatchValue | ast.Tuple | ast.Set | ast.Dict):
            parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.Constant)]
            yield from (part.value for part in parts if isinstance(part.value, str))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            for values in re.findall(r"\b(?:agent|source|tool)\)? (?:!?= |IN \()((?:'[\w-]+',? ?)+)", node.value):
                yield from re.findall(r"[\w-]+", values)


def owner(path):
    """The agent's package that a file is in, if any."""
    top, *rest = path.relative_to(SOURCE).parts
    return rest[0] if top == "agents" and len(rest) > 1 and rest[0] != "base" else None


def test_no_agent_or_tool_is_named_outside_an_agents_package():
    packages = {
        name: type(agent).__module__.rpartition(".")[2]
        for agent in all_agents().values()
        for name in (agent.name, *agent.derived)
    }
    strays = [
        (path.relative_to(SOURCE).as_posix(), word)
        for path in SOURCE.rglob("*.py")
        if path.relative_to(SOURCE).parts[0] != "code"  # it has words of programming languages
        for word in compared_words(path)
        if packages.get(word, owner(path)) != owner(path) or (word.lower() in TOOLS and not owner(path))
    ]
    assert strays == []


@pytest.mark.parametrize(
    ("load", "protocol", "typed"),
    [
        (abilities.reader_of, object, listed.READERS),
        (abilities.wirer_of, object, listed.WIRERS),
        (abilities.forker_of, object, listed.FORKERS),
        (abilities.forker_of, abilities.ChoosyForker, listed.CHOOSY_FORKERS),
        (abilities.forker_of, abilities.TidyForker, listed.TIDY_FORKERS),
        (abilities.mover_of, object, listed.MOVERS),
        (abilities.carrier_of, object, listed.CARRIERS),
        (abilities.memory_keeper_of, object, listed.MEMORY_KEEPERS),
        (abilities.health_check_of, object, listed.HEALTH_CHECKS),
    ],
)
def test_mypy_is_shown_every_ability(load, protocol, typed):
    modules = filter(None, map(load, all_agents().values()))
    assert {module for module in modules if isinstance(module, protocol)} == set(typed)
