"""Printing for people and for scripts. Results go to stdout; progress and warnings to stderr."""

import sys
import time
from collections.abc import Callable, Container, Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar
from unicodedata import east_asian_width

import click
import msgspec

from backstory.core.errors import BackstoryError
from backstory.core.text import printable

if TYPE_CHECKING:
    import rich.progress

T = TypeVar("T")

_SKIPS_SHOWN = 20

_QUIET_SECONDS = 0.3  # work that ends sooner shows no bar, and never pays for importing rich
_SECONDS_BETWEEN_LINES = 3


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("json"))


def print_json(answer: object) -> None:
    _clear_progress()
    click.echo(msgspec.json.encode(answer))


def present(answer: T, for_people: Callable[[T], None]) -> None:
    _clear_progress()
    if wants_json():
        print_json(answer)
    else:
        for_people(answer)


def say(text: str = "") -> None:
    """Print text that may hold anything: it cannot command the terminal."""
    _clear_progress()
    click.echo(printable(text))


def styled(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """The same guarantee as `say`, for a piece of a line that goes to `click.echo`."""
    return click.style(printable(text), fg=colour, bold=bold or None, dim=dim or None)


def warn(text: str) -> None:
    _clear_progress()
    click.echo(styled(text, "yellow"), err=True)


def warn_of_skipped(reasons: Sequence[str]) -> None:
    for reason in reasons[:_SKIPS_SHOWN]:
        warn(reason)
    if len(reasons) > _SKIPS_SHOWN:
        warn(f"… and {len(reasons) - _SKIPS_SHOWN:,} more; --json lists all.")


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise BackstoryError("needs_confirmation", f"{question} There is no terminal to ask in.", "Add --yes.")
    _clear_progress()
    click.confirm(printable(question), abort=True, err=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, right: Iterable[str] = ()) -> None:
    """Columns named in `right` hold numbers."""
    heading, *lines = map("  ".join, aligned([headings, *rows], right=[headings.index(name) for name in right]))
    click.echo("\n".join([styled(heading.rstrip(), dim=True), *map(str.rstrip, lines)]))


def aligned(rows: Iterable[Sequence[object]], *, right: Container[int] = ()) -> list[list[str]]:
    """Printable cells, each as wide as its column. With rich, a table would take longer than the work behind it."""
    table = [[cell_text(cell) for cell in cells] for cells in rows]
    widths = [max(map(display_width, column)) for column in zip(*table, strict=True)]

    def padded(place: int, cell: str) -> str:
        gap = " " * (widths[place] - display_width(cell))
        return gap + cell if place in right else cell + gap

    return [[padded(place, cell) for place, cell in enumerate(cells)] for cells in table]


def cell_text(cell: object) -> str:
    return f"{cell:,}" if type(cell) is int else printable(str(cell)).replace("\n", " ").replace("\t", " ")


def display_width(text: str) -> int:
    return len(text) if text.isascii() else sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


class ProgressBar:
    """A bar on a terminal; elsewhere a line every few seconds."""

    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._bar: rich.progress.Progress | None = None
        self._due = 0.0
        self.clear()

    def __call__(self, task: str, done: int, total: int) -> None:
        if time.monotonic() < self._due:
            return
        if not self._on_terminal:
            click.echo(f"{printable(task)}: {done:,} of {total:,}", err=True)
            self._due = time.monotonic() + _SECONDS_BETWEEN_LINES
            return
        if not self._bar:
            self._bar = _new_bar()
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=printable(task), completed=done, total=total)

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None
        self._due = time.monotonic() + (_QUIET_SECONDS if self._on_terminal else _SECONDS_BETWEEN_LINES)


def command_progress() -> ProgressBar:
    """The running command's bar. Printing a result, a warning or a question takes it down."""
    context = click.get_current_context()
    if "progress" not in context.meta:
        context.meta["progress"] = ProgressBar()
        context.find_root().call_on_close(context.meta["progress"].clear)
    bar: ProgressBar = context.meta["progress"]
    return bar


def _clear_progress() -> None:
    if click.get_current_context(silent=True):
        command_progress().clear()


def _new_bar() -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    label = progress.TextColumn("{task.description}", markup=False)
    columns = (label, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
    bar.add_task("")
    return bar


def say_how_many(shown: int, total: int) -> None:
    if shown < total:
        click.echo(styled(f"\n{shown:,} of {total:,}. All: --limit 0", dim=True))
