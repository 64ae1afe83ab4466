"""`backstory team ...`: the team's shared code index."""

from typing import TYPE_CHECKING

import click

from backstory.cli.options import command, group, yes_option
from backstory.cli.output import confirm, present, print_table, progress_bar, say
from backstory.core.home import current_home
from backstory.core.text import printable
from backstory.core.times import ago, local

if TYPE_CHECKING:
    from backstory.code.team.layout import Branch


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
    from backstory.code.team.indexing import index_branch

    with progress_bar() as progress:
        done = index_branch(current_home(), url, branch, rebuild=rebuild, progress=progress)
    present(done, lambda done: say(str(done)))


@command("team serve", group=team)
def serve() -> None:
    """Keep team.repositories current, on team.schedule. It also serves /health and /status."""
    import signal

    from backstory.code.team.serving import Indexer, status_endpoint

    indexer = Indexer(lambda line: click.echo(printable(line), err=True))
    signal.signal(signal.SIGTERM, lambda *_: indexer.stop.set())
    with status_endpoint(indexer) as address:
        present({"url": address}, lambda _: say(f"{address}/status"))
        indexer.run()


@command("team status", group=team)
def status() -> None:
    """List the indexed branches, with their commits and models."""
    from backstory.code.team.links import team_branches

    present({"branches": team_branches()}, lambda found: _print_branches(found["branches"]))


def _print_branches(branches: "list[Branch]") -> None:
    rows = [
        (b.repository, b.branch, b.commit[:10] or "building", b.files, b.indexed and ago(local(b.indexed)), b.model)
        for b in branches
    ]
    if rows:
        print_table(("Repository", "Branch", "Commit", "Files", "Indexed", "Model"), rows, right=["Files"])
    else:
        say("No branches yet. Add one with `backstory team index URL --branch BRANCH`.")


@command("team drop git@example.com:acme/shop.git --branch release-1", group=team)
@click.argument("url")
@_branch
@yes_option
def drop(url: str, branch: str, yes: bool) -> None:
    """Remove a branch from the team index."""
    from backstory.code.team.indexing import drop_branch

    confirm(f"Remove {branch} from the team index, for everyone?", yes)
    present({"dropped": drop_branch(current_home(), url, branch)}, lambda _: say(f"Removed {branch}."))
