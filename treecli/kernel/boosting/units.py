"""Choosing the fixed-point units of one tree's sums."""

import cython
from cython import Py_ssize_t, address, declare, double, pointer, sizeof
from cython.cimports.libc.math import frexp, isfinite, ldexp
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.boosting.structs import BoosterParams, FixedPoint
from cython.cimports.treecli.kernel.boosting.units import Magnitudes


def fixed_point(total: Magnitudes, rows: Py_ssize_t, params: pointer[cython.const[BoosterParams]]) -> FixedPoint:
    """The finest units in which no sum can overflow. Powers of two, so that whole weights stay whole."""
    units = declare(FixedPoint)
    exponent: cython.int = 0
    frexp(rows, address(units.row_bits))
    frexp(max(total.gradient, 1e-200), address(exponent))
    units.gradient_scale = ldexp(1, 62 - exponent)
    frexp(max(total.hessian, params.min_hessian), address(exponent))
    units.hessian_scale = ldexp(1, min(62 - units.row_bits, 52) - exponent)
    per_gain: double = units.gradient_scale / units.hessian_scale
    units.l2 = min(params.l2 * units.hessian_scale, 1e100)
    units.min_hessian = max(params.min_hessian * units.hessian_scale, 1)
    units.min_gain = params.min_gain * units.gradient_scale * per_gain
    units.null_gain = total.square / max(total.hessian, params.min_hessian) * units.gradient_scale * per_gain
    if not isfinite(units.null_gain):
        units.null_gain = 0
    return units


def plain_units(gradient: double, hessian: double, square: double, rows: Py_ssize_t) -> FixedPoint:
    """The same, for a learner that has none of a booster's limits."""
    params = declare(BoosterParams)
    memset(address(params), 0, sizeof(BoosterParams))
    params.min_hessian = 1e-200
    return fixed_point(Magnitudes(gradient, hessian, square), rows, address(params))
