"""A delimited file as blocks of whole records, in standard CSV and of a checked shape."""

import io
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Ints, Mask
from treecli.common.messages import NoRows, Note, TreecliError, counted
from treecli.io.csv.footer import FooterFinder
from treecli.io.csv.head import Head, read_head
from treecli.io.csv.record_checks import RecordChecker, unclosed_quote
from treecli.io.csv.records import Records
from treecli.io.options import MAX_RECORD_BYTES
from treecli.io.stream import TextStream
from treecli.io.structure.header_search import HEAD_LINES
from treecli.io.structure.totals import MOST_AT_THE_END
from treecli.io.table import SourceHints
from treecli.io.table_file import Opened, TableFile

SCANNED_AT_A_TIME = 1 << 18  # bytes; few enough to stay in cache
_MOST_COMMENTS = 2000


@dataclass(frozen=True)
class Block:
    data: list[bytes]  # a made-up header, and then the records
    lines: Ints
    is_row: Mask  # not a blank line
    is_filled: Mask
    padded: Mask  # for each column, whether a cell starts like 007
    ends: dict[int, list[str]]  # by line, the first cells of its first row and its last few


class Joined(io.IOBase):
    """Pieces read as one file. Copying them into one buffer would slow reading by a tenth."""

    def __init__(self, pieces: list[bytes]) -> None:
        self._pieces = deque(map(io.BytesIO, pieces))

    def read(self, size: int = -1) -> bytes:
        while self._pieces:
            if data := self._pieces[0].read(size):
                return data
            self._pieces.popleft()
        return b""


class _Cursor:
    """Text that has been read and not yet used, and the line that it starts on."""

    def __init__(self, file: TableFile, opened: Opened) -> None:
        self.stream, self.pending, self.line, self._source = TextStream(file, opened), b"", 1, file.name

    def read_more(self) -> None:
        """Read on, by twice as much each time, so that a long record is not scanned again and again."""
        if not self.stream.ended:
            self.pending += self.stream.read(
                max(SCANNED_AT_A_TIME, min(len(self.pending), MAX_RECORD_BYTES + 1 - len(self.pending)))
            )

    @property
    def last_line_end(self) -> int:
        """The index of the last line break, or -1. This is far quicker than scanning a very long line."""
        newline = self.pending.rfind(b"\n")
        return max(newline, self.pending.rfind(b"\r", newline + 1))

    def whole_lines(self, most: int) -> list[bytes]:
        lines = self.pending[: self.last_line_end + 1].splitlines(keepends=True)
        if lines and self.last_line_end < len(self.pending) - 1:
            return lines[:most]
        if lines and not lines[-1].endswith(b"\n"):  # even a carriage return may have a line feed to come
            lines.pop()
        if not lines:
            self.check_length()
        return lines[:most]

    def skip_to(self, line: int) -> None:
        while self.line < line:
            lines = self.whole_lines(line - self.line)
            self.pending, self.line = self.pending[sum(map(len, lines)) :], self.line + len(lines)
            if self.stream.ended:
                return
            if self.line < line:
                self.read_more()

    def shorten_blank_start(self) -> None:
        """Cut leading blank lines to one. A small compressed file can hold a billion."""
        if (blank := len(self.pending) - len(self.pending.lstrip(b"\n"))) > 1:
            self.pending, self.line = self.pending[blank - 1 :], self.line + blank - 1

    def check_length(self) -> None:
        if len(self.pending) > MAX_RECORD_BYTES:
            raise TreecliError(
                f"{self._source}, line {self.line} is longer than the limit of {MAX_RECORD_BYTES >> 20} MB for a row."
            )


