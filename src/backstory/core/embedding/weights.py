"""A safetensors file of bfloat16 weights, mapped into memory. numpy has no such type, so its own reader cannot."""

import mmap
import sys
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray


class Weights:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as opened:
            self._mapping = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
        file = np.frombuffer(self._mapping, np.uint8)
        end_of_header = 8 + int.from_bytes(file[:8].tobytes(), "little")
        self._header = msgspec.json.decode(file[8:end_of_header].tobytes())
        self._data = file[end_of_header:]

    def get(self, name: str, rows: slice | list[int] = slice(None)) -> NDArray[np.float32]:
        """A tensor, or some of its rows, as floats. Only those are read: the word table is nine tenths of the file."""
        start, end = self._header[name]["data_offsets"]
        halves = self._data[start:end].view("<u2").reshape(self._header[name]["shape"])[rows]
        return (halves.astype(np.uint32) << 16).view(np.float32)

    def release(self) -> None:
        """Give back the pages that reading has mapped, or the whole file soon counts as our memory."""
        if sys.platform != "win32":
            self._mapping.madvise(mmap.MADV_DONTNEED)
