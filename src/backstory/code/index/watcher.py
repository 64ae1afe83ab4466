"""Knowing that nothing has changed without looking at every file, so that a server's answers start at once."""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from watchfiles import Change

from backstory.code.index.walker import Walk
from backstory.core.watching import reports_every_edit, start_watching

_TRUST_SECONDS = 60  # the tree is walked this often regardless, in case an event was lost
_MARKER_MILLISECONDS = 50
_MAX_MARKERS = 200


class Watcher:
    """Follows the system's file events for a tree. Start it with a walk's folders and walk again, to miss nothing."""

    def __init__(self, root: Path, walked: Walk, scratch: Path) -> None:
        self._folders = set(walked.folders)
        self._marker_folder = TemporaryDirectory(".markers", dir=scratch.resolve(), ignore_cleanup_errors=True)
        self._markers, self._marker_count = self._marker_folder.name, 0
        self._git = os.path.join(root, ".git", "")
        self._trusted_until = 0.0
        # Linux needs a watch for each folder, so a recursive one would spend them on ignored folders too.
        recursive = sys.platform != "linux"
        paths = [str(root)] if recursive else walked.folders
        is_reliable = reports_every_edit(root)
        self._events = start_watching([*paths, self._markers], recursive=recursive) if is_reliable else None

    def is_quiet(self) -> bool:
        """Whether the tree is as it was at the last `trust`."""
        is_quiet = self._drain() and time.monotonic() < self._trusted_until
        if not is_quiet:
            self._trusted_until = 0
        return is_quiet

    def covers(self, folders: list[str]) -> bool:
        return self._folders.issuperset(folders)

    def trust(self) -> None:
        """Note that the index has just been made equal to the tree."""
        self._trusted_until = time.monotonic() + _TRUST_SECONDS

    def _drain(self) -> bool:
        """Take the waiting events, and say whether they prove that nothing was edited.

        Events come late but in order. So a marker file is made, and once its event has come, so have all earlier ones.
        """
        if self._events is None:
            return False
        self._marker_count += 1
        marker = os.path.join(self._markers, str(self._marker_count))
        must_tidy = self._marker_count % _MAX_MARKERS == 0
        events: set[tuple[int, str]] = set()
        try:
            if must_tidy:
                for name in os.listdir(self._markers):
                    os.unlink(os.path.join(self._markers, name))
            os.close(os.open(marker, os.O_CREAT | os.O_WRONLY, 0o600))
            # An event that arrives just as `watch` returns is lost, so only a first batch with the marker is proof.
            batches = 0
            while not any(path == marker for _, path in events):
                batch = self._events.watch(0, 0, _MARKER_MILLISECONDS, None)
                if not isinstance(batch, set):  # a time-out
                    break
                events |= batch
                batches += 1
        except (OSError, RuntimeError):
            self.close()
            return False
        # A folder that was removed has lost its watch, even if it is back.
        self._folders -= {path for change, path in events if change == Change.deleted}
        paths = {path for _, path in events if not path.startswith(self._git)}
        return batches == 1 and paths == {marker} and not must_tidy

    def close(self) -> None:
        if self._events:
            self._events.close()
        self._events = None
        self._marker_folder.cleanup()
