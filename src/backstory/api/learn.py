"""The work that asks a model."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from backstory.api.base import Methods

if TYPE_CHECKING:
    from backstory.history.summaries import Summary
    from backstory.learn.distil import Distillation
    from backstory.learn.dream import Round
    from backstory.learn.dream_log import Dismissed, Dream, DreamLog


class LearnMethods(Methods):
    def distil(
        self, session_id: str | None = None, *, project: str | None = None, limit: int = 10, dry_run: bool = False
    ) -> Distillation:
        """Have a model turn the finished sessions that are due, or the one given, into cards. A limit of 0 is none."""
        from backstory.learn.distil import distil
        from backstory.recall.ties.saving import narrowed
        from backstory.recall.ties.staleness import check_cards

        self._catch_up()
        try:
            return distil(
                self.home,
                session_id,
                project=project,
                limit=limit,
                dry_run=dry_run,
                progress=self._progress,
                tie=partial(narrowed, self.home),
            )
        finally:  # a run that is stopped keeps its cards, and they too are tied to the code as it stands now
            if not dry_run:
                check_cards(self.home)

    def dream(
        self,
        *,
        project: str | None = None,
        affinity: float | None = None,
        limit: int | None = None,
        dry_run: bool = False,
    ) -> Round:
        """Have a model merge groups of related cards, and point out contradictions. A limit of 0 is none."""
        from backstory.learn.dream import dream
        from backstory.recall.ties.staleness import check_cards

        if not dry_run:
            self._catch_up()  # sessions say which agent to ask
        try:
            return dream(
                self.home, project=project, affinity=affinity, limit=limit, dry_run=dry_run, progress=self._progress
            )
        finally:
            if not dry_run:
                check_cards(self.home)

    def dream_log(self, *, limit: int = 20, offset: int = 0) -> DreamLog:
        """Past dreams, newest first, and all open contradictions. A limit of 0 is none."""
        from backstory.learn.dream_log import DreamLog, list_contradictions, list_dreams
        from backstory.recall.ties.staleness import check_cards

        check_cards(self.home)
        return DreamLog(list_dreams(self.home, limit=limit, offset=offset), list_contradictions(self.home))

    def dream_undo(self, dream_id: str) -> Dream:
        """Delete the rule that a dream wrote, and bring back its sources."""
        from backstory.learn.dream_log import undo_dream

        return undo_dream(self.home, dream_id)

    def dream_dismiss(self, one: str, other: str) -> Dismissed:
        """Say that two cards, given by id, do not contradict each other."""
        from backstory.learn.dream_log import Dismissed, dismiss_contradiction

        dismiss_contradiction(self.home, one, other)
        return Dismissed((one, other))

    def summarise(
        self, session_id: str, *, title: bool = False, again: bool = False, for_agent: bool = False
    ) -> Summary:
        """Have a model summarise a session, unless the stored summary is current.

        `for_agent` refuses a hidden session, and keeps to the daily budget.
        """
        from backstory.learn.summaries import summarise_session

        session = self._find(session_id, include_hidden=not for_agent)
        return summarise_session(
            self.home, session, title=title, again=again, budgeted=for_agent, progress=self._progress
        )
