"""The answers that join history, cards and code."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from backstory.api.base import Methods
from backstory.core.errors import BackstoryError
from backstory.core.text import estimate_tokens

if TYPE_CHECKING:
    from backstory.history.filters import Filters
    from backstory.recall.briefing.context import Context, Detail
    from backstory.recall.briefing.latest import Order
    from backstory.recall.fix.answer import Fixes
    from backstory.recall.handoff import Handoff, Style
    from backstory.recall.why.answer import Why

DEFAULT_TOKENS = 4000
_CODE_INDEX_SECONDS = 1.5  # a server's briefing then goes without code, while the index is built behind it


class RecallMethods(Methods):
    """`project` is a path or a name, by default the current folder.

    `own_sessions` are the ids of the caller's sessions, by default those that its agent names in the environment.
    """

    def context(
        self,
        task: str = "",
        *,
        project: str | None = None,
        max_tokens: int = DEFAULT_TOKENS,
        detail: Detail = "full",
        sort_by: Order = "recency",
        include_environment: bool = True,
        own_sessions: Sequence[str] | None = None,
    ) -> Context:
        """Get a project's briefing: the cards, code and sessions that bear on a task, or else the latest."""
        from backstory.recall.briefing.context import FEWEST_TOKENS, get_context
        from backstory.recall.projects import folder_named

        note = self._catch_up().note
        if note and max_tokens > FEWEST_TOKENS:  # an agent gets it with the briefing, out of the same budget
            max_tokens = max(max_tokens - estimate_tokens(f"Note: {note}\n"), FEWEST_TOKENS)
        folder = folder_named(self.home, project)
        return get_context(
            self.home,
            folder,
            task=task,
            max_tokens=max_tokens,
            detail=detail,
            sort_by=sort_by,
            include_environment=include_environment,
            include_code=bool(task.strip()) and self._code_is_ready(folder),
            own_sessions=self._or_own(own_sessions),
            progress=self._progress,
        )

    def why(self, target: str, *, project: str | None = None) -> Why:
        """Find the sessions and commits that wrote some code, with its callers and cards."""
        from backstory.code.serving import serve_repository
        from backstory.recall.projects import folder_named
        from backstory.recall.why.story import why

        self._catch_up()
        folder = folder_named(self.home, project)
        if self._freshness.in_background:
            serve_repository(self.home, folder)
        return why(self.home, folder, target, self._progress)

    def traced_lines(self, answer: Why, *, project: str | None = None) -> list[str]:
        """Get the lines of code that an answer of `why` is about, with secrets masked."""
        from backstory.recall.projects import folder_named
        from backstory.recall.why.story import traced_lines

        return traced_lines(folder_named(self.home, project), answer)

    def fix(
        self, error: str, *, limit: int = 3, own_sessions: Sequence[str] | None = None, **filters: Unpack[Filters]
    ) -> Fixes:
        """Find how an error was fixed before, in any project unless one is named."""
        from backstory.recall.fix.fixes import find_fix

        within, own = self._select(filters), self._or_own(own_sessions)
        return find_fix(self.home, error, os.getcwd(), filters=within, limit=limit, own_sessions=own)

    def handoff(self, id: str | None = None, *, project: str | None = None, format: Style = "markdown") -> Handoff:
        """Write a brief for carrying on in another agent: on one session, or else on a project's latest."""
        from backstory.recall.handoff import write_handoff
        from backstory.recall.projects import folder_named

        self._catch_up()  # also for one session, since a later one may have taken up its plan
        session = self._open(id) if id else None
        return write_handoff(self.home, folder_named(self.home, project), session, format)

    def hook(
        self, event: bytes, *, agent: str = "", before_search: Callable[[], None] | None = None
    ) -> dict[str, Any] | None:
        """Answer the JSON that an agent sends its hook, with a briefing, a reminder, a known fix or None.

        `before_search` is called when a prompt needs a search, which takes longer than any other answer.
        """
        from backstory.recall.hook import respond

        return respond(self.home, event, agent, before_search)

    def own_sessions(self) -> tuple[str, ...]:
        """Get the ids of the sessions that this process runs in, as their agents name them in the environment."""
        from backstory.agents.registry import sessions_in_environment

        return sessions_in_environment()

    def workspace(self, roots: Sequence[str] = ()) -> list[str]:
        """Get the folders that the agent has open: its MCP roots, or else those in the environment."""
        from backstory.agents.base.folders import uri_path
        from backstory.agents.registry import workspace_in_environment
        from backstory.core.projects import may_be_project

        for named in (roots, workspace_in_environment()):
            folders = [folder for folder in map(uri_path, named) if os.path.isdir(folder) and may_be_project(folder)]
            if folders:
                return folders
        return []

    def _or_own(self, sessions: Sequence[str] | None) -> tuple[str, ...]:
        return self.own_sessions() if sessions is None else tuple(sessions)

    def _code_is_ready(self, folder: str) -> bool:
        """Whether a briefing can have code. A command waits for the index, and a server only for a moment."""
        if not self._freshness.in_background:
            return True
        from backstory.code.serving import serve_repository

        try:
            serve_repository(self.home, folder, _CODE_INDEX_SECONDS)
        except BackstoryError:
            return False
        return True
