"""A project's rules, rejections, choices and limits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from backstory.api.base import Methods

if TYPE_CHECKING:
    from backstory.cards.save import Saved
    from backstory.history.decisions.project import Decisions
    from backstory.history.decisions.records import Decision, Kind
    from backstory.history.filters import SessionFilter


class DecisionMethods(Methods):
    """`project` is a path or a name, by default the current folder. A decision's id may be shortened."""

    def decisions(
        self,
        query: str = "",
        *,
        project: str | None = None,
        kind: Kind | None = None,
        about: Sequence[str] = (),
        dismissed: bool = False,
        limit: int = 30,
    ) -> Decisions:
        """List the decisions that still stand, newest first. `about` names files or symbols, as `PATH[:SYMBOL]`."""
        from backstory.history.decisions.project import dismissed_decisions, select_decisions, standing_decisions
        from backstory.recall.decisions import targets_in_project
        from backstory.recall.projects import folder_named

        listing = dismissed_decisions if dismissed else standing_decisions
        found = listing(self.home, self._sessions_of(project), progress=self._progress)
        targets = targets_in_project(folder_named(self.home, project), about)
        return select_decisions(found, query, kind=kind, about=targets, limit=limit)

    def dismiss_decision(self, id: str, *, project: str | None = None, undo: bool = False) -> Decision:
        """Stop telling a decision, or with `undo` tell it again."""
        from backstory.history.decisions.project import dismiss, find_decision

        decision = find_decision(self.home, self._sessions_of(project), id)
        dismiss(self.home, decision, undo=undo)
        return decision

    def keep_decision(self, id: str, *, project: str | None = None) -> Saved:
        """Save a decision as a card."""
        from backstory.history.decisions.project import find_decision
        from backstory.recall.decisions import keep_as_card
        from backstory.recall.projects import folder_named

        decision = find_decision(self.home, self._sessions_of(project), id)
        return keep_as_card(self.home, decision, folder_named(self.home, project))

    def _sessions_of(self, project: str | None) -> SessionFilter:
        from backstory.history.filters import SessionFilter
        from backstory.recall.projects import folder_named

        self._catch_up()
        return SessionFilter(project=folder_named(self.home, project))
