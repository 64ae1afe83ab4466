"""Reports' remarks as sentences, for agents and terminals alike."""

from typing import TYPE_CHECKING

from backstory.core.text import money, one_line, plural

if TYPE_CHECKING:
    from backstory.usage.advice import Advice
    from backstory.usage.costs import Costs

_MODELS_NAMED = 8


def unpriced_lines(costs: "Costs") -> list[str]:
    names = ", ".join(one_line(model, 60) for model in costs.price_unknown.models[:_MODELS_NAMED])
    names += " and others" * (len(costs.price_unknown.models) > _MODELS_NAMED)
    reasons = {"the log names no model": costs.model_unknown, f"no price is known for {names}": costs.price_unknown}
    return [
        f"Unpriced: {plural(usage.tokens, 'token')} in {plural(usage.sessions, 'session')}, since {reason}."
        for reason, usage in reasons.items()
        if usage.tokens
    ]


def advice_lines(advice: "Advice") -> list[str]:
    projected = advice.monthly_projection_usd
    month = "Too short a time to project a month." if advice.days < 3 else ""
    month = f"That is {money(projected)} a month." if projected else month
    spent = f"Spent in {advice.days:,.1f} days: {money(advice.cost_usd, advice.unpriced_tokens)}. {month}".rstrip()
    return [spent, *([f"- {found.message}" for found in advice.suggestions] or ["Nothing stands out."])]
