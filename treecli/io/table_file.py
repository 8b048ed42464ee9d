"""Opening a path or stdin, and undoing any compression."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import IO, Any
from zipfile import ZipFile

from treecli.common.messages import TreecliError, counted, some
from treecli.io.formats import COMPRESSIONS, GLANCE, WORKBOOK, ZIP, format_of
from treecli.io.held_pipe import HeldPipe
from treecli.io.options import ReadOptions

_MOST_LAYERS = 3
_WORKBOOK_PART = re.compile(r"/?xl[/\\][^/\\]*\.(?:xml|bin)|content\.xml", re.IGNORECASE)
_NO_TABLE = re.compile(r"(?:.*/)?(?:\.[^/]*|(?:readme|licen[cs]e)[^/]*|[^/]*\.(?:md|pdf|names)|)", re.IGNORECASE)


@dataclass(frozen=True)
class Opened:
    stream: io.BufferedReader
    format: str
    is_pipe: bool  # so its bytes may be slow to come
    is_packed: bool = False

    def seekable(self) -> io.BufferedReader:
        return self.stream if self.stream.seekable() else io.BufferedReader(io.BytesIO(self.stream.read()))


class TableFile:
    """A path, or `-` for stdin. With `rereadable`, a pipe is held so that it can be opened again."""

    def __init__(self, path: str, options: ReadOptions, rereadable: bool) -> None:
        self.name, self.options = "stdin" if path == "-" else path, options
        self.path = path  # which opens the same bytes again, if it `is_rereadable`
        if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
            raise TreecliError("No data: name a table's file, or pipe one in.")
        self.is_rereadable = isinstance(path, HeldPipe) or (path != "-" and os.path.isfile(path))
        if rereadable and not self.is_rereadable:
            self.is_rereadable = True
            with self.explained(), self._open_bytes() as pipe:
                self.path = HeldPipe.of(path, pipe)

    def _open_bytes(self) -> io.BufferedReader:
        if isinstance(self.path, HeldPipe):
            return self.path.open()
        return open(sys.stdin.fileno(), "rb", closefd=False) if self.path == "-" else open(self.path, "rb")

    def open(self, files: ExitStack) -> Opened:
        with self.explained():
            stream = files.enter_context(self._open_bytes())
            for layer in range(_MOST_LAYERS):
                found = format_of(self.name, stream.peek(GLANCE)[:GLANCE], self.options.sep is not None)
                opened = Opened(stream, found, is_pipe=not layer and not stream.seekable(), is_packed=layer > 0)
                if found == ZIP:
                    stream = opened.seekable()
                    with _unpacking(self.name, found):
                        archive = files.enter_context(ZipFile(stream))
                    if any(map(_WORKBOOK_PART.fullmatch, archive.namelist())):
                        stream.seek(0)
                        return Opened(stream, WORKBOOK, is_pipe=False)
                    unpack = partial(archive.open, self._only_table(archive))
                elif found in COMPRESSIONS:
                    unpack = partial(import_module(COMPRESSIONS[found]).open, stream)
                else:
                    return opened
                stream = files.enter_context(io.BufferedReader(_Unpacked(self.name, found, unpack, files)))
        raise TreecliError(f"{self.name} is compressed several times over. Unpack it first.")

    def _only_table(self, archive: ZipFile) -> str:
        tables = [member for member in archive.infolist() if not _NO_TABLE.fullmatch(member.filename)]
        if len(tables) != 1:
            listed = f": {some([member.filename for member in tables])}. Unpack the one to read" if tables else ""
            raise TreecliError(f"{self.name} is a zip archive of {counted(len(tables), 'file')} to read{listed}.")
        if tables[0].flag_bits & 1:
            raise TreecliError(f"{self.name} is a zip archive with a password. Unpack it first.")
        return tables[0].filename

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TreecliError(f"Cannot read {self.name}: {error.strerror}.") from None


class _Unpacked(io.RawIOBase):
    def __init__(self, source: str, compression: str, unpack: Callable[[], IO[bytes]], files: ExitStack) -> None:
        self._explained = partial(_unpacking, source, compression)
        with self._explained():
            self._stream: Any = files.enter_context(unpack())

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._explained():
            return int(self._stream.readinto(buffer))


@contextmanager
def _unpacking(source: str, compression: str) -> Iterator[None]:
    try:
        yield
    except (TreecliError, MemoryError):
        raise
    except NotImplementedError:
        raise TreecliError(f"{source} has a kind of {compression} that treecli does not read. Unpack it.") from None
    except Exception:  # each of the modules has its own errors, and lets others through
        raise TreecliError(f"{source} is a damaged or incomplete {compression} file.") from None
