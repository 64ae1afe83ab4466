"""The cards and decisions that bear on a change to the code."""

from pathlib import Path

from backstory.code.graph.impact import Impact
from backstory.core.home import Home
from backstory.history.decisions.project import is_tied_to, standing_decisions
from backstory.history.derived import Allowance
from backstory.history.filters import SessionFilter
from backstory.recall.ties.on_code import by_tree, cards_in_folder, mention_of

_SECONDS_FOR_DECISIONS = 2
_DECISION_CHARS = 240


def with_knowledge(home: Home, root: Path, impact: Impact) -> Impact:
    """Add the cards about the changed code and its direct callers, and the decisions about the changed code."""
    changed = [(each.path, each.name) for each in (*impact.targets, *impact.removed)]
    with_symbols = {path for path, _ in changed}
    changed += [(path, "") for path in impact.files if path not in with_symbols]
    callers = [(each.path, each.name) for each in impact.affected if each.depth == 1 and not each.guess]
    cards = {card.id: card for listed in cards_in_folder(home, root, changed + callers) for card in listed}
    impact.cards = [mention_of(card) for card in cards.values()]
    allowance = Allowance(_SECONDS_FOR_DECISIONS)
    for tree, places in by_tree(root, changed).items():
        targets = [f"{path}:{name}" for path, name in places.values()]
        for decision in standing_decisions(home, SessionFilter(project=str(tree)), allowance=allowance):
            if any(is_tied_to(decision, target) for target in targets):
                impact.decisions.append(decision.describe(_DECISION_CHARS))
    return impact
