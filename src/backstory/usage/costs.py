"""What was spent, grouped. Every grouping adds up to the same total."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

from backstory.core.database import snapshot
from backstory.core.home import Home
from backstory.core.spans import SPANS
from backstory.core.text import one_line, plural
from backstory.history.charges import Charge, charges_of, dollars, session_responses, unpriced_tokens
from backstory.history.chunks import session_entries
from backstory.history.filters import SessionFilter
from backstory.history.models import common_names
from backstory.history.sessions import Session
from backstory.history.store import reader
from backstory.usage.grouping import Group, grouped, session_groups, span_grouper

CostGrouping = Literal["model", "source", "project", "day", "week", "month", "session"]

UNKNOWN_MODEL = "(unknown model)"
_MODELS_NAMED = 8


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

    def describe_unpriced(self) -> list[str]:
        """A sentence for each reason that some usage has no price."""
        names = ", ".join(one_line(model, 60) for model in self.price_unknown.models[:_MODELS_NAMED])
        if len(self.price_unknown.models) > _MODELS_NAMED:
            names += " and others"
        reasons = {"the log names no model": self.model_unknown, f"no price is known for {names}": self.price_unknown}
        return [
            f"Unpriced: {plural(usage.tokens, 'token')} in {plural(usage.sessions, 'session')}, since {reason}."
            for reason, usage in reasons.items()
            if usage.tokens
        ]


def get_costs(
    home: Home, filters: SessionFilter, by: CostGrouping = "model", *, split: CostGrouping | None = None, limit: int = 0
) -> Costs:
    """Sum the spending by group. `split` divides each row again, as for a stacked chart.

    A limit keeps the dearest rows, or the latest spans.
    """
    with snapshot(reader(home)):
        charges = charges_of(home, filters)
        groups = grouped(charges, charge_grouper(home, by))
        found = _rows(groups, by)
        if limit:
            found = found[-limit:] if by in SPANS else found[:limit]
        if split:
            part_of = charge_grouper(home, split)
            for row in found:
                row.parts = _rows(grouped(groups[Group(row.key, row.label)], part_of), split)
    unpriced = [charge for charge in charges if charge.cost is None]
    model_unknown = _unpriced([charge for charge in unpriced if not charge.model])
    price_unknown = _unpriced([charge for charge in unpriced if charge.model])
    return Costs(by, total_spend(charges), len(groups), found, model_unknown, price_unknown)


def turn_costs(home: Home, session: Session) -> dict[int, Spend]:
    """What each turn cost, by the number of its prompt; 0 for whatever came before the first."""
    db, turns = reader(home), defaultdict(list)
    with snapshot(db):
        prompts = [0, *(entry.number for entry in session_entries(db, session.key, "talk") if entry.role == "user")]
        for entry, charge in session_responses(home, session.key):
            turns[prompts[bisect_right(prompts, entry) - 1]].append(charge)
    return {prompt: total_spend(turns[prompt]) for prompt in sorted(turns)}


def total_spend(charges: Sequence[Charge]) -> Spend:
    return Spend(
        dollars(charges),
        sum(charge.input for charge in charges),
        sum(charge.output for charge in charges),
        sum(charge.cache_read for charge in charges),
        sum(charge.cache_write for charge in charges),
        unpriced_tokens(charges),
        sum(charge.responses for charge in charges),
        len({charge.session for charge in charges}),
    )


def charge_grouper(home: Home, by: CostGrouping) -> Callable[[Charge], Group]:
    """A function from a charge to its group."""
    if by == "model":
        models = {name: Group(common, common or UNKNOWN_MODEL) for name, common in common_names(reader(home)).items()}
        return lambda charge: models[charge.model]
    if by in ("day", "week", "month"):
        span_of = span_grouper(by)
        return lambda charge: span_of(charge.time)
    groups = session_groups(home, by)
    return lambda charge: groups[charge.session]


def _rows(groups: dict[Group, list[Charge]], by: CostGrouping) -> list[CostRow]:
    found = [CostRow(*group, total_spend(groups[group])) for group in sorted(groups)]
    return found if by in SPANS else sorted(found, key=lambda row: -(row.spend.cost_usd or 0))


def _unpriced(charges: list[Charge]) -> Unpriced:
    models = sorted({charge.model for charge in charges} - {""})
    return Unpriced(len({charge.session for charge in charges}), unpriced_tokens(charges), models)
