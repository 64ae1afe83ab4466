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


class Column(Struct):
    label: str
    link: str
    parts: Mapping[str, float]  # by series


class Block(Struct):
    top: float
    height: float
    colour: int


class Stack(Struct):
    left: float
    link: str
    tip: str
    blocks: list[Block]


class Columns(Struct):
    width: float  # of each
    stacks: list[Stack]
    levels: list[Tick]
    labels: list[Tick]
    series: list[str]  # in the order of their colours


def stacked(columns: Sequence[Column], shown: Callable[[float], str], others: str) -> Columns:
    """Lay out stacked columns. The largest series get a colour each, and the rest are summed as `others`."""
    totals = Counter[str]()
    for column in columns:
        totals.update(column.parts)
    series = [name for name, _ in totals.most_common(COLOURS)]
    tallest = max((sum(column.parts.values()) for column in columns), default=0) or 1
    step = _round_step(tallest / 4)
    steps = math.ceil(tallest / step)
    scale, width = HEIGHT / (steps * step), 100 / max(len(columns), 1)

    def stack(place: int, column: Column) -> Stack:
        amounts = [column.parts.get(name, 0) for name in series]
        amounts.append(sum(amount for name, amount in column.parts.items() if name not in series))
        blocks, top = [], float(HEIGHT)
        for colour, amount in enumerate(amounts):
            top -= amount * scale
            if amount:
                blocks.append(Block(round(top, 1), round(amount * scale, 1), colour))
        lines = [f"{name}\t{shown(amount)}" for name, amount in zip([*series, others], amounts, strict=True) if amount]
        tip = "\n".join([f"{column.label}\t{shown(sum(column.parts.values()))}", *lines])
        return Stack(round(place * width, 3), column.link, tip, blocks)

    every = math.ceil(len(columns) / _MOST_LABELS) or 1
    return Columns(
        round(width, 3),
        [stack(place, column) for place, column in enumerate(columns)],
        [Tick(round(HEIGHT - level * step * scale), shown(level * step)) for level in range(steps + 1)],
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
