"""Taking a block's plain numbers out of standard CSV, which leaves pandas only the text.

A number of up to 15 digits is a whole number times a power of ten, both exact as doubles. One multiplication or
division then rounds it correctly, as pandas does (Clinger 1990).
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cast, declare, double
from cython.cimports.libc.math import NAN

NEWLINE = declare(cython.uchar, 10)
QUOTE = declare(cython.uchar, 34)
MINUS = declare(cython.uchar, 45)
ZERO = declare(cython.uchar, 48)
POWERS = declare(double[23], [float(10**exponent) for exponent in range(23)])
SIGNS = declare(double[2], [1.0, -1.0])
SKIPPED, TEXT = -1, -2  # in place of a column's row in the numbers


def take_numbers(
    data: cython.const[cython.uchar][::1],
    separator: cython.uchar,
    places: cython.const[cython.int][::1],
    marks: cython.const[cython.uchar][::1],
    numbers: double[:, ::1],
    row: Py_ssize_t,
) -> Any:
    """Write each column's numbers to its place in `numbers`, from `row` on. A mark of 0 allows only whole numbers.

    Returns the TEXT cells as CSV, each with a separator after it, and the next row. Or None, if a record is not of
    full width, or a cell is neither plain nor empty.
    """
    rest: cython.uchar[::1] = np.empty(2 * data.shape[0], np.uint8)
    at: cython.p_const_uchar = address(data[0])
    end: cython.p_const_uchar = at + data.shape[0]
    out: cython.p_uchar = address(rest[0])
    last: Py_ssize_t = places.shape[0] - 1
    text: cython.int = TEXT
    is_plain: bint = data[data.shape[0] - 1] == NEWLINE  # at which every scan below stops
    quoted: bint
    column: Py_ssize_t
    with cython.nogil:
        while is_plain and at < end and row < numbers.shape[1]:
            for column in range(last + 1):
                if places[column] >= 0:
                    at = _number(at, marks[column], address(numbers[places[column], row]))
                else:
                    quoted = False
                    while at < end - 1 and (quoted or not (at[0] == separator or at[0] == NEWLINE)):
                        out[0], quoted = at[0], quoted ^ (at[0] == QUOTE)
                        at, out = at + 1, out + (places[column] == text)
                    out[0] = separator
                    out += places[column] == text
                if not at or at[0] != (NEWLINE if column == last else separator):
                    is_plain = False
                    break
                at += 1
            out[0] = NEWLINE
            out, row = out + 1, row + 1
    return (np.asarray(rest)[: out - address(rest[0])].tobytes(), row) if is_plain and at == end else None


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _number(at: cython.p_const_uchar, mark: cython.uchar, value: cython.p_double) -> cython.p_const_uchar:
    """Returns where it ends, or NULL. With no digits the value is NaN, and it ends where it starts."""
    start: cython.p_const_uchar = at
    is_negative: bint = at[0] == MINUS
    whole: cython.ulonglong = 0
    power: cython.ulonglong = 0
    exponent: Py_ssize_t = 0
    at = _digits(at + is_negative, address(whole))
    count: Py_ssize_t = at - start - is_negative
    after: cython.p_const_uchar
    if mark and at[0] == mark:
        after = _digits(at + 1, address(whole))
        at, exponent, count = after, at + 1 - after, count + (after - at - 1)
    if not count:
        value[0] = NAN
        return start if mark else cython.NULL
    if mark and at[0] in b"eE" and at[1] in b"+-":
        after = _digits(at + 2, address(power))
        if not 0 < after - at - 2 < 4:
            return cython.NULL
        exponent += cast(Py_ssize_t, power) * (-1 if at[1] == MINUS else 1)
        at = after
    if count > 15 or not -22 <= exponent <= 22:
        return cython.NULL
    size: double = cast(cython.longlong, whole)
    value[0] = (size / POWERS[-exponent] if exponent <= 0 else size * POWERS[exponent]) * SIGNS[is_negative] + 0.0
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _digits(at: cython.p_const_uchar, whole: cython.p_ulonglong) -> cython.p_const_uchar:
    while cast(cython.uint, at[0] - ZERO) < 10:
        whole[0], at = 10 * whole[0] + (at[0] - ZERO), at + 1
    return at
