"""Activity and spending. Every mark on a chart leads to its sessions."""

from datetime import date, timedelta

from starlette.responses import Response

from backstory import CostGrouping, Costs
from backstory.core.spans import SPANS, Span, all_spans, span_label
from backstory.core.text import money
from backstory.web import charts
from backstory.web.routing import page
from backstory.web.visit import Visit

_SPLITS: tuple[CostGrouping, ...] = ("model", "source", "project")
_MOST_COLUMNS = 100
_ROWS = 10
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
        chart=charts.stacked(_columns(visit, over_time, span), money, visit.say("Others")),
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


def _columns(visit: Visit, costs: Costs, span: Span) -> list[charts.Column]:
    parts, columns = {date.fromisoformat(row.key): row.parts for row in costs.rows}, []
    for first in _spans(costs, span)[-_MOST_COLUMNS * 4 :]:
        until = str(first + timedelta(days=6)) if span == "week" else span_label(span, first)
        amounts: dict[str, float] = {}
        for part in parts.get(first, ()):  # two projects may share a name
            name = visit.say.name(part.label)
            amounts[name] = amounts.get(name, 0) + (part.spend.cost_usd or 0)
        link = visit.link("/sessions", since=str(first), until=until, by=None, span=None)
        columns.append(charts.Column(until if span == "month" else visit.say.day(first), link, amounts))
    return columns
