"""The command that lists a project's decisions, and dismisses or keeps one."""

from typing import TYPE_CHECKING, Any

import click

from backstory.cli.options import api, command, limit_option, project_option
from backstory.cli.output import present, say, say_how_many

if TYPE_CHECKING:
    from backstory import Decisions


@command("decisions retry --kind rejected")
@click.argument("query", nargs=-1)
@click.option("--kind", type=click.Choice(["rule", "rejected", "decided", "limit"]), help="Only this kind.")
@click.option("--about", multiple=True, metavar="PATH[:SYMBOL]", help="Only those tied to this file or symbol.")
@click.option("--dismissed", is_flag=True, help="List the dismissed ones instead.")
@click.option("--dismiss", metavar="ID", help="Stop telling this one.")
@click.option("--restore", metavar="ID", help="Tell a dismissed one again.")
@click.option("--keep", metavar="ID", help="Save this one as a card.")
@project_option
@limit_option(30)
def decisions(query: tuple[str, ...], dismiss: str | None, restore: str | None, keep: str | None, **given: Any) -> None:
    """List this project's rules, rejections, decisions and limits."""
    project = given["project"]
    if sum(map(bool, (query, dismiss, restore, keep))) > 1:
        raise click.UsageError("Give only one of QUERY, --dismiss, --restore and --keep.")
    if dismiss:
        present(api().dismiss_decision(dismiss, project=project), lambda one: say(f"Dismissed. {one.describe()}"))
    elif restore:
        restored = api().dismiss_decision(restore, project=project, undo=True)
        present(restored, lambda one: say(f"Restored. {one.describe()}"))
    elif keep:
        present(api().keep_decision(keep, project=project), lambda saved: say(f"Kept as card {saved.cards[0].id}."))
    else:
        present(api().decisions(" ".join(query), **given), _print)


def _print(found: "Decisions") -> None:
    if not found.decisions:
        say("No decisions found.")
    for decision in found.decisions:
        say(f"{decision.id}  {decision.describe()}")
    say_how_many(len(found.decisions), found.total)