class BlockReader:
    def __init__(self, file: TableFile, opened: Opened, needed: SourceHints, note: Note, files: ExitStack):
        self._file, self._files, cursor = file, files, _Cursor(file, opened)
        self.head = self._read_head(cursor, needed)
        self.header = self.head.layout.header(file.name, note)
        self._unread: _Cursor | None = cursor
        self._width, self._checker = len(self.header.names), RecordChecker(self.head, self.header, note)
        self._footer, self._note = FooterFinder(self.head.layout), note

    def _read_head(self, cursor: _Cursor, needed: SourceHints) -> Head:
        options, stream = self._file.options, cursor.stream
        skipped = options.skip_rows or 0
        cursor.skip_to(skipped + 1)
        while True:
            lines = cursor.whole_lines(_MOST_COMMENTS)
            wanted = HEAD_LINES + next((at for at, line in enumerate(lines) if not line.startswith(b"#")), len(lines))
            is_all = stream.ended or len(lines) >= min(wanted, _MOST_COMMENTS) or len(cursor.pending) > MAX_RECORD_BYTES
            if is_all or stream.paused:
                text = b"".join(lines[:wanted])
                stream.check(text, cursor.line)
                head = read_head(lines[:wanted], options, needed) if lines else None
                if head and (is_all or head.is_settled):
                    return head
                if is_all and text.count(b'"') % 2:
                    raise unclosed_quote(self._file.name, cursor.line, text)
                if is_all:
                    after = f" after its first {counted(skipped, 'line')}" if skipped else ""
                    raise NoRows(f"{self._file.name} is empty{after}.")
            cursor.read_more()

    def blocks(self, size: int) -> Iterator[Block]:
        """The whole file, from the top, in blocks of about `size` bytes, or less when a pipe pauses."""
        cursor, self._unread = self._unread or _Cursor(self._file, self._file.open(self._files)), None
        cursor.skip_to(self.head.lines_above_data + 1)
        batch: list[Records] = []
        gathered, any_rows = 0, False
        for records in self._records(cursor):
            self._checker.check(records, not any_rows)
            if self._are_rows(records.shapes["cells"]).any():
                batch.append(records)
                gathered, any_rows = gathered + len(records.text), True
            if batch and (gathered >= size or cursor.stream.paused):
                yield self._joined(batch)
                batch, gathered = [], 0
        if batch:
            yield self._joined(batch)
        if not any_rows:
            raise NoRows(f"{self._file.name} has a header but no data rows.")

    def _are_rows(self, cell_counts: Ints) -> Mask:
        """Which records are rows. In a file of one column, a blank line with a row after it is an empty cell."""
        return (cell_counts > 0) | (self._width == 1)

    def _records(self, cursor: _Cursor) -> Iterator[Records]:
        while True:
            if self._width > 1:
                cursor.shorten_blank_start()
            cursor.stream.check(cursor.pending, cursor.line)
            if cursor.pending and cursor.last_line_end < 0 and not (cursor.stream.ended or cursor.stream.paused):
                cursor.check_length()
                cursor.read_more()
                continue
            records = self.head.dialect.scan(cursor.pending, cursor.line, self._width)
            if self._width == 1:
                records = records.without_blank_end()
            records, footer = self._footer.cut(records, cursor.stream.ended, cursor.stream.paused)
            if footer:
                self._note(f"{self._file.name}: skipped the lines from {footer} on, as a footer or another table.")
                yield records
                return
            cursor.pending, cursor.line = cursor.pending[records.bytes_used :], records.next_line
            unfinished = (
                cursor.pending.strip() if cursor.stream.ended or len(cursor.pending) > MAX_RECORD_BYTES else b""
            )
            if unfinished and (cursor.stream.ended or b"\n" in unfinished):
                self._checker.check(records, False)
                raise unclosed_quote(self._file.name, cursor.line, cursor.pending)
            cursor.check_length()
            yield records
            if cursor.stream.ended:
                return
            cursor.read_more()

    def _joined(self, pieces: list[Records]) -> Block:
        # Under a full-width first line pandas gives one row for each record, whatever its length.
        header = self.head.dialect.mark.join(["x"] * self._width).encode() + b"\n"
        filled = [piece.shapes["filled"] > 0 for piece in pieces]
        rows = [(piece, np.flatnonzero(mask)) for piece, mask in zip(pieces, filled, strict=True) if mask.any()]
        ends = [(piece, int(at[0])) for piece, at in rows[:1]]
        ends += [(piece, one) for piece, at in rows for one in at[-MOST_AT_THE_END:].tolist()][-MOST_AT_THE_END:]
        return Block(
            [header, *(piece.text for piece in pieces)],
            np.concatenate([piece.first_lines for piece in pieces]),
            self._are_rows(np.concatenate([piece.shapes["cells"] for piece in pieces])),
            np.concatenate(filled),
            np.logical_or.reduce([piece.padded for piece in pieces]),
            {int(piece.first_lines[at]): piece.opening(at) for piece, at in ends},
        )
