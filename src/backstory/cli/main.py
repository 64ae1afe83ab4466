"""The `backstory` command: finds a command's module, runs it, and reports errors."""

import io
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from backstory import __version__
from backstory.cli import commands
from backstory.cli.options import json_option
from backstory.cli.output import print_json, wants_json
from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.text import printable

# Each heading of `backstory --help`, its commands, and the module of `commands/` that is imported when one runs.
_SECTIONS = {
    "Recall": {
        "context": "recall",
        "decisions": "decisions",
        "fix": "recall",
        "search": "history",
        "ui": "servers",
        "why": "recall",
    },
    "Sessions": {
        "export": "history",
        "forget": "history",
        "handoff": "recall",
        "resume": "history",
        "session": "session",
        "sessions": "history",
        "show": "history",
        "summarise": "learn",
    },
    "Usage": {
        "costs": "usage",
        "files": "usage",
        "repos": "usage",
        "stats": "usage",
        "timeline": "usage",
        "tools": "usage",
    },
    "Cards and code": {
        "cards": "cards",
        "code": "code",
        "distil": "learn",
        "dream": "learn",
        "team": "team",
    },
    "Upkeep": {
        "audit": "admin",
        "backup": "admin",
        "completion": "admin",
        "daemon": "daemon",
        "doctor": "admin",
        "embed": "admin",
        "hook": "servers",
        "import": "importing",
        "index": "history",
        "mcp": "servers",
        "project": "project",
        "remote": "remote",
        "restore": "admin",
        "setup": "admin",
        "status": "admin",
    },
}
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in _MODULES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name, _command(name).get_short_help_str(100)) for name in names])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe leaves
        except EXPECTED_ERRORS as failure:
            from backstory.core.redaction import redact

            error = explain(failure)
            message, remedy = redact(error.message), redact(error.remedy)
            if wants_json():
                print_json({"error": {"code": error.code, "message": message, "remedy": remedy}})
            raise click.ClickException(printable(f"{message} {remedy}".rstrip())) from failure


def _command(name: str) -> click.Command:
    module = import_module(f"{commands.__name__}.{_MODULES[name]}")
    command: click.Command = getattr(module, f"{name}_" if iskeyword(name) else name)
    return command


@click.group(
    cls=Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog='Example: backstory search "token refresh" --since 7d',
)
@click.version_option(__version__, prog_name="backstory")
@json_option
@click.pass_context
def backstory(ctx: click.Context) -> None:
    """One local memory for AI coding agents. Without a command: index their logs and show what was found."""
    if ctx.invoked_subcommand is None:
        from backstory.cli.welcome import welcome

        welcome()


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")  # pipes on Windows default to a legacy code page
    backstory(prog_name="backstory", windows_expand_args=False)
