"""What reports share: tables with bars, sparklines, and CSV."""

import csv
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

import click

from backstory.cli.output import aligned, cell_text, display_width, present, styled, wants_json
from backstory.core.paths import tidy_path
from backstory.core.spans import SPANS, all_spans, span_label
from backstory.core.text import one_line, printable

T = TypeVar("T")

_BAR_CELLS = 20
_EIGHTHS = " ▏▎▍▌▋▊▉"
_LEVELS = "▁▂▃▄▅▆▇█"
_FORMULA_STARTS = tuple("=+-@＝＋－＠")

csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print the rows as CSV.")


def report(
    answer: T, for_people: Callable[[T], None], as_csv: bool, columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Print an answer for people, as JSON, or as these rows of CSV."""
    if not as_csv:
        present(answer, for_people)
        return
    if wants_json():
        raise click.UsageError("Choose --json or --csv, not both.")
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([columns, *([_inert(cell) for cell in cells] for cells in rows)])


def _inert(cell: object) -> object:
    """Keep a cell as text, since a spreadsheet would run one that begins like a formula."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def print_chart(
    headings: Sequence[str],
    rows: Sequence[Sequence[str | int]],
    bars: Sequence[float] = (),
    total: Sequence[str | int] = (),
    spare: Sequence[str] = (),
) -> None:
    """Print rows of a label, figures and a bar. In a narrow terminal, `spare` columns give way first."""
    table = [list(map(cell_text, cells)) for cells in (headings, *rows, total) if cells]
    wanted = max(len(cells[0]) for cells in table) + _BAR_CELLS // 2
    for heading in spare:
        if _room(table) < wanted:
            at = table[0].index(heading)
            table = [cells[:at] + cells[at + 1 :] for cells in table]
    room = _room(table)
    table = aligned(([_fitted(label, max(room, 20)), *rest] for label, *rest in table), right=range(1, len(headings)))
    scale = 8 * max(0, min(_BAR_CELLS, room - display_width(table[0][0]) - 2)) / (max(bars, default=0) or 1)
    lines = []
    for number, line in enumerate(map("  ".join, table)):
        if not 0 < number <= len(rows):
            line = styled(line, bold=number > 0, dim=number == 0)
        elif bars and (eighths := round(bars[number - 1] * scale)):
            line += "  " + click.style(("█" * (eighths // 8) + _EIGHTHS[eighths % 8]).rstrip(), "cyan")
        lines.append(line)
    click.echo("\n".join(lines))


def _room(table: list[list[str]]) -> int:
    """The columns that the figures leave."""
    widths = [max(map(len, cells)) for cells in list(zip(*table, strict=True))[1:]]
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else 200
    return columns - sum(widths) - 2 * len(widths) - 1


def _fitted(label: str, width: int) -> str:
    """Shorten a label to a width. A path loses its start, and any other label its end."""
    is_path = label.startswith("/") or label[1:2] == ":"
    label = one_line(tidy_path(label) if is_path else label, 300)
    while display_width(label) > width:
        label = "…" + label[2:] if is_path else label[:-2] + "…"
    return label


def print_trend(by: str, values: Mapping[str, float]) -> None:
    """A sparkline of the latest spans, idle ones included, if `by` is a span and the values are keyed by it."""
    span = next((span for span in SPANS if span == by), None)
    if span and len(values) > 1:
        spans = all_spans(span, min(values), max(values))[-52:]
        heights = [values.get(str(first), 0) for first in spans]
        top = max(heights) or 1
        line = "".join(_LEVELS[round(7 * height / top)] if height else " " for height in heights)
        start, end = span_label(span, spans[0]), span_label(span, spans[-1])
        click.echo(f"\n{styled(start, dim=True)} {styled(line, 'cyan')} {styled(end, dim=True)}")


def compact(count: int) -> str:
    """A count in few characters: `950`, `12.3k`, `4.5M`."""
    for size, unit in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if count >= size * 0.99995:
            return f"{count / size:,.1f}{unit}"
    return str(count)
