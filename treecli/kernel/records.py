"""The shape of delimited text, which pandas does not report: where each record starts and how many cells it has."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.string import memchr

NEWLINE = cython.declare(cython.uchar, 10)
QUOTE = cython.declare(cython.uchar, 34)
SPACE = cython.declare(cython.uchar, 32)
TAB = cython.declare(cython.uchar, 9)
ZERO = cython.declare(cython.uchar, 48)

Record = cython.struct(end=cython.Py_ssize_t, lines=cython.int, cells=cython.int, filled=cython.int)


def scan_records(data: cython.const[cython.uchar][::1], separator: cython.uchar, padded: cython.uchar[::1]) -> Any:
    """Scan the whole records in `data`, whose lines end in a line feed.

    Returns the bytes and the lines they take, and a row for each: the line it starts on (from 0), its cells (none if
    blank), and its cells up to the last filled one. Sets `padded[column]` where a cell starts like 007.
    """
    table = np.empty((data.shape[0] // max(padded.shape[0], 8) + 16, 3), np.int32)
    shapes: cython.int[:, ::1] = table
    start: cython.Py_ssize_t = 0
    count: cython.Py_ssize_t = 0
    line: cython.int = 0
    record: Record
    while True:
        with cython.nogil:
            while start < data.shape[0] and count < shapes.shape[0]:
                record = _scan_plain(cython.address(data[start]), data.shape[0] - start, separator)
                if record.end == 0:
                    record = _scan_carefully(cython.address(data[start]), data.shape[0] - start, separator, padded)
                if record.end == 0:
                    break
                shapes[count, 0], shapes[count, 1], shapes[count, 2] = line, record.cells, record.filled
                start, line, count = start + record.end, line + record.lines, count + 1
        if count < shapes.shape[0]:
            return start, line, table[:count]
        shapes = table = np.concatenate([table, table])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scan_plain(text: cython.p_const_uchar, size: cython.Py_ssize_t, separator: cython.uchar) -> Record:
    """Plain line: with no quote, padding or empty last cell, a loop that vectorises can count the separators."""
    newline = cython.cast(cython.p_const_uchar, memchr(text, NEWLINE, size))
    end: cython.Py_ssize_t = newline - text if newline else 0
    if end < 2 or text[end - 1] <= SPACE or text[end - 1] in (separator, QUOTE) or text[0] == QUOTE:
        return Record(0, 0, 0, 0)
    cells: cython.int = 1
    odd: cython.uchar = (text[0] == ZERO) & _is_digit(text[1])
    found: cython.uchar
    first: cython.Py_ssize_t
    i: cython.Py_ssize_t
    for first in range(0, end - 1, 240):  # a count that fits a byte packs the vectors tighter
        found = 0
        for i in range(first, min(first + 240, end - 1)):
            found += text[i] == separator
            odd |= (text[i + 1] == QUOTE) | (
                ((text[i] == separator) | (text[i] <= SPACE)) & (text[i + 1] == ZERO) & _is_digit(text[i + 2])
            )
        cells += found
    return Record(0 if odd else end + 1, 1, cells, cells)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_digit(byte: cython.uchar) -> cython.uchar:
    return cython.cast(cython.uchar, byte - ZERO) < 10


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scan_carefully(
    text: cython.p_const_uchar, size: cython.Py_ssize_t, separator: cython.uchar, padded: cython.uchar[::1]
) -> Record:
    """Follows pandas: a quote opens a cell only at its start, after any spaces, and "" inside is one quote."""
    record: Record = Record(0, 1, 1, 0)
    fresh: cython.bint = True
    quoted: cython.bint = False
    i: cython.Py_ssize_t = 0
    byte: cython.uchar
    while i < size:
        byte = text[i]
        i += 1
        if byte == QUOTE and (fresh or quoted):
            fresh = False
            if quoted and i < size and text[i] == QUOTE:
                record.filled = record.cells
                i += 1
            else:
                quoted = not quoted
        elif byte == NEWLINE:
            if not quoted:
                record.end = i
                if record.cells == 1 and record.filled == 0 and not memchr(text, QUOTE, i):
                    record.cells = 0
                break
            record.lines += 1
        elif byte == separator and not quoted:
            record.cells += 1
            fresh = True
        elif byte != SPACE:
            fresh = False
            if byte != TAB and record.filled < record.cells:
                record.filled = record.cells
                if byte == ZERO and i < size and _is_digit(text[i]) and record.cells <= padded.shape[0]:
                    padded[record.cells - 1] = True
    return record
