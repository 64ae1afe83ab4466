"""Activity and spending. Every mark on a chart leads to its sessions."""

from collections import defaultdict
from datetime import date
from functools import partial

from starlette.responses import Response

from backstory import CostGrouping, CostRow, Costs, Filters, SessionFilter
from backstory.core.spans import SPANS, Span, all_spans, day_of, last_day, span_label
from backstory.core.times import now, parse_bound
from backstory.core.translation import tr
from backstory.web import charts
from backstory.web.agents import shown_agent
from backstory.web.language import money, short_date, shown_name
from backstory.web.routing import page
from backstory.web.visit import Visit

_SPLITS: tuple[CostGrouping, ...] = ("model", "source", "project")
_MOST_COLUMNS = 100
_ROWS = 100  # most of them folded away
_DEFAULT_PERIOD = "30d"


@page("/usage")
def usage(visit: Visit) -> Response:
    filters, by = visit.filters(since=_DEFAULT_PERIOD), visit.choice("by", _SPLITS)
    shares, span = visit.api.costs(by, **filters), visit.choice("span", SPANS)
    over_time = visit.api.costs(span, split=by, **filters)
    if len(_spans(over_time, span)) > _MOST_COLUMNS and not visit.text("span"):
        span = "week" if len(_spans(over_time, span)) < _MOST_COLUMNS * 7 else "month"
        over_time = visit.api.costs(span, split=by, **filters)
    return visit.render(
        "usage.html",
        by=by,
        span=span,
        costs=shares,
        chart=charts.stacked(_columns(visit, over_time, span, filters), _money, tr("Others")),
        label_of=partial(_label, visit),
        projects=visit.api.session.choices("project"),
        sources=visit.api.session.choices("source"),
    )


@page("/part/activity")
def activity(visit: Visit) -> Response:
    """The calendar of a year, whatever period is chosen."""
    year = visit.api.calendar(**visit.filters(since=_DEFAULT_PERIOD))
    messages = {day: found.messages for day, found in year.days.items()}
    cells = charts.calendar(messages, year.last)
    latest = max((cell.day for cell in cells if cell.level), default=None)
    return visit.render("parts/activity.html", days=year.days, messages=messages, cells=cells, latest=latest)


@page("/part/work")
def work(visit: Visit) -> Response:
    filters = visit.filters(since=_DEFAULT_PERIOD)
    recent = filters.copy()  # advice on all time would project nothing useful
    recent["since"] = filters["since"] or _DEFAULT_PERIOD
    return visit.render(
        "parts/work.html",
        tools=visit.api.tools(limit=_ROWS, **filters),
        files=visit.api.files(limit=_ROWS, **filters),
        dearest=visit.api.costs("session", limit=_ROWS, **filters).rows,
        advice=visit.api.advice(**recent),
    )


def _spans(costs: Costs, span: Span) -> list[date]:
    return all_spans(span, costs.rows[0].key, costs.rows[-1].key) if costs.rows else []


def _columns(visit: Visit, costs: Costs, span: Span, filters: Filters) -> list[charts.Column]:
    parts, columns = {date.fromisoformat(row.key): row.parts for row in costs.rows}, []
    for first in _spans(costs, span)[-_MOST_COLUMNS * 4 :]:
        amounts = defaultdict[str, charts.Amount](charts.Amount)
        for part in parts.get(first, ()):  # two projects may share a name
            amounts[_label(visit, part)] += charts.Amount(part.spend.cost_usd or 0, part.spend.unpriced_tokens)
        since, until, note = _covered(span, first, filters)
        link = visit.link("/sessions", since=since, until=until, spent=1, by=None, span=None)
        label = span_label(span, first) if span == "month" else short_date(first)
        columns.append(charts.Column(label, link, amounts, note))
    return columns


def _covered(span: Span, first: date, filters: Filters) -> tuple[str, str, str]:
    """The `since` and `until` of as much of a span as lies in the period, and a note if that is not all of it."""
    last = last_day(span, first)
    start, end = parse_bound(str(first)), parse_bound(str(last), end=True)
    period_start, period_end = SessionFilter.of(filters).period()
    since = filters["since"] if period_start > start else None
    until = filters["until"] if period_end < end else None
    note = ""
    if since or until or last > date.today():
        first_shown, last_shown = day_of(max(start, period_start)), day_of(min(end, period_end, now()))
        note = tr("Only {first} to {last}", first=short_date(first_shown), last=short_date(last_shown))
        if span == "day":
            note = tr("Only part of the day")
    return since or str(first), until or str(last), note


def _label(visit: Visit, row: CostRow) -> str:
    return shown_agent(row.key).label if visit.choice("by", _SPLITS) == "source" else shown_name(row.label)


def _money(amount: charts.Amount) -> str:
    is_unpriced = amount.unpriced and not amount.dollars
    return money(None if is_unpriced else amount.dollars, amount.unpriced)
