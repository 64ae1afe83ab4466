"""Sync and offload, through the user's own storage."""

from collections.abc import Iterable

from backstory.admin.syncing import offload_home, pull_home, push_home
from backstory.api.base import Methods
from backstory.remote.offload import Offloaded
from backstory.remote.pull import Pulled
from backstory.remote.push import Pushed
from backstory.remote.restore import RestoredSessions, restore, restore_queued
from backstory.remote.status import RemoteStatus, remote_status


class RemoteMethods(Methods):
    def push(self, *, repair: bool = False) -> Pushed:
        """Send this machine's new sessions, cards and deletions; with `repair`, also whatever is damaged there."""
        return push_home(self.home, self._progress, repair=repair)

    def pull(self) -> Pulled:
        """Take in the other machines' sessions, cards and deletions, and finish the restores that were queued."""
        pulled = pull_home(self.home, self._progress)
        restore_queued(self.home, self._progress)
        return pulled

    def offload(
        self, *, cold_days: int | None = None, include_gone: bool = False, limit: int = 0, dry_run: bool = False
    ) -> Offloaded:
        """Keep hidden and cold sessions in the storage only, to free disk. They come back when they are opened."""
        return offload_home(
            self.home, self._progress, cold_days=cold_days, include_gone=include_gone, limit=limit, dry_run=dry_run
        )

    def restore(self, session_ids: Iterable[str] | None = None) -> RestoredSessions:
        """Bring these offloaded sessions back, or all of them."""
        return restore(self.home, session_ids, self._progress)

    def status(self) -> RemoteStatus:
        """What is synced, offloaded and queued. It does not use the network."""
        self._catch_up()
        return remote_status(self.home)
