"""The index at one moment: its files, and their facts as they are needed."""

import gc
from array import array
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct

from backstory.code.index.postings import COUNT_BITS, postings_of
from backstory.code.index.units import Definition, Unit, item_at, split_item
from backstory.code.languages import MANIFESTS, language_name
from backstory.code.languages.layout import Layout, upwards
from backstory.code.source import decode
from backstory.code.syntax.chunks import Chunk
from backstory.core.database import Database, column, rows, value
from backstory.core.paths import base_name

T = TypeVar("T")

CHUNK_FIELDS = 4  # of 32 bits each: first line, last line, symbol, number of terms
_MAX_LOADED_BYTES = 12 << 20  # of source; its facts take about six times that in memory


class File(Struct, gc=False):
    id: int
    path: str
    size: int
    segment: int
    first_chunk: int
    chunks: bytes

    @property
    def chunk_count(self) -> int:
        return len(self.chunks) // (4 * CHUNK_FIELDS)

    def chunk(self, place: int) -> Chunk:
        first = place * CHUNK_FIELDS
        start, end, symbol, _ = memoryview(self.chunks).cast("i")[first : first + CHUNK_FIELDS]
        return Chunk(start, end, symbol)


class Snapshot:
    """What questions read. The loaded facts of unchanged files are carried over from the `earlier` snapshot."""

    _units: dict[int, Unit]

    def __init__(self, db: Database, root: Path, generation: int, earlier: "Snapshot | None") -> None:
        self.db, self.root, self.generation = db, root, generation
        sql = "SELECT id, path, size, segment, first_chunk, chunks FROM file WHERE length(chunks) ORDER BY path"
        self.files = [File(*fields) for fields in db.execute(sql)]
        self.by_id = {file.id: file for file in self.files}
        self.by_path = {file.path: file for file in self.files}
        kept = earlier._units.items() if earlier else ()
        self._units = {id: unit for id, unit in kept if id in self.by_id}
        self._loaded_bytes = sum(self.by_id[id].size for id in self._units)
        self._derived: dict[object, Any] = {}
        self._named: dict[str, list[tuple[int, str, str]]] = {}
        self._namespaces: dict[str, bool] = {}

    def derived(self, build: Callable[["Snapshot"], T]) -> T:
        """What `build` makes of this snapshot, made once."""
        if build not in self._derived:
            self._derived[build] = build(self)
        made: T = self._derived[build]
        return made

    def trim(self) -> None:
        """Let go of loaded facts if there are many. No `Definition` from before may be used afterwards."""
        if self._loaded_bytes > _MAX_LOADED_BYTES:
            self._units, self._derived, self._named, self._namespaces = {}, {}, {}, {}
            self._loaded_bytes = 0
            gc.collect()  # units and their definitions refer to each other

    @cached_property
    def layout(self) -> Layout:
        paths = column(self.db, "SELECT path FROM file WHERE skipped = ''")
        return Layout(self.root, {path for path in paths if language_name(path) or base_name(path) in MANIFESTS})

    @cached_property
    def trees(self) -> list[str]:
        """The git working trees that the files are in, as the start of their paths. A folder may hold several."""
        if (self.root / ".git").exists():
            return [""]
        folders = {above for file in self.files for above in upwards(file.path.rpartition("/")[0])}
        return sorted(f"{folder}/" for folder in folders if (self.root / folder / ".git").exists())

    def left_out(self, reason: str) -> list[str]:
        """The paths of the files that were read and then left out for a reason."""
        return column(self.db, "SELECT path FROM file WHERE skipped = ? ORDER BY path", reason)

    def unit(self, file: File) -> Unit:
        if file.id not in self._units:
            load_calls = partial(value, self.db, "SELECT calls FROM facts WHERE file = ?", file.id)
            definitions = value(self.db, "SELECT outline FROM facts WHERE file = ?", file.id)
            self._units[file.id] = Unit(file.path, definitions, load_calls)
            self._loaded_bytes += file.size
        return self._units[file.id]

    def unit_at(self, path: str) -> Unit | None:
        return self.unit(self.by_path[path]) if path in self.by_path else None

    def symbols_named(self, name: str) -> list[tuple[int, str, str]]:
        """The item, container and kind of each symbol with this name, in the order of their paths."""
        if name not in self._named:
            found = rows(self.db, "SELECT item, container, kind FROM symbol WHERE name = ?", name)
            self._named[name] = sorted(found, key=lambda symbol: (self.file_of(symbol[0]).path, symbol[0]))
        return self._named[name]

    def file_of(self, item: int) -> File:
        file_id, _ = split_item(item)
        return self.by_id[file_id]

    def definition(self, item: int) -> Definition:
        file_id, place = split_item(item)
        return self.unit(self.by_id[file_id]).definition(place)

    def item_of(self, definition: Definition) -> int:
        return item_at(self.by_path[definition.unit.path].id, definition.index)

    def has_namespace(self, name: str) -> bool:
        if name not in self._namespaces:
            self._namespaces[name] = bool(value(self.db, "SELECT 1 FROM namespace WHERE name = ? LIMIT 1", name))
        return self._namespaces[name]

    def files_with(self, term: str) -> list[File]:
        """The files that are indexed under a term, in the order of their paths."""
        found = {}
        for _, segment, entries in postings_of(self.db, term):
            starts, files = self._segments.get(segment, ((), ()))
            for entry in array("I", entries):
                place = entry >> COUNT_BITS
                after = bisect_right(starts, place)
                if after == 0:
                    continue
                file = files[after - 1]
                if place < file.first_chunk + file.chunk_count:  # else the entry is of a file that has changed since
                    found[file.path] = file
        return [found[path] for path in sorted(found)]

    @cached_property
    def _segments(self) -> dict[int, tuple[list[int], list[File]]]:
        """For each segment: where each of its files starts in it, and those files."""
        segments: dict[int, tuple[list[int], list[File]]] = {}
        for file in sorted(self.files, key=lambda file: file.first_chunk):
            starts, files = segments.setdefault(file.segment, ([], []))
            starts.append(file.first_chunk)
            files.append(file)
        return segments

    def text_of(self, path: str) -> str:
        """A file's text as it is on disk now; empty if it cannot be read."""
        try:
            return decode((self.root / path).read_bytes())
        except OSError:
            return ""
