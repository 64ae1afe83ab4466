"""The geometry of charts. Across, positions are percentages, so that a chart fills any width and its text stays put."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta

from msgspec import Struct

COLOURS = 6  # `.series-0` and on, in charts.css; the next one is grey, for all the rest
HEIGHT = 200
_MOST_LABELS = 8


class Tick(Struct):
    at: float
    label: str


class Amount(Struct, frozen=True):
    dollars: float = 0
    unpriced: int = 0  # tokens

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.dollars + other.dollars, self.unpriced + other.unpriced)


class Column(Struct):
    label: str
    link: str
    parts: Mapping[str, Amount]  # by series
    partial: str = ""  # what it covers, if that is not all of its day, week or month


class Block(Struct):
    top: float
    height: float
    colour: int


class Stack(Struct):
    left: float
    link: str
    tip: str
    blocks: list[Block]
    is_partial: bool
    is_unpriced: bool  # it has usage, and none of that has a price


class Columns(Struct):
    width: float  # of each
    stacks: list[Stack]
    levels: list[Tick]
    labels: list[Tick]
    series: list[str]  # in the order of their colours


def stacked(columns: Sequence[Column], shown: Callable[[Amount], str], others: str) -> Columns:
    """Lay out stacked columns. The largest series get a colour each, and the rest are summed as `others`."""
    totals = Counter[str]()
    for column in columns:
        totals.update({name: amount.dollars for name, amount in column.parts.items()})
    series = [name for name, _ in totals.most_common(COLOURS)]
    tallest = max((sum(column.parts.values(), Amount()).dollars for column in columns), default=0) or 1
    step = _round_step(tallest / 4)
    steps = math.ceil(tallest / step)
    scale, width = HEIGHT / (steps * step), 100 / max(len(columns), 1)

    def stack(place: int, column: Column) -> Stack:
        amounts = [column.parts.get(name, Amount()) for name in series]
        amounts.append(sum((amount for name, amount in column.parts.items() if name not in series), Amount()))
        total = sum(amounts, Amount())
        blocks, lines, top = [], [f"{column.label}\t{shown(total)}"], float(HEIGHT)
        for colour, (name, amount) in enumerate(zip([*series, others], amounts, strict=True)):
            top -= amount.dollars * scale
            if amount.dollars:
                blocks.append(Block(round(top, 1), round(amount.dollars * scale, 1), colour))
            if amount.dollars or amount.unpriced:
                lines.append(f"{name}\t{shown(amount)}")
        if column.partial:
            lines.append(column.partial)
        is_unpriced = total.unpriced > 0 and not total.dollars
        return Stack(round(place * width, 3), column.link, "\n".join(lines), blocks, bool(column.partial), is_unpriced)

    every = math.ceil(len(columns) / _MOST_LABELS) or 1
    return Columns(
        round(width, 3),
        [stack(place, column) for place, column in enumerate(columns)],
        [Tick(round(HEIGHT - level * step * scale), shown(Amount(level * step))) for level in range(steps + 1)],
        [Tick(round((place + 0.5) * width, 3), columns[place].label) for place in range(0, len(columns), every)],
        [*series, others] if len(totals) > COLOURS else series,
    )


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


class Cell(Struct):
    day: date
    week: int
    level: int  # 0 to 4


def calendar(counts: Mapping[date, int], last: date, weeks: int = 53) -> list[Cell]:
    """A cell for each day. Shades are quartiles of the busy days, so that one huge day does not pale the others."""
    first = last - timedelta(days=last.weekday(), weeks=weeks - 1)
    busy = sorted(count for count in counts.values() if count) or [0]
    floors = [1, *(max(1, busy[len(busy) * quarter // 4]) for quarter in (1, 2, 3))]
    days = (first + timedelta(days=passed) for passed in range((last - first).days + 1))
    return [Cell(day, (day - first).days // 7, sum(counts.get(day, 0) >= floor for floor in floors)) for day in days]
