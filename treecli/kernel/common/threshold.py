"""The threshold for a gap between two values: short enough to print in full, with below <= threshold < above."""

import cython
from cython import address, cast, declare, double
from cython.cimports.libc.math import INFINITY, NAN, fabs, floor, fma, isnan, log10, nextafter, rint
from cython.cimports.libc.stdio import snprintf
from cython.cimports.libc.stdlib import strtod
from cython.cimports.libc.string import memcpy

POWERS = declare(double[23], [float(10**exponent) for exponent in range(23)])  # all exact


def number_threshold(below: double, above: double, drawn: double = NAN) -> double:
    """The midpoint or a drawn one, at the fewest significant digits (six at least) that move it under 1% of the gap."""
    if below == -INFINITY:
        return nextafter(above, -INFINITY)
    if above == INFINITY:
        return below + 0.0
    middle: double = _point(below, above, drawn)
    if middle == 0:
        return 0.0 if above > 0 else below
    exponent: cython.int = _exponent(fabs(middle))
    digits: cython.int
    for digits in range(6, 18):
        rounded: double = _round_to_digits(middle, digits, digits - 1 - exponent)
        if fabs(rounded - middle) < (above / 2 - below / 2) * 2 * 0.01 and below <= rounded < above:
            return rounded
    return below + 0.0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _exponent(size: double) -> cython.int:
    """The power of ten of its first digit. For usual sizes that follows from the power of two, with no logarithm."""
    if not 1 <= size < 1e20:
        return cast(cython.int, floor(log10(size)))
    bits: cython.longlong = 0
    memcpy(address(bits), address(size), 8)
    exponent: cython.int = ((bits >> 52) - 1023) * 1233 >> 12  # times log10(2), which is at most one short
    return exponent + (size >= POWERS[exponent + 1])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _point(below: double, above: double, drawn: double) -> double:
    return below / 2 + above / 2 if isnan(drawn) else drawn  # halved first, so that nothing overflows


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _round_to_digits(value: double, digits: cython.int, decimals: cython.int) -> double:
    """What printing `value` to so many digits and reading it back gives. Printing itself is ten times slower."""
    text = declare(cython.char[32])
    if digits > 13 or not 0 <= decimals <= 22:
        snprintf(text, 32, "%.*e", digits - 1, value)
        return strtod(text, cython.NULL)
    scaled: double = value * POWERS[decimals]
    whole: double = rint(scaled)
    if fabs(scaled - whole) == 0.5:  # perhaps a tie only because the product was rounded
        whole = rint(scaled + 0.25 * _sign(fma(value, POWERS[decimals], -scaled)))
    return whole / POWERS[decimals]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sign(value: double) -> cython.int:
    return (value > 0) - (value < 0)


def date_threshold(below: double, above: double, drawn: double = NAN) -> double:
    """The same in microseconds, floored to the coarsest of day, second or microsecond that stays in the gap."""
    middle: double = _point(below, above, drawn)
    day: double = floor(middle / 86400e6) * 86400e6
    second: double = floor(middle / 1e6) * 1e6
    if below <= day < above:
        return day
    if below <= second < above:
        return second
    return floor(middle) if below <= floor(middle) < above else below
