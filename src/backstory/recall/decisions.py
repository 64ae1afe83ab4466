"""Where decisions meet cards and code."""

import os
from collections.abc import Sequence

from backstory.cards.model import Card, Evidence, Tie
from backstory.cards.save import Saved
from backstory.cards.scope import parse_ties, placed
from backstory.core.home import Home
from backstory.core.projects import identify
from backstory.core.text import one_line
from backstory.history.decisions.records import Decision
from backstory.recall.ties.saving import save_tied

_TITLE_CHARS = 80


def targets_in_project(folder: str, targets: Sequence[str]) -> list[str]:
    """Typed `PATH[:SYMBOL]` targets, with their paths from the project's folder."""
    return [str(tie) for tie in parse_ties(targets, identify(folder))]


def keep_as_card(home: Home, decision: Decision, folder: str) -> Saved:
    """Save a decision as a card that cites its message, tied to the files of a rejected attempt that still exist."""
    project = identify(folder)
    top = project.tree or project.root
    card = Card(
        title=one_line(f"{decision.kind.capitalize()}: {decision.text}", _TITLE_CHARS),
        body=decision.in_full,
        tags=("decision", decision.kind),
        type="procedural" if decision.kind == "rule" else "semantic",
        about=tuple(Tie(path) for path in decision.files if os.path.isfile(os.path.join(top, path))),
        session=decision.session,
        evidence=(Evidence(decision.session, decision.message),),
    )
    return save_tied(home, placed(card, project))
