"""Searching, listing and reading sessions."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from backstory.api.base import Methods

if TYPE_CHECKING:
    from backstory.core.embedding import Mode
    from backstory.history.episodes.outline import Outline
    from backstory.history.filters import Filters
    from backstory.history.overview import Overview
    from backstory.history.resume import Resumption
    from backstory.history.sessions import SessionList
    from backstory.history.sync import Synced
    from backstory.history.transcripts import Page
    from backstory.recall.export import Document, ExportedSession, Format
    from backstory.recall.forgetting import Forgetting, ForgottenWithCards
    from backstory.recall.search import Results


class HistoryMethods(Methods):
    def overview(self) -> Overview:
        """Count each agent's sessions and list the latest, as `backstory` does without a command."""
        from backstory.history.overview import overview

        self._catch_up()
        return overview(self.home)

    def index(self, *, rebuild: bool = False) -> Synced:
        """Index new and changed logs, or with `rebuild` all of them. Other methods do this by themselves."""
        from backstory.history.sync import sync

        synced = sync(home=self.home, rebuild=rebuild, progress=self._progress)
        self._warn_of_idle_globs()
        return synced

    def search(
        self,
        query: str,
        *,
        store: Literal["history", "cards"] | None = None,
        tags: Iterable[str] = (),
        mode: Mode = "auto",
        limit: int = 10,
        **filters: Unpack[Filters],
    ) -> Results:
        """Search cards and sessions, or only one `store`. A limit of 0 is none."""
        from backstory.history.filters import SessionFilter
        from backstory.recall.search import search_everything

        tags = tuple(tags)
        if store != "cards" and not tags:
            self._catch_up()
        return search_everything(
            self.home, query, SessionFilter.of(filters, whose="anyone"), limit=limit, store=store, tags=tags, mode=mode
        )

    def sessions(
        self,
        *,
        limit: int = 20,
        offset: int = 0,
        include_all: bool = False,
        children: bool = False,
        **filters: Unpack[Filters],
    ) -> SessionList:
        """List sessions, newest first. With `children`, each is followed by all that are below it."""
        from backstory.history.sessions import list_sessions

        within = self._select(filters, whose="anyone")
        found = list_sessions(self.home, within, limit=limit, offset=offset, include_all=include_all)
        if children:
            from backstory.history.annotations import unfolded

            found.sessions = unfolded(self.home, found.sessions)
        return found

    def show(
        self,
        session_id: str,
        *,
        tools: bool = False,
        roles: Iterable[str] = (),
        page: int | None = None,
        at: int | None = None,
        page_size: int = 50,
        raw: bool = False,
        include_hidden: bool = True,
    ) -> Page:
        """Read a session: all of it, one page, or from just before message `at`. Secrets are masked unless `raw`."""
        from backstory.history.chunks import TALK_ROLES
        from backstory.history.transcripts import ALL_ROLES, read_session

        session = self._open(session_id, include_hidden=include_hidden)
        roles = tuple(roles) or (ALL_ROLES if tools else TALK_ROLES)
        return read_session(self.home, session, roles=roles, page=page, at=at, page_size=page_size, raw=raw)

    def outline(self, session_id: str, *, include_hidden: bool = True) -> Outline:
        """List a session's pieces of work, each with its goal, its outcome and what it left open."""
        from backstory.history.episodes.outline import outline_of

        session = self._find(session_id, include_hidden=include_hidden)
        outline = outline_of(self.home, session)
        if session.offloaded and not outline.episodes:  # it was offloaded in format 1, which kept none
            return outline_of(self.home, self._restored(session))
        return outline

    def export(
        self,
        session_id: str,
        *,
        format: Format | None = None,
        output: str | os.PathLike[str] | None = None,
        tools: bool = True,
        force: bool = False,
        include_hidden: bool = True,
    ) -> ExportedSession:
        """Save a session as a file with its secrets masked: at `output`, or else in the exports folder."""
        from backstory.recall.export import export_session

        session = self._open(session_id, include_hidden=include_hidden)
        to = Path(output).expanduser() if output else None
        return export_session(self.home, session, format, to=to, tools=tools, overwrite=force)

    def document(self, session_id: str, *, format: Format = "markdown", tools: bool = True) -> Document:
        """Get the name and the bytes of the file that `export` would save."""
        from backstory.recall.export import session_document

        return session_document(self.home, self._open(session_id), format, tools)

    def plan_forget(self, *session_ids: str) -> Forgetting:
        """List what `forget` would erase and keep, and change nothing."""
        from backstory.recall.forgetting import plan_forgetting

        self._catch_up()
        return plan_forgetting(self.home, session_ids)

    def forget(self, *session_ids: str) -> ForgottenWithCards:
        """Erase sessions, their children and the cards distilled from them, for good and without asking."""
        from backstory.recall.forgetting import forget

        self._catch_up()
        return forget(self.home, session_ids, self._progress)

    def resume(
        self,
        session_id: str | None = None,
        *,
        agent: str | None = None,
        project: str | None = None,
        max_tokens: int | None = None,
    ) -> Resumption:
        """Get the command that continues a session, or a project's latest, in its own agent or in another."""
        from backstory.history.filters import project_folder
        from backstory.history.resume import in_own_log, latest_session, top_session
        from backstory.history.sessions import find_session

        self._catch_up(exactly=True, session_id=None if agent else session_id)
        if session_id is None:
            session = latest_session(self.home, project_folder(self.home, project))
        else:
            session = find_session(self.home, session_id)
        if session.relation == "child":
            self._catch_up(exactly=True)
            session = top_session(self.home, session)
        if agent is None and (found := in_own_log(self.home, session)):
            return found
        from backstory.carry.resuming import bring_back, carry
        from backstory.carry.targets import target_named

        if agent is None:
            return bring_back(self.home, session, self._restored, max_tokens)
        return carry(self.home, session, self._restored, target_named(agent), max_tokens)
