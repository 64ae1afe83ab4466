"""Claude Code deletes its own old transcripts."""

from collections.abc import Iterator
from pathlib import Path

from backstory.agents.base.values import dig, json_file
from backstory.core.errors import Finding
from backstory.core.paths import tidy_path
from backstory.core.translation import tr

DEFAULT_CLEANUP_DAYS = 30


def check(root: str) -> Iterator[Finding]:
    settings = Path(root, "settings.json")
    is_set = dig(json_file(settings), "cleanupPeriodDays") is not None
    if Path(root, "projects").is_dir() and not is_set:
        yield Finding(
            "info",
            "Claude Code",
            tr(
                "It deletes transcripts after {days} idle days. Backstory keeps those it has "
                "indexed, and `backstory resume ID` brings one back as a copy.",
                days=DEFAULT_CLEANUP_DAYS,
            ),
            tr('To keep them longer, set "cleanupPeriodDays": 365 in {settings}.', settings=tidy_path(str(settings))),
        )
