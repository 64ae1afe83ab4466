"""Sync and offload, through the user's own storage."""

from collections.abc import Callable, Iterable

from backstory.api.base import Methods
from backstory.cards.syncing import CARDS
from backstory.core.aliases import ALIASES
from backstory.core.errors import BackstoryError
from backstory.core.text import plural
from backstory.history.forget import forgotten_sessions
from backstory.history.syncing import ANNOTATIONS, SUMMARIES
from backstory.learn.forgetting import erase_derived, finish_forgetting
from backstory.learn.syncing import MODEL_WORK
from backstory.remote.offload import Offloaded, offload
from backstory.remote.pull import Pulled, pull
from backstory.remote.push import Pushed, push
from backstory.remote.restore import RestoredSessions, restore, restore_queued
from backstory.remote.status import RemoteStatus, remote_status

# All that is synced beside sessions.
_RECORD_KINDS = (CARDS, ALIASES, *ANNOTATIONS, SUMMARIES, *MODEL_WORK)


class RemoteMethods(Methods):
    def push(self, *, repair: bool = False) -> Pushed:
        """Send this machine's new sessions, cards and deletions; with `repair`, also whatever is damaged there."""
        finish_forgetting(self.home)
        return push(self.home, _RECORD_KINDS, repair=repair, progress=self._progress)

    def pull(self) -> Pulled:
        """Take in the other machines' sessions, cards and deletions, and finish the restores that were queued."""
        pulled = self._pull()
        restore_queued(self.home, self._progress)
        return pulled

    def sync(self) -> str:
        """Push and pull, as the daemon does, and say what changed. A step that fails does not stop the others."""
        steps: tuple[Callable[[], str], ...] = (
            lambda: _did("pushed", self.push().bundles, "bundle"),
            lambda: _did("pulled", self._pull().changes, "change"),
            lambda: _did("restored", len(restore_queued(self.home, self._progress).ids), "session"),
        )
        done, failures = [], []
        for step in steps:
            try:
                done.append(step())
            except BackstoryError as error:
                failures.append(error)
        if failures:
            raise failures[0]
        return ", ".join(filter(None, done))

    def offload(
        self,
        *,
        cold_days: int | None = None,
        include_gone: bool = False,
        limit: int = 0,
        dry_run: bool = False,
        retry_failed: bool = True,
    ) -> Offloaded:
        """Keep hidden and cold sessions in the storage only, to free disk. They come back when they are opened."""
        finish_forgetting(self.home)
        return offload(
            self.home,
            _RECORD_KINDS,
            cold_days=cold_days,
            include_gone=include_gone,
            limit=limit,
            dry_run=dry_run,
            retry_failed=retry_failed,
            progress=self._progress,
        )

    def restore(self, session_ids: Iterable[str] | None = None) -> RestoredSessions:
        """Bring these offloaded sessions back, or all of them."""
        return restore(self.home, session_ids, self._progress)

    def status(self) -> RemoteStatus:
        """What is synced, offloaded and queued. It does not use the network."""
        self._catch_up()
        return remote_status(self.home)

    def _pull(self) -> Pulled:
        forgotten = forgotten_sessions(self.home)
        finish_forgetting(self.home)
        try:
            return pull(self.home, _RECORD_KINDS, self._progress)
        finally:
            if forgotten_sessions(self.home) != forgotten:
                erase_derived(self.home)  # the backups may hold a card that the merge has already deleted here
            finish_forgetting(self.home)


def _did(verb: str, count: int, noun: str) -> str:
    return f"{verb} {plural(count, noun)}" if count else ""
