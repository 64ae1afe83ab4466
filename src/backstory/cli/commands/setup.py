import sys

import click
from msgspec import Struct

from backstory.cli.history import caught_up
from backstory.cli.options import UPKEEP, command, dry_run_option, yes_option
from backstory.cli.output import confirm, present, say, styled, wants_json, warn
from backstory.core.embedding import install_embedder, model_name
from backstory.core.errors import BackstoryError
from backstory.core.paths import tidy_path
from backstory.core.settings import is_set, save_setting
from backstory.setup.plan import AgentSetup, backups_folder, set_up

SECTION = UPKEEP

_MODEL_QUESTION = "Download the embedding model (220 MB), to search by meaning too?"
_DISTIL_QUESTION = "May the daemon spend your agents' quota on distilling finished sessions into cards?"


class Outcome(Struct):
    agents: list[AgentSetup]
    model: str | None = None
    distil: bool | None = None  # the answer that was saved, if one was


@command("setup --dry-run")
@click.argument("agents", metavar="[AGENT]...", nargs=-1)
@click.option("--remove", is_flag=True, help="Take our entries out again.")
@click.option("--model/--no-model", default=None, help="Download the embedding model, without being asked.")
@click.option("--distil/--no-distil", default=None, help="Let the daemon spend your quota, without being asked.")
@dry_run_option
@yes_option
def setup(
    agents: tuple[str, ...], remove: bool, model: bool | None, distil: bool | None, dry_run: bool, yes: bool
) -> None:
    """Give your agents Backstory's tools and a briefing hook.

    Shows each change, asks, and keeps a backup. --yes accepts those changes only: it neither downloads the model nor
    allows distilling.
    """
    outcome = Outcome(set_up(agents, remove=remove, dry_run=True))
    if any(agent.changes for agent in outcome.agents):
        if dry_run or not yes:
            _print_changes(outcome.agents)
        if not dry_run:
            confirm("Make these changes?", yes)
            outcome.agents = set_up(agents, remove=remove)
    if not (dry_run or remove):
        _offer_more(outcome, model, distil, may_ask=sys.stdin.isatty() and not yes)
        caught_up()  # the hook never builds the first index
    present(outcome, lambda outcome: _print(outcome, remove))
    if any(agent.state == "refused" for agent in outcome.agents):
        raise click.exceptions.Exit(1)


def _offer_more(outcome: Outcome, model: bool | None, distil: bool | None, may_ask: bool) -> None:
    if model is None and may_ask and not model_name():
        model = click.confirm(_MODEL_QUESTION, default=True, err=True)
    if distil is None and may_ask and not is_set("learn", "enabled"):
        distil = click.confirm(_DISTIL_QUESTION, default=False, err=True)
    if distil is not None:
        save_setting("learn", "enabled", distil)
    if model:
        try:
            install_embedder()
        except BackstoryError as error:  # the agents are wired all the same
            warn(str(error))
    outcome.model, outcome.distil = model_name(), distil


def _print_changes(agents: list[AgentSetup]) -> None:
    for agent in agents:
        for change in agent.changes:
            click.echo(styled(f"{agent.label}: {tidy_path(change.path)}", bold=True), err=wants_json())
            for line in [*change.diff.split("\n"), ""]:
                colour = {"+": "green", "-": "red"}.get(line[:1])
                click.echo(styled(line, colour, dim=not colour), err=wants_json())


def _print(outcome: Outcome, remove: bool) -> None:
    states = {
        "unchanged": "nothing of ours is there." if remove else "already set up.",
        "planned": "would be removed from {}." if remove else "would be set up in {}.",
        "changed": "removed from {}." if remove else "set up in {}.",
    }
    for agent in outcome.agents:
        if agent.problem:
            warn(f"{agent.label}: {agent.problem}")
            continue
        files = " and ".join(tidy_path(change.path) for change in agent.changes)
        say(f"{agent.label}: {states[agent.state].format(files)}")
        if agent.advice:
            say(f"  {agent.advice}")
    if any(agent.state == "changed" for agent in outcome.agents):
        say("\nRestart any agent that is running.")
    if any(change.backup for agent in outcome.agents for change in agent.changes):
        say(f"Copies of the files as they were are in {tidy_path(str(backups_folder()))}.")
    if not outcome.agents:
        say("Found no agent to set up. Any MCP client can start the server as `backstory mcp`.")
    if outcome.distil:
        say("Distilling is allowed. It runs while `backstory daemon` does.")
    if not remove and not model_name():
        say("Search is by keyword until you run `backstory embed`.")
