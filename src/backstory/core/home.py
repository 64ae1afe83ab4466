"""One installation of Backstory: its folders, its settings, and all that a process keeps open for it."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from backstory.core.database import is_writable
from backstory.core.files import temporary_folder
from backstory.core.settings import Settings

T = TypeVar("T")


class Home:
    """Without a folder it is the user's own: `BACKSTORY_HOME`, or else the platform's usual places.

    Whatever reads settings or opens a store is given one, so a process can use several homes at once.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        folder = folder or os.environ.get("BACKSTORY_HOME")
        self.folder = Path(folder).expanduser().absolute() if folder else None
        if self.folder:
            config, self._data, self._cache = self.folder, self.folder, self.folder / "cache"
        else:
            from platformdirs import PlatformDirs

            usual = PlatformDirs("backstory", appauthor=False)
            config, self._data, self._cache = usual.user_config_path, usual.user_data_path, usual.user_cache_path
        self.settings = Settings(config / "settings.toml")
        self._shared: dict[Callable[[Home], Any], Any] = {}
        self._sharing = threading.RLock()

    @property
    def data(self) -> Path:
        return _private(self._data)

    @property
    def cache(self) -> Path:
        with suppress(OSError):  # a read-only home may have none
            _private(self._cache)
        return self._cache

    @property
    def writable_cache(self) -> Path:
        """For what a read cannot do without writing: the cache folder, or a passing one if that is read-only."""
        return self.cache if os.access(self.cache, os.W_OK) else temporary_folder()

    @property
    def is_read_only(self) -> bool:
        """Whether the stores can only be read, as on a backup disk or in an agent's sandbox."""
        return not all(is_writable(self.data / name) for name in ("history.db", "memory.db"))

    def shared(self, make: Callable[["Home"], T]) -> T:
        """This home's one object of a kind, such as its connections or a cache. It is made on first use."""
        with self._sharing:
            if make not in self._shared:
                self._shared[make] = make(self)
            return cast(T, self._shared[make])

    def close(self) -> None:
        """End the shared objects' threads with their `stop`, then `close` the rest. The home can be used again."""
        for shared in list(self._shared.values()):
            if hasattr(shared, "stop"):
                shared.stop()
        while self._shared:
            _, shared = self._shared.popitem()
            if hasattr(shared, "close"):
                shared.close()

    def environment(self) -> dict[str, str]:
        """The variables for another Backstory process that is to use this home."""
        if self.folder:
            return {**os.environ, "BACKSTORY_HOME": str(self.folder)}
        return dict(os.environ)

    def __reduce__(self) -> tuple[type["Home"], tuple[Path | None]]:
        """A worker process gets the same folders, and opens its own connections."""
        return Home, (self.folder,)


def _private(folder: Path) -> Path:
    if not folder.is_dir():
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder
