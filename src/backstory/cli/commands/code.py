"""`backstory code ...`: search a repository and follow its calls.

The wording comes with the code engine, so each command imports its own, and `--help` none.
"""

from typing import Any

import click

from backstory.cli.options import api, command, group, limit_option
from backstory.cli.output import present, say
from backstory.core.text import plural

_project = click.option("--project", "-p", default=".", metavar="PATH|NAME", help="Another repository.")
_target = click.argument("target")


@group('code search "where are sessions expired"')
def code() -> None:
    """Search a repository's code and follow its calls."""


@command('code search "retry a failed upload" --path src', group=code)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--mode",
    type=click.Choice(["both", "graph", "vector"]),
    default="both",
    show_default=True,
    help="graph: by keyword, with no snippets. vector: by meaning alone.",
)
@limit_option(5)
@click.option("--path", default="", metavar="PATH|GLOB", help="Only these files.")
@click.option("--ext", "extensions", multiple=True, metavar="EXTENSION", help="Only files with this extension.")
@click.option("--docs", is_flag=True, help="Rank Markdown as high as code.")
@click.option("--tests", is_flag=True, help="Rank tests as high as code.")
@click.option("--compact", is_flag=True, help="One line for each hit.")
@click.option("--enrich/--no-enrich", default=True, help="Show callers and callees; on by default.")
@click.option("--branch", "-b", help="Also search this branch of the team index, and use its vectors.")
@_project
def search(query: tuple[str, ...], compact: bool, enrich: bool, **options: Any) -> None:
    """Find code by name or by what it does. For every occurrence of an exact text, grep is better."""
    from backstory.api.code import found_text

    found = api().code.search(" ".join(query), snippets=not compact, enrich=enrich and not compact, **options)
    present(found, lambda found: say(found_text(found, compact=compact)))


@command("code callers Session.close", group=code)
@_target
@limit_option(40)
@_project
def callers(target: str, limit: int, project: str) -> None:
    """List the callers of a name, Class.method, PATH:LINE or file. JSON always has the whole list."""
    from backstory.api.code import callers_text

    present(api().code.callers(target, project=project), lambda answer: say(callers_text(answer, limit)))


@command("code callees src/app.py:120", group=code)
@_target
@limit_option(40)
@_project
def callees(target: str, limit: int, project: str) -> None:
    """List what TARGET calls."""
    from backstory.api.code import callees_text

    present(api().code.callees(target, project=project), lambda answer: say(callees_text(answer, limit)))


@command("code refs Order.total", group=code)
@_target
@limit_option(40)
@_project
def refs(target: str, limit: int, project: str) -> None:
    """List every use of a type, field, constant or function."""
    from backstory.api.code import references_text

    present(api().code.refs(target, project=project), lambda answer: say(references_text(answer, limit)))


@command("code show Session.close", group=code)
@_target
@click.option("--limit", "-n", type=click.IntRange(0), default=200, show_default=True, help="Lines; 0: all.")
@_project
def show(target: str, limit: int, project: str) -> None:
    """Print the source of a symbol, a file or PATH:FIRST-LAST."""
    from backstory.api.code import sources_text

    present(api().code.show(target, limit=limit, project=project), lambda answer: say(sources_text(answer)))


@command("code outline src/app.py", group=code)
@click.argument("path")
@limit_option(150)
@_project
def outline(path: str, limit: int, project: str) -> None:
    """List a file's symbols, with their lines and signatures."""
    from backstory.api.code import outline_text

    present(api().code.outline(path, project=project), lambda answer: say(outline_text(answer, limit)))


@command("code map src --max-tokens 500", group=code, name="map")
@click.argument("path", default="")
@click.option("--max-tokens", type=int, default=1000, show_default=True, help="The size of the text.")
@_project
def map_(path: str, max_tokens: int, project: str) -> None:
    """Show the main parts, entry points and most used symbols. PATH keeps it to a folder."""
    from backstory.api.code import map_text

    present(api().code.map(path, max_tokens=max_tokens, project=project), lambda answer: say(map_text(answer)))


@command("code impact --diff main", group=code)
@click.argument("target", default="")
@click.option(
    "--diff",
    is_flag=False,
    flag_value="HEAD",
    metavar="[REV]",
    help="Instead of a target: your changes since REV, by default those not committed.",
)
@click.option("--depth", type=click.IntRange(1, 20), default=3, show_default=True, help="How many calls away.")
@limit_option(40)
@_project
def impact(target: str, diff: str | None, depth: int, limit: int, project: str) -> None:
    """List what a change to TARGET can affect, tests included."""
    from backstory.api.code import diff_text, impact_text

    text_of = impact_text if diff is None else diff_text
    reached = api().code.impact(target, diff=diff, depth=depth, project=project)
    present(reached, lambda answer: say(text_of(answer, limit)))


@command("code path main Database.commit", group=code)
@click.argument("start")
@click.argument("end")
@_project
def path(start: str, end: str, project: str) -> None:
    """Show the shortest chain of calls from START to END."""
    from backstory.api.code import path_text

    present(api().code.path(start, end, project=project), lambda answer: say(path_text(answer)))


@command("code unused", group=code)
@limit_option(100)
@_project
def unused(limit: int, project: str) -> None:
    """List functions that nothing can reach."""
    from backstory.api.code import unused_text

    present(api().code.unused(project=project), lambda answer: say(unused_text(answer, limit)))


@command("code entries", group=code)
@click.option("--tests", is_flag=True, help="Those in tests too.")
@limit_option(100)
@_project
def entries(tests: bool, limit: int, project: str) -> None:
    """List main functions and web routes."""
    from backstory.api.code import entries_text

    present(api().code.entries(tests=tests, project=project), lambda answer: say(entries_text(answer, limit)))


@command("code index", group=code)
@_project
def index(project: str) -> None:
    """Index the repository now. Every other command does so by itself when files have changed."""
    from backstory.api.code import status_text

    indexed = api().code.index(project=project)
    present(indexed, lambda status: say(f"Read {plural(status.files_read, 'file')}.\n{status_text(status)}"))


@command("code status", group=code)
@_project
def status(project: str) -> None:
    """Show what the index holds, and what was left out and why."""
    from backstory.api.code import status_text

    present(api().code.status(project=project), lambda status: say(status_text(status)))


@command("code clear", group=code)
@_project
def clear(project: str) -> None:
    """Empty the repository's index. The next search builds it again."""
    present(api().code.clear(project=project), lambda status: say(f"Cleared the index of {status.root}."))
