"""Keeping what came through a pipe, so that it can be read again, and by several threads at once."""

import io
import weakref
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import IO, Any

from treecli.common.spill import writing_spill

_MOST_IN_MEMORY = 32 << 20


class HeldPipe(str):
    """A pipe's name, together with its bytes. Many are kept in a private file that has no name."""

    content: IO[bytes]
    size: int
    lock: Lock

    @staticmethod
    def of(name: str, pipe: IO[bytes]) -> "HeldPipe":
        held = HeldPipe(name)
        held.content, held.size, held.lock = SpooledTemporaryFile(_MOST_IN_MEMORY), 0, Lock()  # noqa: SIM115
        weakref.finalize(held, held.content.close)
        while chunk := pipe.read(1 << 20):
            with writing_spill():
                held.size += held.content.write(chunk)
                held.content.flush()
        return held

    def open(self) -> io.BufferedReader:
        return io.BufferedReader(_Reader(self))


class _Reader(io.RawIOBase):
    """With a position of its own."""

    def __init__(self, held: HeldPipe) -> None:
        self._held, self._position = held, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._held.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        with self._held.lock:
            self._held.content.seek(self._position)
            chunk = self._held.content.read(len(buffer))
        buffer[: len(chunk)] = chunk
        self._position += len(chunk)
        return len(chunk)
