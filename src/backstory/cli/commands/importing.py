"""The command that imports chat exports, other tools' memories and checkpoints."""

from pathlib import Path

import click

from backstory.cli.options import api, command, dry_run_option
from backstory.cli.output import present, say, warn_of_skipped
from backstory.core.paths import tidy_path


@command("import ~/Downloads/chatgpt-export.zip", name="import")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--project", "-p", metavar="PATH|NAME", help="For new cards that name no project; otherwise global.")
@click.option("--stop", is_flag=True, help="Stop following this repository's checkpoints. Its sessions stay.")
@dry_run_option
def import_(path: Path, project: str | None, stop: bool, dry_run: bool) -> None:
    """Import a chat export, another tool's memories or checkpoints.

    PATH is a data export of ChatGPT or Claude.ai; the store of Engram, MemHub or claude-mem; an agent's memory files; a
    repository with Entire checkpoints; or a vault or JSON Lines. Importing it again adds only what is new.
    """
    if stop and dry_run:
        raise click.UsageError("Give only one of --stop and --dry-run.")
    if stop:
        checkout = api().stop_following(path)
        present({"stopped": checkout}, lambda _: say(f"No longer following {tidy_path(checkout)}."))
        return
    report = api().import_(path, project=project, dry_run=dry_run)
    warn_of_skipped([f"{skip.where}: {skip.why}" for skip in report.skipped])
    present(report, lambda _: say(report.describe()))
