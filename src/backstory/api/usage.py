"""Reports on spending and activity."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from backstory.api.base import Methods

if TYPE_CHECKING:
    from backstory.history.episodes.story import Story
    from backstory.history.filters import Filters
    from backstory.history.overview import SourceCount
    from backstory.history.sessions import Session, SessionList
    from backstory.history.timeline import WorkGraph
    from backstory.usage.activity import ActivityGrouping, Calendar, FileActivity, Stats, ToolGrouping, ToolUse
    from backstory.usage.advice import Advice
    from backstory.usage.costs import CostGrouping, Costs, Spend
    from backstory.usage.repositories import Repositories
    from backstory.usage.today import Today


class UsageMethods(Methods):
    def costs(
        self,
        by: CostGrouping = "model",
        *,
        split: CostGrouping | None = None,
        limit: int = 0,
        **filters: Unpack[Filters],
    ) -> Costs:
        """Sum tokens and what they cost at API prices. `split` divides each row again."""
        from backstory.usage.costs import get_costs

        return get_costs(self.home, self._select(filters), by, split=split, limit=limit)

    def advice(self, **filters: Unpack[Filters]) -> Advice:
        """Say what stands out in the spending, by default of the last 7 days."""
        from backstory.usage.advice import get_advice

        return get_advice(self.home, self._select(filters))

    def turn_costs(self, session: Session) -> dict[int, Spend]:
        """Sum what each turn of a session cost, by the number of its prompt."""
        from backstory.usage.costs import turn_costs

        self._catch_up()
        return turn_costs(self.home, session)

    def stats(self, by: ActivityGrouping = "source", **filters: Unpack[Filters]) -> Stats:
        """Count sessions, messages and tool calls."""
        from backstory.usage.activity import get_stats

        return get_stats(self.home, self._select(filters), by)

    def calendar(self, **filters: Unpack[Filters]) -> Calendar:
        """Count each day's activity in the year up to `until`, or up to today."""
        from backstory.usage.activity import get_calendar

        return get_calendar(self.home, self._select(filters))

    def tools(self, by: ToolGrouping = "tool", *, limit: int = 50, **filters: Unpack[Filters]) -> ToolUse:
        """Count the agents' tool calls, and how many failed."""
        from backstory.usage.activity import tool_use

        return tool_use(self.home, self._select(filters), by, limit)

    def files(self, *, limit: int = 50, **filters: Unpack[Filters]) -> FileActivity:
        """List the files that agents edited and read most."""
        from backstory.usage.activity import file_activity

        return file_activity(self.home, self._select(filters), limit)

    def timeline(self, *, limit: int = 200, **filters: Unpack[Filters]) -> SessionList:
        """List the latest top-level sessions, oldest first."""
        from backstory.history.timeline import get_timeline

        return get_timeline(self.home, self._select(filters), limit)

    def timeline_graph(self, *, limit: int = 200, **filters: Unpack[Filters]) -> WorkGraph:
        """Give the timeline with children, and what joins its sessions: links, and files that both edited."""
        from backstory.history.timeline import work_graph

        return work_graph(self.home, self._select(filters), limit)

    def repos(self, **filters: Unpack[Filters]) -> Repositories:
        """List the repositories worked in, with their git state."""
        from backstory.usage.repositories import list_repositories

        return list_repositories(self.home, self._select(filters))

    def today(self) -> Today:
        """Sum today's sessions and spending."""
        from backstory.usage.today import get_today

        self._catch_up()
        return get_today(self.home)

    def story(self, *, limit: int = 20, offset: int = 0, **filters: Unpack[Filters]) -> Story:
        """List the pieces of work in the latest `limit` sessions, newest first."""
        from backstory.history.episodes.story import story_of

        chosen = self._select(filters)
        return story_of(self.home, chosen, limit=limit, offset=offset, progress=self._progress, warn=self._warn)

    def source_counts(self) -> list[SourceCount]:
        """Count each agent's sessions and messages."""
        from backstory.history.overview import source_counts

        self._catch_up()
        return source_counts(self.home)

    def index_progress(self) -> tuple[int, int] | None:
        """Count the logs that have been read and all that there are, or give None if none is waiting."""
        from backstory.history.sync import index_progress

        if self._catch_up().state in ("absent", "building"):
            return index_progress(self.home)
        return None
