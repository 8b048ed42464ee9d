"""Opening a file or stdin as lines of text."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from treecli.errors import TreecliError
from treecli.options import spell

_NOT_TEXT = {
    b"PK\x03\x04": "an Excel workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1\x15": "a Parquet file",
    b"ARROW1\0": "an Arrow file",
    b"SQLite format 3\0": "a SQLite database",
    b"%PDF-": "a PDF file",
    b"\x80\x04\x95": "a model or pickle file",
}


def _encoding_advice() -> str:
    return f"Name its encoding with {spell('encoding')}, such as cp1252, cp932 or utf-16."


class TextSource:
    """A path, or `-` for stdin. With `rereadable`, a pipe is held in memory so that it can be opened again."""

    def __init__(self, path: str, encoding: str, rereadable: bool) -> None:
        self.name = "stdin" if path == "-" else path
        self._path, self._encoding = path, encoding
        self._held: bytes | None = None
        if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
            raise TreecliError("No data: name a CSV file, or pipe one in.")
        if rereadable and (path == "-" or not os.path.isfile(path)):
            with self.explained(), self._open_bytes() as pipe:
                self._held = pipe.read()

    def _open_bytes(self) -> io.BufferedReader:
        if self._held is not None:
            return io.BufferedReader(io.BytesIO(self._held))
        return open(sys.stdin.fileno(), "rb", closefd=False) if self._path == "-" else open(self._path, "rb")

    def open(self, files: ExitStack) -> io.TextIOWrapper:
        """Text with every line end as a line feed. Bytes that do not decode are kept for `to_utf8` to find."""
        raw = files.enter_context(self._open_bytes())
        start = raw.peek(16)
        for magic, what in _NOT_TEXT.items():
            if start.startswith(magic):
                raise TreecliError(f"{self.name} is {what}, not a CSV file. Save the table as CSV.")
        stream: IO[bytes] | Any = gzip.GzipFile(fileobj=raw) if start.startswith(b"\x1f\x8b") else raw
        return files.enter_context(io.TextIOWrapper(stream, self._encoding, errors="surrogateescape"))

    def to_utf8(self, text: str, first_line: int) -> bytes:
        try:
            data = text.encode()
        except UnicodeEncodeError as error:
            line = first_line + text.count("\n", 0, error.start)
            raise TreecliError(f"{self.name}, line {line}: not {self._encoding} text. {_encoding_advice()}") from None
        if (nul := data.find(b"\0")) >= 0:
            line = first_line + data.count(b"\n", 0, nul)
            raise TreecliError(f"{self.name}, line {line}: a NUL character, which text never has. {_encoding_advice()}")
        return data

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise TreecliError(f"{self.name} is not {self._encoding} text. {_encoding_advice()}") from None
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise TreecliError(f"{self.name} is a damaged or incomplete gzip file.") from None
        except OSError as error:
            raise TreecliError(f"Cannot read {self.name}: {error.strerror}.") from None
