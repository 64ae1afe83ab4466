"""What can be set on a session, and how sessions hang together."""

from typing import TYPE_CHECKING, Literal, Unpack

from backstory.admin.backups import back_up_daily
from backstory.api.base import Methods
from backstory.history import annotations
from backstory.history.annotations import Details
from backstory.history.choices import (
    Choice,
    model_choices,
    project_choice,
    project_choices,
    source_choices,
    source_labels,
)
from backstory.history.dispatch import Suggestions, suggest_parents
from backstory.history.filters import Filters
from backstory.history.hygiene import Hygiene, check_hygiene, empty_sessions
from backstory.history.live import Live, live_sessions
from backstory.history.sessions import Session, SessionList
from backstory.history.transcripts import Message, MessageRange, find_messages, read_message, read_range

if TYPE_CHECKING:
    from backstory.history.episodes.follow_ups import FollowUps
    from backstory.recall.export.log_links import Linked

__all__ = ["SessionMethods", "source_labels"]

_CHOICES = {"project": project_choices, "source": source_choices, "model": model_choices}


class SessionMethods(Methods):
    def find(self, session_id: str, *, include_hidden: bool = True) -> Session:
        """Get a session by its id, which may be shortened."""
        return self._find(session_id, include_hidden=include_hidden)

    def info(self, session_id: str) -> Details:
        """Get a session with its parent, children, forks and related sessions."""
        self._catch_up()
        return annotations.session_details(self.home, session_id)

    def resume_targets(self) -> list[Choice]:
        """List the installed agents that `resume` can carry a session into."""
        from backstory.carry.targets import installed_targets

        return installed_targets()

    def messages(self, session_id: str, *, first: int = 1, last: int | None = None, limit: int = 50) -> MessageRange:
        """Read a range of messages of every role, with the tools' output left out."""
        return read_range(self.home, self._open(session_id), first, last, limit)

    def message(self, session_id: str, number: int) -> Message:
        """Read one message whole."""
        return read_message(self.home, self._open(session_id), number)

    def find_text(self, session_id: str, text: str, *, first: int = 1, limit: int = 200) -> list[Message]:
        """List the messages from `first` on that hold every word of this text, in any case."""
        return find_messages(self.home, self._open(session_id), text, first, limit)

    def choices(self, name: Literal["project", "source", "model"]) -> list[Choice]:
        """List the projects, sources or models by which sessions can be filtered."""
        self._catch_up()
        return _CHOICES[name](self.home)

    def project(self, wanted: str | None = None) -> Choice | None:
        """Get the project that a path or a name stands for, or else the one that was worked in last."""
        self._catch_up()
        return project_choice(self.home, wanted)

    def live(self, **filters: Unpack[Filters]) -> Live:
        """List the sessions that are going on now."""
        return live_sessions(self.home, self._select(filters), self._warn)

    def suggestions(self, *, limit: int = 20, **filters: Unpack[Filters]) -> Suggestions:
        """List the sessions that another agent seems to have dispatched. A limit of 0 is none."""
        return suggest_parents(self.home, self._select(filters), limit)

    def follow_ups(self, **filters: Unpack[Filters]) -> "FollowUps":
        """List the last three days' sessions that put something off."""
        from backstory.history.episodes.follow_ups import follow_ups

        return follow_ups(self.home, self._select(filters), self._warn)

    def hygiene(self, **filters: Unpack[Filters]) -> Hygiene:
        """Find empty sessions, orphans and pending suggestions."""
        return check_hygiene(self.home, self._select(filters))

    def hide(self, *session_ids: str, empty: bool = False, undo: bool = False) -> SessionList:
        """Keep sessions and their children out of lists, searches and agents' reads. `empty` adds all empty ones."""
        if empty:
            session_ids += tuple(empty_sessions(self.home, self._select({"include_hidden": undo})))
        self._prepare_change(*session_ids)
        return annotations.hide_sessions(self.home, session_ids, not undo)

    def favourite(self, *session_ids: str, undo: bool = False) -> SessionList:
        """Star sessions."""
        self._prepare_change(*session_ids)
        return annotations.favour_sessions(self.home, session_ids, not undo)

    def handled(self, *session_ids: str, undo: bool = False) -> SessionList:
        """Take sessions off the list of follow-ups."""
        self._prepare_change(*session_ids)
        return annotations.mark_handled(self.home, session_ids, not undo)

    def rename(self, session_id: str, name: str) -> Session:
        """Name a session. An empty name brings back its own title."""
        self._prepare_change(session_id)
        return annotations.rename_session(self.home, session_id, name)

    def relate(self, session_id: str, other_id: str, *, undo: bool = False) -> SessionList:
        """Note that two sessions belong together, and list all that the first is then related to."""
        self._prepare_change()
        return annotations.relate_sessions(self.home, session_id, other_id, not undo)

    def link(self, child_id: str, parent_id: str) -> Session:
        """Fold a session under a parent. This confirms a suggestion."""
        self._prepare_change()
        return annotations.link_to_parent(self.home, child_id, parent_id)

    def unlink(self, session_id: str) -> Session:
        """Make a session stand on its own. This dismisses a suggestion."""
        self._prepare_change()
        return annotations.unlink_from_parent(self.home, session_id)

    def link_logs(self, folder: str) -> "Linked":
        """Link a project's raw logs into `conversation_log` in its folder, which is given by its full path."""
        from backstory.recall.export.log_links import link_logs

        self._catch_up()
        return link_logs(self.home, folder)

    def _prepare_change(self, *session_ids: str) -> None:
        """Make the day's backup, if it is due, and catch up: with only its logs if one session is to change."""
        if problem := back_up_daily(self.home):
            self._warn(problem)
        self._catch_up(session_id=session_ids[0] if len(session_ids) == 1 else None)
