"""Write the reference pages under docs/ from the code: `uv run python scripts/write_reference.py`."""

import asyncio
import inspect
import re
from importlib import import_module
from pathlib import Path

import click
import tomlkit

import backstory
from backstory.cli.main import backstory as root
from backstory.core.home import Home
from backstory.core.settings import Section
from backstory.mcp.server import build_server
from backstory.mcp.tool import DECLARED

DOCS = Path(__file__).parents[1] / "docs"
GENERATED = "<!-- Written by scripts/write_reference.py. -->\n"

COMMANDS = """# Commands

Every command has `--help`, and `--json` for one object on stdout. Progress and warnings go to stderr. No results is
exit status 0. An error is non-zero, and with `--json` also prints `{"error": {"code", "message", "remedy"}}`. Ids may
be shortened. [History](history.md) explains `--project`, `--since` and `--until`.
"""
TOOLS = """# MCP tools

`backstory mcp` serves the default tools over stdio; [`setup`](setup.md) wires it into your agents. A tool list costs
context on every turn, so the rest come only with `--tools all` or `--tools GROUP,...`.

Answers are plain text of under 19,000 characters, with secrets masked, and say what was cut. An error starts with a
stable `[code]`. Each tool is marked as read-only or not, and as destructive or not. An unknown
parameter is refused by a tool that writes, and noted by one that reads. Parameters in bold are required.
"""
PYTHON = """# Python

`Backstory` has a method for each command, under the command's name. Each returns the record that `--json` prints, and
raises `BackstoryError`, which has a `code`, a `message` and a `remedy`.

```python
from backstory import Backstory

with Backstory() as memory:
    for hit in memory.search("token refresh", since="7d").hits:
        print(hit.id, hit.snippet)
    print(memory.why("total", project="shop").describe())
```

Answers are fresh: new logs are indexed, and cards and the code index are compared with the files, before they are read.
`Backstory(folder)` keeps settings, data and caches in that folder, as `BACKSTORY_HOME` does, and one process may open
several. `progress` is called with the task, the amount done and the total; `warn` is told when an answer may be
incomplete. `**filters` of sessions are `project`, `source`, `machine`, `since`, `until` and the other keys of
`backstory.Filters`.
"""
SETTINGS = """# Settings

Settings are one TOML file, which `backstory status` names. `BACKSTORY_<SECTION>_<KEY>` overrides any key; a list may be
written with commas. Keep keys and passphrases in the environment. An unknown section or key is an error.

| | Settings | Data | Caches |
|---|---|---|---|
| Linux | `~/.config/backstory` | `~/.local/share/backstory` | `~/.cache/backstory` |
| macOS | `~/Library/Application Support/backstory` | the same | `~/Library/Caches/backstory` |
| Windows | `%LOCALAPPDATA%\\backstory` | the same | `%LOCALAPPDATA%\\backstory\\Cache` |

`BACKSTORY_HOME` puts all three under one folder.
"""


def cell(text):
    return " ".join(str(text).split()).replace("|", "\\|").replace("<", "&lt;")


def command_sections(group, context):
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        inner = click.Context(command, context, name)
        is_group = isinstance(command, click.Group)
        if not is_group or command.invoke_without_command:
            yield command_section(command, inner)
        if is_group:
            yield from command_sections(command, inner)


def command_section(command, context):
    usage = " ".join([context.command_path, *click.Command.collect_usage_pieces(command, context)[1:]])
    lines = [f"## {usage}", "", inspect.cleandoc(command.help).replace("\b\n", ""), ""]
    options = [record for p in command.params if p.name != "json" and (record := p.get_help_record(context))]
    if options:
        lines += [
            "| Option | |",
            "|---|---|",
            *(f"| `{cell(flag)}` | {cell(text)} |" for flag, text in options),
            "",
        ]
    return "\n".join([*lines, "```sh", command.epilog.partition("Example: ")[2], "```", ""])


def tool_sections():
    served = {tool.name: tool for tool in asyncio.run(build_server(Home(), ["all"]).list_tools())}
    for heading, is_default in (("Default tools", True), ("Other tools", False)):
        lines = [f"## {heading}", "", "| Tool | Group | Parameters | |", "|---|---|---|---|"]
        for declared in sorted(DECLARED, key=lambda tool: (tool.group, tool.function.__name__)):
            if declared.default == is_default:
                tool = served[declared.function.__name__]
                required = tool.input_schema.get("required", ())
                names = [f"**{name}**" if name in required else name for name in tool.input_schema["properties"]]
                lines.append(f"| `{tool.name}` | {declared.group} | {', '.join(names)} | {cell(tool.description)} |")
        yield "\n".join([*lines, ""])


def setting_sections():
    package = Path(backstory.__file__).parent
    for path in package.rglob("*.py"):
        if "(Section, frozen=True)" in path.read_text("utf-8"):
            import_module(".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"))
    for section in sorted(Section.__subclasses__(), key=lambda section: section.section):
        notes = dict(re.findall(r"(?m)^    (\w+): .*?  # (.+)", inspect.getsource(section)))
        lines = [f"## [{section.section}]", "", "| Key | Default | |", "|---|---|---|"]
        for key in section.__struct_fields__:
            default = getattr(section(), key)
            lines.append(
                f"| `{key}` | `{'{}' if default == {} else tomlkit.item(default).as_string()}` | {cell(notes[key])} |"
            )
        yield "\n".join([*lines, ""])


def method_sections():
    groups = {"": backstory.Backstory}
    for name, member in vars(backstory.Backstory).items():
        if isinstance(member, property):
            groups[f".{name}"] = type(getattr(backstory.Backstory(), name))
    for group, kind in groups.items():
        lines = [f"## Backstory{group}", "", "| Method | Arguments | |", "|---|---|---|"]
        for name, method in inspect.getmembers(kind, inspect.isfunction):
            if not name.startswith("_"):
                _self, *parameters = inspect.signature(method).parameters.values()
                arguments = ", ".join(str(p.replace(annotation=p.empty, default=p.empty)) for p in parameters)
                summary = inspect.getdoc(method).partition("\n\n")[0]
                lines.append(f"| `{name}` | {arguments and f'`{arguments}`'} | {cell(summary)} |")
        yield "\n".join([*lines, ""])


def pages():
    return {
        "commands.md": "\n".join(
            [GENERATED, COMMANDS, *command_sections(root, click.Context(root, None, "backstory"))]
        ),
        "python.md": "\n".join([GENERATED, PYTHON, *method_sections()]),
        "mcp.md": "\n".join([GENERATED, TOOLS, *tool_sections()]),
        "settings.md": "\n".join([GENERATED, SETTINGS, *setting_sections()]),
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, "utf-8", newline="\n")
