"""The user's own days, weeks and months, which reports group by. Weeks begin on Monday."""

from datetime import date, timedelta
from typing import Literal

Span = Literal["day", "week", "month"]

SPANS: tuple[Span, ...] = ("day", "week", "month")


def day_of(time: int) -> date:
    return date.fromtimestamp(max(time, 0) // 1000)  # Windows has no local time before 1970


def first_day(span: Span, day: date) -> date:
    """The first day of the span that holds this day."""
    if span == "month":
        return day.replace(day=1)
    if span == "week":
        return day - timedelta(days=day.weekday())
    return day


def last_day(span: Span, first: date) -> date:
    """The last day of the span that begins on this one."""
    within_next = first + timedelta(days={"day": 1, "week": 7, "month": 31}[span])
    return first_day(span, within_next) - timedelta(days=1)


def span_label(span: Span, first: date) -> str:
    return f"{first:%Y-%m}" if span == "month" else str(first)


def all_spans(span: Span, first: str, last: str) -> list[date]:
    """The first day of every span from one ISO date to another, so that a chart shows the idle ones too."""
    start = date.fromisoformat(first)
    days = range((date.fromisoformat(last) - start).days + 1)
    return sorted({first_day(span, start + timedelta(days=day)) for day in days})
