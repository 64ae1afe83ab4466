"""Activity and spending. Every mark on a chart leads to its sessions."""

from datetime import date, timedelta

from msgspec import structs
from starlette.responses import Response

from backstory.core.home import current_home
from backstory.core.text import money
from backstory.core.times import local, now
from backstory.history.choices import project_choices, source_choices
from backstory.history.filters import SessionFilter
from backstory.usage.activity import file_activity, get_stats, tool_use
from backstory.usage.advice import get_advice
from backstory.usage.costs import CostGrouping, Costs, get_costs
from backstory.usage.grouping import Span, all_spans
from backstory.web import charts
from backstory.web.routing import page
from backstory.web.visit import Visit

_SPLITS: tuple[CostGrouping, ...] = ("model", "source", "project")
_MOST_COLUMNS = 100
_ROWS = 10


@page("/usage")
def usage(visit: Visit) -> Response:
    visit.catch_up()
    chosen, by = _chosen(visit), visit.choice("by", _SPLITS)
    shares, span = get_costs(current_home(), chosen, by), _span(visit)
    over_time = get_costs(current_home(), chosen, span, split=by)
    if len(_spans(over_time, span)) > _MOST_COLUMNS and not visit.text("span"):
        span = "week" if len(_spans(over_time, span)) < _MOST_COLUMNS * 7 else "month"
        over_time = get_costs(current_home(), chosen, span, split=by)
    return visit.render(
        "usage.html",
        by=by,
        span=span,
        costs=shares,
        chart=charts.stacked(_columns(visit, over_time, span), money, visit.say("Others")),
        projects=project_choices(current_home()),
        sources=source_choices(current_home()),
    )


@page("/part/activity")
def activity(visit: Visit) -> Response:
    """A year, whatever period is chosen."""
    chosen = _chosen(visit)
    last = local(max(0, min(chosen.period()[1], now()))).date()
    rows = get_stats(current_home(), structs.replace(chosen, since=str(last - timedelta(weeks=53))), "day").rows
    days = {date.fromisoformat(row.key): row.activity for row in rows}
    messages = {day: found.user_messages + found.assistant_messages for day, found in days.items()}
    cells = charts.calendar(messages, last)
    latest = max((cell.day for cell in cells if cell.level), default=None)
    return visit.render("parts/activity.html", days=days, messages=messages, cells=cells, latest=latest)


@page("/part/work")
def work(visit: Visit) -> Response:
    chosen = _chosen(visit)
    return visit.render(
        "parts/work.html",
        tools=tool_use(current_home(), chosen, limit=_ROWS),
        files=file_activity(current_home(), chosen, _ROWS),
        dearest=get_costs(current_home(), chosen, "session", limit=_ROWS).rows,
        advice=get_advice(current_home(), structs.replace(chosen, since=chosen.since or "30d")),
    )


def _chosen(visit: Visit) -> SessionFilter:
    return visit.sessions(since="30d")


def _span(visit: Visit) -> Span:
    spans: tuple[Span, ...] = ("day", "week", "month")
    return visit.choice("span", spans)


def _spans(costs: Costs, span: Span) -> list[date]:
    groups = all_spans(span, costs.rows[0].key, costs.rows[-1].key) if costs.rows else []
    return [date.fromisoformat(group.key) for group in groups]


def _columns(visit: Visit, costs: Costs, span: Span) -> list[charts.Column]:
    parts, columns = {date.fromisoformat(row.key): row.parts for row in costs.rows}, []
    for first in _spans(costs, span)[-_MOST_COLUMNS * 4 :]:
        until = f"{first:%Y-%m}" if span == "month" else str(first + timedelta(days=6 * (span == "week")))
        amounts: dict[str, float] = {}
        for part in parts.get(first, ()):  # two projects may share a name
            name = visit.say.name(part.label)
            amounts[name] = amounts.get(name, 0) + (part.spend.cost_usd or 0)
        link = visit.link("/sessions", since=str(first), until=until, by=None, span=None)
        columns.append(charts.Column(until if span == "month" else visit.say.day(first), link, amounts))
    return columns
