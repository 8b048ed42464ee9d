# Monotonic constraints, for trees and boosters. A split on a constrained column must put its sides' values in order,
# and the point midway between them then limits all that lies below each side. A value past a limit is clipped.
# A direction is 1 if the value must not fall as the column rises, -1 if it must not rise, and otherwise 0.

from libc.math cimport INFINITY

from treecli.kernel.common.structs cimport Range

cdef struct Ranges:
    Range yes
    Range no

cdef struct Constraint:  # on the splits of one column at one node
    Range range
    int direction
    double least_step  # between two values, so that rounding cannot reverse them


cdef inline Range any_value() noexcept nogil:
    return Range(-INFINITY, INFINITY)

cdef inline bint binds(const Constraint* constraint) noexcept nogil:
    return constraint.direction or constraint.range.low > -INFINITY or constraint.range.high < INFINITY

cdef inline double clipped(double value, Range range) noexcept nogil:
    return min(max(value, range.low), range.high)

cdef inline Ranges divided(Range range, int direction, double yes, double no) noexcept nogil:
    """The sides' ranges, given their values. A margin between them keeps rounding from crossing it."""
    cdef Ranges ranges = Ranges(range, range)
    yes, no = clipped(yes, range), clipped(no, range)
    cdef double middle = yes + (no - yes) * 0.5, margin = max(direction * (no - yes), 0.0) * 0.001
    if direction > 0:
        ranges.yes.high, ranges.no.low = middle - margin, middle + margin
    elif direction < 0:
        ranges.no.high, ranges.yes.low = middle - margin, middle + margin
    return ranges

cdef inline double share_kept(Constraint constraint, double yes, double no, double yes_share) noexcept nogil:
    """How much of a split's gain is left once its sides' values are clipped; -1 if the split is forbidden.

    Exact where the loss is a parabola, as squared error and a Newton step are, and else the parabola's estimate.
    """
    cdef double yes_held = clipped(yes, constraint.range), no_held = clipped(no, constraint.range)
    if constraint.direction and constraint.direction * (no_held - yes_held) <= constraint.least_step:
        return -1
    if yes_held == yes and no_held == no:
        return 1
    if yes_held == no_held:
        return -1
    cdef double mean = no + (yes - no) * yes_share
    cdef double parent = (mean - clipped(mean, constraint.range)) / (no - yes)
    cdef double one = (yes - yes_held) / (no - yes), other = (no - no_held) / (no - yes)
    cdef double lost = yes_share * one * one + (1 - yes_share) * other * other - parent * parent
    return 1 - min(max(lost / max(yes_share * (1 - yes_share), 1e-300), 0.0), 1.0)
