"""What Backstory holds, at a glance."""

from msgspec import Struct

from backstory import __version__
from backstory.admin.upkeep import VectorCoverage, vector_coverage
from backstory.core.home import Home
from backstory.history.overview import SourceCount, source_counts
from backstory.history.store import reader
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
    db = reader(home)
    size = db.pragma("page_count") * db.pragma("page_size")  # the file lacks what is still in its write-ahead log
    return Status(
        __version__,
        index,
        source_counts(home),
        size,
        str(home.data),
        str(home.cache),
        str(home.settings.path),
        vector_coverage(home),
    )
