"""What was spent, grouped. Every grouping adds up to the same total."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Literal

from msgspec import Struct, structs

from backstory.core.database import Database, rows, snapshot
from backstory.core.home import Home, current_home
from backstory.core.prices.tariffs import Tariffs
from backstory.history.charges import Charge, dollars, each_response, find_charges, unpriced_tokens
from backstory.history.chunks import session_entries
from backstory.history.filters import SessionFilter
from backstory.history.sessions import Session, session_titles
from backstory.history.store import reader
from backstory.usage.grouping import SPANS, Group, day_of, session_projects, span_namer

CostGrouping = Literal["model", "source", "project", "day", "week", "month", "session"]

UNKNOWN_MODEL = "(unknown model)"


class Spend(Struct):
    cost_usd: float | None  # of the usage that has a price; None if none of it has
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    unpriced_tokens: int
    responses: int
    sessions: int  # with children; one that spans several groups counts in each


class CostRow(Struct):
    key: str
    label: str
    spend: Spend
    parts: "list[CostRow]" = []


class Unpriced(Struct):
    sessions: int
    tokens: int
    models: list[str]


class Costs(Struct):
    by: CostGrouping
    total: Spend
    groups: int
    rows: list[CostRow]  # spans in time order, anything else dearest first
    model_unknown: Unpriced  # the log does not name the model
    price_unknown: Unpriced


def get_costs(
    home: Home, chosen: SessionFilter, by: CostGrouping = "model", *, split: CostGrouping | None = None, limit: int = 0
) -> Costs:
    """`split` divides each row again, as for a stacked chart. A limit keeps the dearest rows, or the latest spans."""
    db = reader(home)
    with snapshot(db):
        charges = chosen_charges(db, chosen)
        groups = group_charges(charges, grouper(db, by))
        found = _rows(groups, by)
        found = found[-limit:] if by in SPANS else found[: limit or None]
        if split:
            part_of = grouper(db, split)
            for row in found:
                row.parts = _rows(group_charges(groups[Group(row.key, row.label)], part_of), split)
    unpriced = [charge for charge in charges if charge.cost is None]
    nameless, priceless = (_unpriced([c for c in unpriced if bool(c.model) == named]) for named in (False, True))
    return Costs(by, total_spend(charges), len(groups), found, nameless, priceless)


def chosen_charges(db: Database, chosen: SessionFilter) -> list[Charge]:
    """Hidden sessions count: their money was spent all the same."""
    where, values = structs.replace(chosen, include_hidden=True).where(current_home(), by_time=False)
    return find_charges(db, Tariffs(current_home()), where, values, chosen.period())


def turn_costs(home: Home, session: Session) -> dict[int, Spend]:
    """By the number of each turn's prompt; 0 for whatever came before the first."""
    db, turns = reader(home), defaultdict(list)
    with snapshot(db):
        prompts = [0, *(entry.number for entry in session_entries(db, session.key, "talk") if entry.role == "user")]
        for entry, charge in each_response(db, Tariffs(home), "session = ?", session.key):
            turns[prompts[bisect_right(prompts, entry) - 1]].append(charge)
    return {prompt: total_spend(turns[prompt]) for prompt in sorted(turns)}


def total_spend(charges: Sequence[Charge]) -> Spend:
    return Spend(
        dollars(charges),
        sum([charge.input for charge in charges]),
        sum([charge.output for charge in charges]),
        sum([charge.cache_read for charge in charges]),
        sum([charge.cache_write for charge in charges]),
        unpriced_tokens(charges),
        sum([charge.responses for charge in charges]),
        len({charge.session for charge in charges}),
    )


def group_charges(charges: Sequence[Charge], group_of: Callable[[Charge], Any]) -> dict[Any, list[Charge]]:
    groups = defaultdict(list)
    for charge in charges:
        groups[group_of(charge)].append(charge)
    return groups


def grouper(db: Database, by: CostGrouping) -> Callable[[Charge], Group]:
    if by == "model":
        return lambda charge: Group(charge.model, charge.model or UNKNOWN_MODEL)
    if by in ("day", "week", "month"):
        name = span_namer(by)
        return lambda charge: name(day_of(charge.time))
    if by == "project":
        groups = session_projects(db)
    elif by == "source":
        groups = {key: Group(source, source) for key, source in rows(db, "SELECT key, source FROM session")}
    else:
        groups = {key: Group(*named) for key, named in session_titles(db).items()}
    return lambda charge: groups[charge.session]


def _rows(groups: dict[Group, list[Charge]], by: CostGrouping) -> list[CostRow]:
    found = [CostRow(*group, total_spend(groups[group])) for group in sorted(groups)]
    return found if by in SPANS else sorted(found, key=lambda row: -(row.spend.cost_usd or 0))


def _unpriced(charges: list[Charge]) -> Unpriced:
    models = sorted({charge.model for charge in charges} - {""})
    return Unpriced(len({charge.session for charge in charges}), unpriced_tokens(charges), models)
