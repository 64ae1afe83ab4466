"""`backstory team ...`: the team's shared code index."""

import signal
from typing import TYPE_CHECKING

import click

from backstory.cli.options import api, command, group, yes_option
from backstory.cli.output import confirm, present, print_table, say
from backstory.core.text import printable
from backstory.core.times import ago, local

if TYPE_CHECKING:
    from backstory.api.team import TeamStatus

_branch = click.option("--branch", "-b", required=True, help="The branch's name, such as main.")


@group("team index git@example.com:acme/shop.git --branch main")
def team() -> None:
    """Index a team's branches once, in Milvus. Anyone can then use `code search --branch`."""


@command("team index git@example.com:acme/shop.git --branch main", group=team)
@click.argument("url")
@_branch
@click.option("--rebuild", is_flag=True, help="Replace a collection that another model or format made.")
def index(url: str, branch: str, rebuild: bool) -> None:
    """Bring one branch up to date, embedding only what changed."""
    present(api().team.index(url, branch=branch, rebuild=rebuild), lambda done: say(str(done)))


@command("team serve", group=team)
def serve() -> None:
    """Keep team.repositories current, on team.schedule. It also serves /health and /status."""
    with api().team.serve(log=lambda line: click.echo(printable(line), err=True)) as server:
        signal.signal(signal.SIGTERM, lambda *_: server.stop())
        present({"url": server.url}, lambda _: say(f"{server.url}/status"))
        server.run()


@command("team status", group=team)
def status() -> None:
    """List the indexed branches, with their commits and models."""
    present(api().team.status(), _print_branches)


def _print_branches(status: "TeamStatus") -> None:
    if not status.branches:
        say("No branches yet. Add one with `backstory team index URL --branch BRANCH`.")
        return
    rows = []
    for each in status.branches:
        indexed = ago(local(each.indexed)) if each.indexed else ""
        rows.append((each.repository, each.branch, each.commit[:10] or "building", each.files, indexed, each.model))
    print_table(("Repository", "Branch", "Commit", "Files", "Indexed", "Model"), rows, right=["Files"])


@command("team drop git@example.com:acme/shop.git --branch release-1", group=team)
@click.argument("url")
@_branch
@yes_option
def drop(url: str, branch: str, yes: bool) -> None:
    """Remove a branch from the team index."""
    confirm(f"Remove {branch} from the team index, for everyone?", yes)
    present(api().team.drop(url, branch=branch), lambda _: say(f"Removed {branch}."))
