import sys

import click

from backstory.cli.hooking import answer_hook, run_hook
from backstory.cli.options import UPKEEP, command

SECTION = UPKEEP


@command("hook claude-code < event.json")
@click.argument("agent", default="")
@click.option("--env", "variables", multiple=True, metavar="NAME=VALUE", help="Set a variable, in any shell.")
def hook(agent: str, variables: tuple[str, ...]) -> None:
    """Answer an agent's hook with a briefing or a known fix. `setup` wires this in.

    Reads the event as JSON on stdin. Whatever happens, it ends within two seconds with status 0.
    """
    if sys.stdout is sys.__stdout__:  # else the process is not ours to end
        run_hook(agent, variables)
    answer_hook(agent, variables)
