"""What the daemon does with remote storage."""

from collections.abc import Callable

from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress
from backstory.core.text import plural
from backstory.remote.offload import offload
from backstory.remote.pull import pull
from backstory.remote.push import push
from backstory.remote.restore import restore_queued


def sync_round(home: Home, progress: Progress) -> str:
    """Says what it did. A damaged object stops one step, not the others."""
    counts: dict[str, int] = {}
    failures = []
    steps: dict[str, Callable[[], int]] = {
        "pushed": lambda: push(progress=progress).bundles,
        "pulled": lambda: pull(progress).changes,
        "restored": lambda: len(restore_queued(home, progress).ids),
    }
    for verb, step in steps.items():
        try:
            counts[verb] = step()
        except BackstoryError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    nouns = {"pushed": "bundle", "pulled": "change", "restored": "session"}
    return ", ".join(f"{verb} {plural(count, nouns[verb])}" for verb, count in counts.items() if count)


def offload_round(home: Home, progress: Progress) -> str:
    count = len(offload(home, retry_failed=False, progress=progress).ids)
    return f"offloaded {plural(count, 'session')}" if count else ""
