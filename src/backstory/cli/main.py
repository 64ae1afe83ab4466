"""The `backstory` command: finds a command's module, runs it, and reports errors."""

import io
import os
import sys
from importlib import import_module
from itertools import groupby
from typing import Any

import click

from backstory import __version__
from backstory.cli import commands
from backstory.cli.options import SECTIONS, json_option
from backstory.cli.output import print_json, wants_json
from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.text import printable


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        files = os.listdir(commands.__path__[0])
        return sorted(name.removesuffix(".py") for name in files if name.endswith(".py") and name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        def section(name: str) -> int:
            return SECTIONS.index(import_module(f"{commands.__name__}.{name}").SECTION)

        for number, names in groupby(sorted(self.list_commands(ctx), key=section), section):
            found = {name: command for name in names if (command := self.get_command(ctx, name))}
            with formatter.section(SECTIONS[number]):
                formatter.write_dl([(name, command.get_short_help_str(100)) for name, command in found.items()])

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
