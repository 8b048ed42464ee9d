"""Delimited text restated as standard CSV, with what pandas does not report: each record's line, width and quoting."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cast, declare
from cython.cimports.libc.string import memchr, memcmp, memcpy, memmove

NEWLINE = declare(cython.uchar, 10)
RETURN = declare(cython.uchar, 13)
QUOTE = declare(cython.uchar, 34)
BACKSLASH = declare(cython.uchar, 92)
SPACE = declare(cython.uchar, 32)
TAB = declare(cython.uchar, 9)
ZERO = declare(cython.uchar, 48)

DialectBytes = cython.struct(
    separator=cython.uchar,
    quote=cython.int,  # or -1
    escape=cython.int,  # or -1
    blanks=bint,  # runs of spaces and tabs part the cells
)
Record = cython.struct(
    end=cython.int,  # in the text; 0 if the record is not whole yet
    restated_end=cython.int,
    lines=cython.int,
    cells=cython.int,  # none in a blank line
    filled=cython.int,  # cells up to the last that holds something
    loose_quote=cython.uchar,  # one that standard CSV does not allow: in a bare cell, or with text after its cell's end
    escaped_quote=cython.uchar,  # a backslash and a quote, in a quoted cell
)
RECORD = np.dtype(
    [(name, np.int32) for name in ("end", "restated_end", "lines", "cells", "filled")]
    + [("loose_quote", np.uint8), ("escaped_quote", np.uint8)],
    align=True,
)


def scan_records(data: cython.const[cython.uchar][::1], dialect: DialectBytes, padded: cython.uchar[::1]) -> Any:
    """The whole records in `data`: their text as standard CSV, and an array of RECORD.

    That text keeps the separator, and each cell to the byte. Sets `padded[column]` where a cell starts like 007.
    """
    size: Py_ssize_t = data.shape[0]
    table, buffer = np.empty(size // max(padded.shape[0], 8) + 16, RECORD), np.empty(3 * size + 8, np.uint8)
    records: Record[::1] = table
    out: cython.uchar[::1] = buffer
    is_standard: bint = dialect.quote == QUOTE and dialect.escape < 0 and not dialect.blanks
    start: Py_ssize_t = 0
    written: Py_ssize_t = 0
    count: Py_ssize_t = 0
    line_end: Py_ssize_t = -1
    text: cython.p_const_uchar
    record: Record = Record(0, 0, 0, 0, 0, False, False)
    while True:
        with cython.nogil:
            while start < size and count < records.shape[0]:
                text, record.end = address(data[start]), 0
                if line_end < start:
                    newline: cython.p_const_uchar = cast(cython.p_const_uchar, memchr(text, NEWLINE, size - start))
                    line_end = start + (newline - text) if newline else size
                if is_standard and line_end < size:
                    record = _copy_plain(text, line_end - start, dialect.separator, address(out[written]))
                if record.end == 0:
                    record = _restate(text, size - start, dialect, address(out[written]), padded)
                if record.end == 0:
                    break
                start, written = start + record.end, written + record.restated_end
                record.end, record.restated_end = start, written
                records[count] = record
                count += 1
        if count < records.shape[0]:
            return buffer[:written].tobytes(), table[:count]
        records = table = np.concatenate([table, table], dtype=RECORD)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _copy_plain(text: cython.p_const_uchar, length: Py_ssize_t, separator: cython.uchar, out: cython.p_uchar) -> Record:
    """In a line with no quote, padding or empty last cell, a loop that vectorises can count the separators."""
    end: Py_ssize_t = length - (length > 0 and text[length - 1] == RETURN)
    record: Record = Record(0, end + 1, 1, 1, 0, False, False)
    if end < 2 or text[end - 1] <= SPACE or text[end - 1] == separator or text[0] in (QUOTE, RETURN, 0xEF):
        return record
    odd: cython.uchar = (text[0] == ZERO) & _is_digit(text[1])
    first: Py_ssize_t
    i: Py_ssize_t
    for first in range(0, end - 1, 240):  # a count that fits a byte packs the vectors tighter
        found: cython.uchar = 0
        for i in range(first, min(first + 240, end - 1)):
            found += text[i] == separator
            odd |= (text[i + 1] == QUOTE) | (text[i + 1] == RETURN)
            odd |= ((text[i] == separator) | (text[i] <= SPACE)) & (text[i + 1] == ZERO) & _is_digit(text[i + 2])
        if odd:
            return record
        record.cells += found
    memcpy(out, text, end)
    out[end], record.end, record.filled = NEWLINE, length + 1, record.cells
    return record


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_digit(byte: cython.uchar) -> cython.uchar:
    return cast(cython.uchar, byte - ZERO) < 10


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _restate(
    text: cython.p_const_uchar, size: Py_ssize_t, dialect: DialectBytes, out: cython.p_uchar, padded: cython.uchar[::1]
) -> Record:
    """A quote opens a cell only at its start, after any spaces, and two inside it are one quote."""
    record: Record = Record(0, 0, 1, 1, 0, False, False)
    fresh: bint = True  # the cell has only spaces so far
    quoted: bint = False
    closed: bint = False
    needs_quotes: bint = False
    i: Py_ssize_t = 3 if size >= 3 and memcmp(text, b"\xef\xbb\xbf", 3) == 0 else 0  # a byte order mark
    cell: Py_ssize_t = 0  # where it starts in `out`
    written: Py_ssize_t = 0
    byte: cython.uchar
    following: cython.uchar
    while i < size:
        byte, following = text[i], text[i + 1] if i + 1 < size else 0
        i += 1
        if byte == dialect.escape and following in (dialect.quote, dialect.escape, dialect.separator, NEWLINE):
            byte, i = following, i + 1
        elif byte == dialect.quote and quoted:
            record.escaped_quote |= text[i - 2] == BACKSLASH and dialect.escape < 0
            if following != byte:
                quoted, closed = False, True
                continue
            i += 1
        elif byte == dialect.quote and fresh:
            quoted, fresh, written = True, False, cell
            continue
        elif not quoted and (byte in (NEWLINE, RETURN, dialect.separator) or (dialect.blanks and byte == SPACE)):
            if byte not in (NEWLINE, RETURN):
                if not (dialect.blanks and fresh):
                    cell = written = _end_cell(out, cell, written, needs_quotes, dialect.separator)
                    record.cells, fresh, closed, needs_quotes = record.cells + 1, True, False, False
                continue
            if byte == RETURN and i == size:  # a line feed may be next
                break
            if (fresh and dialect.blanks) or (record.cells == 1 and not record.filled and not closed):
                record.cells, written = record.cells - 1, max(cell - 1, 0)
            record.end = i + (byte == RETURN and following == NEWLINE)
            record.restated_end = _end_cell(out, cell, written, needs_quotes, NEWLINE)
            break
        elif not quoted:
            record.loose_quote |= byte == dialect.quote or (closed and byte > SPACE)
        if byte <= QUOTE or byte == dialect.separator:
            needs_quotes |= byte in (QUOTE, NEWLINE, RETURN, dialect.separator)
            record.lines += byte == NEWLINE or (byte == RETURN and following != NEWLINE)
            if byte == QUOTE:
                out[written], written = QUOTE, written + 1
        out[written], written = byte, written + 1
        fresh &= byte == SPACE
        if record.filled < record.cells and byte not in (SPACE, TAB, NEWLINE, RETURN):
            record.filled = record.cells
            if byte == ZERO and _is_digit(following) and record.cells <= padded.shape[0]:
                padded[record.cells - 1] = True
    return record


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _end_cell(
    out: cython.p_uchar, start: Py_ssize_t, end: Py_ssize_t, needs_quotes: bint, mark: cython.uchar
) -> Py_ssize_t:
    if needs_quotes:
        memmove(out + start + 1, out + start, end - start)
        out[start] = out[end + 1] = QUOTE
        end += 2
    out[end] = mark
    return end + 1
