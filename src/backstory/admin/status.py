"""What Backstory holds, at a glance."""

import os

from msgspec import Struct

from backstory import __version__
from backstory.admin.upkeep import VectorCoverage, vector_coverage
from backstory.core.home import Home
from backstory.history.overview import SourceCount, source_counts
from backstory.history.store import history_path
from backstory.history.sync import IndexState


class Status(Struct):
    version: str
    index: IndexState
    sources: list[SourceCount]
    history_bytes: int
    data_folder: str
    cache_folder: str
    settings_file: str
    vectors: VectorCoverage


def get_status(home: Home, index: IndexState) -> Status:
    """Count what the stores hold. `index` is how catching up just ended."""
    sources, size = source_counts(home), os.path.getsize(history_path(home))
    return Status(
        __version__,
        index,
        sources,
        size,
        str(home.data),
        str(home.cache),
        str(home.settings.path),
        vector_coverage(home),
    )
