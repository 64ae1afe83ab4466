"""Today at a glance: for a prompt, a menu bar, or an agent's briefing."""

from msgspec import Struct

from backstory.core.database import snapshot
from backstory.core.home import Home
from backstory.core.prices.tariffs import CostSettings
from backstory.core.text import money, one_line, plural, short_id
from backstory.history.charges import charges_of, dollars, unpriced_tokens
from backstory.history.filters import SessionFilter
from backstory.history.live import live_sessions
from backstory.history.store import reader
from backstory.history.totals import top_level_count
from backstory.usage.activity import tool_use

_LIVE_NAMED = 3
_TOOLS_NAMED = 5


class Today(Struct):
    sessions: int  # top-level, and active today
    live: int
    cost_usd: float | None
    unpriced_tokens: int
    over_budget: bool
    line: str


def get_today(home: Home) -> Today:
    today = SessionFilter(since="today")
    with snapshot(reader(home)):
        sessions, live = top_level_count(home, today), live_sessions(home, today).count
        charges = charges_of(home, today)
    cost, unpriced = dollars(charges), unpriced_tokens(charges)
    budget = home.settings.load(CostSettings).daily_budget
    is_over = budget > 0 and (cost or 0) > budget
    parts = [plural(sessions, "session")]
    if live:
        parts.append(f"{live} live")
    parts.append(money(cost, unpriced))
    if is_over:
        parts.append("over budget")
    return Today(sessions, live, cost, unpriced, is_over, " · ".join(parts))


def environment_lines(home: Home, folder: str, *, own_sessions: tuple[str, ...] = (), brief: bool = False) -> list[str]:
    """Describe today for a briefing, the most important line first. `brief` gives only the cost and alerts.

    Spending is the user's whole; sessions and tools are those of the project at `folder`. Empty on an idle day.
    """
    today, lines = get_today(home), []
    if today.over_budget:
        lines.append(
            f"Alert: today's spending is over the budget of {money(home.settings.load(CostSettings).daily_budget)}."
        )
    if today.sessions or today.cost_usd:
        cost = money(today.cost_usd, today.unpriced_tokens)
        lines.append(f"Today, in all projects: {plural(today.sessions, 'session')}, {cost}.")
    if brief or not lines:
        return lines
    for live in live_sessions(home, SessionFilter(project=folder, leave_out=own_sessions)).sessions[:_LIVE_NAMED]:
        session, state = live.session, "working" if live.working else "waiting"
        lines.append(f"Live here: [{short_id(session.id)}] {one_line(session.title, 60)} ({session.source}, {state})")
    if tools := tool_use(home, SessionFilter(project=folder, since="today"), limit=_TOOLS_NAMED).rows:
        lines.append("Tools here today: " + ", ".join(f"{one_line(t.label, 40)} {t.calls:,}" for t in tools))
    return lines
