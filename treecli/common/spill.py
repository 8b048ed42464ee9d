"""Arrays on disk, for what does not fit in memory.

Each file is made with no name, or loses it at once. So no other user can open it, and the system frees it however the
program ends.
"""

import mmap
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Array
from treecli.common.messages import TreecliError

_LINE = 64  # bytes of cache


@contextmanager
def writing_spill(folder: str | None = None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "Make room there" + ", or set TMPDIR to a folder on another disk" * (folder is None)
        place = folder or tempfile.tempdir or "a temporary folder"
        raise TreecliError(f"Cannot keep the table on disk in {place}: {error.strerror}. {advice}.") from None


class Stretch(NamedTuple):
    """Where some arrays lie in a `SpillFile`."""

    start: int
    size: int
    arrays: dict[str, tuple[int, np.dtype, tuple[int, ...]]]  # the start, type and shape of each


class SpillFile:
    """Arrays are first appended, by any thread, and then all mapped at once."""

    def __init__(self, folder: str | None) -> None:
        with writing_spill(folder):
            self._file = tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._folder, self._size, self._lock = folder, 0, Lock()
        self._map: mmap.mmap | None = None

    def append(self, arrays: Mapping[str, Array]) -> Stretch:
        """Every byte is written, since a full disk would end the program if it were met through the map."""
        with self._lock, writing_spill(self._folder):
            start, places = self._size, {}
            for name, array in arrays.items():
                places[name] = self._size, array.dtype, array.shape
                self._write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data, _LINE)
            self._write(b"\0", mmap.PAGESIZE)
            return Stretch(start, self._size - start, places)

    def _write(self, content: bytes | memoryview, multiple: int) -> None:
        for part in (memoryview(content), memoryview(bytes(-(self._size + len(content)) % multiple))):
            while len(part):
                written = self._file.write(part)
                self._size, part = self._size + written, part[written:]

    def mapped(self, stretch: Stretch) -> dict[str, Array]:
        if self._map is None:
            with writing_spill(self._folder):
                self._map = mmap.mmap(self._file.fileno(), self._size)
        return {
            name: np.ndarray(shape, kind, self._map, start) for name, (start, kind, shape) in stretch.arrays.items()
        }

    def release(self, stretch: Stretch) -> None:
        """Stop its pages from counting as this process's memory. They are read again when they are next used."""
        if self._map is not None and hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED, stretch.start, stretch.size)
