"""`backstory code ...`: search a repository and follow its calls."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from backstory.cli.options import command, group, limit_option
from backstory.cli.output import present, progress_bar, say
from backstory.code import rendering
from backstory.core.home import current_home
from backstory.core.text import plural

T = TypeVar("T")


def _folder_of(_: click.Context, __: click.Parameter, given: str) -> str:
    """Only a name needs history, which is slow to import."""
    if os.path.exists(given) or os.path.dirname(given):
        return given
    from backstory.history.filters import project_folder

    return project_folder(current_home(), given)


_folder = click.option(
    "--project", "-p", "folder", default=".", callback=_folder_of, metavar="PATH|NAME", help="Another repository."
)
_target = click.argument("target")


@group('code search "where are sessions expired"')
def code() -> None:
    """Search a repository's code and follow its calls."""


def _show(answer: T, render: Callable[[T], str]) -> None:
    present(answer, lambda _: say(render(answer)))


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
@_folder
def search(query: tuple[str, ...], folder: str, compact: bool, enrich: bool, branch: str, **options: Any) -> None:
    """Find code by name or by what it does. For every occurrence of an exact text, grep is better."""
    from backstory.code.search.hits import search
    from backstory.recall.ties.on_code import with_cards

    with progress_bar() as progress:
        options.update(snippets=not compact, enrich=enrich and not compact)
        if branch:
            from backstory.code.team.searching import search_branch

            found = with_cards(
                current_home(), search_branch(current_home(), folder, " ".join(query), branch, progress, **options)
            )
        else:
            found = with_cards(
                current_home(), search(current_home(), folder, " ".join(query), progress=progress, **options)
            )
    _show(found, lambda _: rendering.found_text(found, compact=compact))


@command("code callers Session.close", group=code)
@_target
@limit_option(40)
@_folder
def callers(target: str, limit: int, folder: str) -> None:
    """List the callers of a name, Class.method, PATH:LINE or file. JSON always has the whole list."""
    from backstory.code.graph.calls import callers

    with progress_bar() as progress:
        answer = callers(current_home(), folder, target, progress)
    _show(answer, lambda _: rendering.callers_text(answer, limit))


@command("code callees src/app.py:120", group=code)
@_target
@limit_option(40)
@_folder
def callees(target: str, limit: int, folder: str) -> None:
    """List what TARGET calls."""
    from backstory.code.graph.calls import callees

    with progress_bar() as progress:
        answer = callees(current_home(), folder, target, progress)
    _show(answer, lambda _: rendering.callees_text(answer, limit))


@command("code impact parse_header --depth 2", group=code)
@_target
@click.option("--depth", type=click.IntRange(1, 20), default=3, show_default=True, help="How many calls away.")
@limit_option(40)
@_folder
def impact(target: str, depth: int, limit: int, folder: str) -> None:
    """List what a change to TARGET can affect, tests included."""
    from backstory.code.graph.impact import impact

    with progress_bar() as progress:
        answer = impact(current_home(), folder, target, depth, progress)
    _show(answer, lambda _: rendering.impact_text(answer, limit))


@command("code path main Database.commit", group=code)
@click.argument("start")
@click.argument("end")
@_folder
def path(start: str, end: str, folder: str) -> None:
    """Show the shortest chain of calls from START to END."""
    from backstory.code.graph.impact import call_path

    with progress_bar() as progress:
        answer = call_path(current_home(), folder, start, end, progress)
    _show(answer, rendering.path_text)


@command("code unused", group=code)
@limit_option(100)
@_folder
def unused(limit: int, folder: str) -> None:
    """List functions that nothing can reach."""
    from backstory.code.graph.unused import unused

    with progress_bar() as progress:
        answer = unused(current_home(), folder, progress)
    _show(answer, lambda _: rendering.unused_text(answer, limit))


@command("code entries", group=code)
@click.option("--tests", is_flag=True, help="Those in tests too.")
@limit_option(100)
@_folder
def entries(tests: bool, limit: int, folder: str) -> None:
    """List main functions and web routes."""
    from backstory.code.graph.entries import entries

    with progress_bar() as progress:
        answer = entries(current_home(), folder, tests=tests, progress=progress)
    _show(answer, lambda _: rendering.entries_text(answer, limit))


@command("code index", group=code)
@_folder
def index(folder: str) -> None:
    """Index the repository now. Every other command does so by itself when files have changed."""
    from backstory.code.status import index_repository

    with progress_bar() as progress:
        status = index_repository(current_home(), folder, progress)
    _show(status, lambda _: f"Read {plural(status.files_read, 'file')}.\n{rendering.status_text(status)}")


@command("code status", group=code)
@_folder
def status(folder: str) -> None:
    """Show what the index holds, and what was left out and why."""
    from backstory.code.status import code_status

    _show(code_status(current_home(), folder), rendering.status_text)


@command("code clear", group=code)
@_folder
def clear(folder: str) -> None:
    """Empty the repository's index. The next search builds it again."""
    from backstory.code.status import clear_index

    _show(clear_index(current_home(), folder), lambda status: f"Cleared the index of {status.root}.")
