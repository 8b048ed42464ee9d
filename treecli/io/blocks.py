"""A delimited file as blocks of whole records, whose shape the kernel has checked."""

import io
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice

import numpy as np

from treecli.arrays import Ints, Mask
from treecli.errors import TreecliError
from treecli.io.head import HEAD_LINES, Needs, read_head
from treecli.io.options import ReadOptions
from treecli.io.stream import TextSource
from treecli.kernel.records import scan_records
from treecli.options import spell
from treecli.words import Note, counted

SCANNED_AT_A_TIME = 1 << 18  # characters; few enough to stay in cache
_LONGEST_RECORD = 1 << 26


@dataclass(frozen=True)
class Block:
    data: list[bytes]  # a made-up header, and then the records
    lines: Ints
    is_row: Mask  # not a blank line
    is_filled: Mask
    padded: Mask  # for each column, whether a cell starts like 007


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


class BlockReader:
    def __init__(self, source: TextSource, options: ReadOptions, needed: Needs, note: Note, files: ExitStack):
        self._source, self._skipped, self._files = source, options.skip_rows or 0, files
        with source.explained():
            self._stream, lines = self._open()
        self.head = read_head(source.name, lines, options, needed, note)
        self._unread: list[str] | None = lines
        self._width = len(self.head.header.names)

    def _open(self) -> tuple[io.TextIOWrapper, list[str]]:
        stream = self._source.open(self._files)
        lines = [line.removesuffix("\n") + "\n" for line in islice(stream, self._skipped, self._skipped + HEAD_LINES)]
        self._source.to_utf8("".join(lines), self._skipped + 1)
        if lines:
            lines[0] = lines[0].lstrip("\ufeff")
        return stream, lines

    def blocks(self, size: int) -> Iterator[Block]:
        """The whole file, from the top, in blocks of about `size` bytes."""
        # Under a full-width first line pandas gives one row for each record, whatever its length.
        header = self.head.separator.join(map(str, range(self._width))).encode() + b"\n"
        pieces = self._pieces()
        while batch := list(islice(pieces, max(size // SCANNED_AT_A_TIME, 1))):
            yield Block(
                [header, *(data for piece in batch for data in piece.data)],
                np.concatenate([piece.lines for piece in batch]),
                np.concatenate([piece.is_row for piece in batch]),
                np.concatenate([piece.is_filled for piece in batch]),
                np.logical_or.reduce([piece.padded for piece in batch]),
            )

    def _pieces(self) -> Iterator[Block]:
        source, width = self._source, self._width
        with source.explained():
            stream, lines = (self._stream, self._unread) if self._unread is not None else self._open()
            self._unread = None
            line = self.head.lines_above_data + 1
            pending = source.to_utf8("".join(lines[line - 1 - self._skipped :]), line)
            any_rows, ended = False, False
            while not ended:
                size = max(SCANNED_AT_A_TIME, len(pending))
                text = stream.read(size)
                ended = len(text) < size
                data = pending + source.to_utf8(text + "\n" * ended, line + pending.count(b"\n"))
                # Blank lines at the end wait for the next block: in one column they are rows only if a row follows.
                end = data.find(b"\n", len(data.rstrip(b" \n"))) + 1 if width == 1 else 0
                padded = np.zeros(width, np.uint8)
                used, line_count, shapes = scan_records(data[:end] if end else data, ord(self.head.separator), padded)
                starts, cells, filled = line + shapes[:, 0].astype(np.int64), shapes[:, 1], shapes[:, 2]
                self._check_widths(starts, cells, filled, any_rows)
                is_row = (cells > 0) | (width == 1 and bool(cells.any()))
                if is_row.any():
                    any_rows = True
                    yield Block([data[:used]], starts, is_row, filled > 0, padded.view(bool))
                elif width == 1:
                    used = line_count = 0
                pending, line = data[used:], line + line_count
                if pending.strip() and (ended or len(pending) > _LONGEST_RECORD):
                    raise TreecliError(f"{source.name}, line {line}: a quote opens and is never closed.")
        if not any_rows:
            raise TreecliError(f"{source.name} has a header but no data rows.")

    def _check_widths(self, lines: Ints, cells: Ints, filled: Ints, any_rows: bool) -> None:
        width = self._width
        wrong = (filled > width) | ((cells < width) & (filled > 0))
        if wrong.any():
            at = int(wrong.argmax())
            fix = (
                "Fill in the row"
                if cells[at] < width
                else f"Put quotes round any cell that holds {self.head.separator!r}"
            )
            advice = (
                ""
                if any_rows or filled[:at].any()
                else self.head.header.advice or f" Or check {spell('sep')} and {spell('skip_rows')}."
            )
            raise TreecliError(
                f"{self._source.name}, line {lines[at]} has {counted(int(cells[at]), 'cell')}, "
                f"but the header has {width:,}. {fix}, or remove it.{advice}"
            )
