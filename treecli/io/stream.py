"""An opened file as UTF-8 text, a piece at a time."""

import codecs
import os
import select
import time

from treecli.common.messages import TreecliError, spell
from treecli.io.table_file import Opened, TableFile

_PATIENCE = 0.2  # seconds that rows from a pipe wait for more to join them


class TextStream:
    def __init__(self, file: TableFile, opened: Opened) -> None:
        self._file, self._opened, self._encoding = file, opened, file.options.encoding
        self._decoder = codecs.getincrementaldecoder(self._encoding)("surrogateescape")
        self._deadline: float | None = None
        self.ended = self.paused = False

    def read(self, size: int) -> bytes:
        """Up to `size` bytes of UTF-8: fewer if a pipe has `paused`, or once `ended`, when a line feed is added."""
        parts, self.paused = [], False
        with self._file.explained():
            while size > 0 and not (self.ended or self.paused):
                parts.append(self._opened.stream.read1(size))
                size, self.ended = size - len(parts[-1]), not parts[-1]
                self.paused = self._opened.is_pipe and not self.ended and not self._has_more_soon()
        try:
            text = self._decoder.decode(b"".join(parts), self.ended)
        except UnicodeError:
            raise TreecliError(f"{self._file.name} is not {self._encoding} text. {_advice()}") from None
        return (text + "\n" * self.ended).encode(errors="surrogatepass")

    def _has_more_soon(self) -> bool:
        self._deadline = self._deadline or time.monotonic() + _PATIENCE
        wait = max(self._deadline - time.monotonic(), 0)
        if os.name != "nt" and select.select([self._opened.stream], [], [], wait)[0]:  # Windows cannot wait on a pipe
            return True
        self._deadline = None
        return False

    def check(self, data: bytes, first_line: int) -> None:
        """Refuse what did not decode. The caller knows the line, and which lines are skipped."""
        try:
            if not data.isascii():
                data.decode()
            at, fault = data.find(b"\0"), "a NUL character, which text never has"
        except UnicodeError as error:
            at, fault = getattr(error, "start", 0), f"not {self._encoding} text"
        if at >= 0:
            line = first_line + len(data[: at + 1].splitlines()) - 1
            raise TreecliError(f"{self._file.name}, line {line}: {fault}. {_advice()}")


def _advice() -> str:
    return f"Name its encoding with {spell('encoding')}, such as cp1252, cp932 or utf-16."
