"""The best way to part one categorical column's values at one node.

A code is a category's index plus one. Code 0 is missing, and the code past the listable ones is the rare group.
Each code present at the node is a group of rows.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libc.string import memset
from cython.cimports.treecli.kernel.classes import side_purity, x_log_x
from cython.cimports.treecli.kernel.ordered import search_ordered
from cython.cimports.treecli.kernel.sort import sort_keys
from cython.cimports.treecli.kernel.steps import take_best
from cython.cimports.treecli.kernel.structs import (
    CONSTANT,
    ENTROPY,
    FEW_CATEGORIES,
    IS_MISSING,
    LOST,
    MANY_CATEGORIES,
    MASK_BITS,
    SQUARED_ERROR,
    SUBSET_GROUPS,
    WON,
    Column,
    Key,
    Search,
    Step,
)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def search_categories(s: cython.pointer[Search], listable: cython.int, wary: cython.bint) -> cython.int:
    """Like `search_ordered`, for a column whose ranks are codes. If it won, the rows' answers are in `s.sides`.

    When `wary`, the column competes with its gain less twice what so many groups would gain by luck.
    """
    count: cython.Py_ssize_t = _find_groups(s, listable)
    i: cython.Py_ssize_t
    if count == 1:
        s.groups[s.group_codes[0]] = Step(0, 0, 0, 0)
        return CONSTANT
    if wary:
        squares: cython.double = 0
        for i in range(s.rows):
            squares += s.pairs[i].weight * s.pairs[i].weight
        # Halving groups of pure noise at their mean captures 2 / pi of the variance between them.
        s.handicap = 2 * 0.6366 * (count - 1) * s.chance * squares / s.weight
    # Ordering the groups finds the best split only for one mean or two classes, and with no limit on a side's size.
    found: cython.bint
    if count <= SUBSET_GROUPS and (s.class_count > 2 or s.min_leaf > 1 or s.min_weight > 0):
        found = _search_subsets(s, count)
    else:
        found = _search_in_order(s, count)
    s.handicap = 0
    if found:
        _choose_listed_side(s, count, listable)
    for i in range(count):
        s.groups[s.group_codes[i]] = Step(0, 0, 0, 0)
    return WON if found else LOST


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _find_groups(s: cython.pointer[Search], listable: cython.int) -> cython.Py_ssize_t:
    """Total each code's rows in `s.groups`, and list the codes present, ascending, in `s.group_codes`."""
    count: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    code: cython.int
    group: cython.pointer[Step]
    for i in range(s.rows):
        code = s.codes[i] = s.column.ranks[s.column.rows[i]]
        group = s.groups + code
        s.keys[count] = cython.cast(Key, code) << 32
        count += group.rows == 0
        group.weight += s.pairs[i].weight
        group.pull += s.pairs[i].pull
        group.rows += 1
    keys: cython.pointer[Key] = sort_keys(s.keys, s.spare_keys, count, 0, listable + 1)
    for i in range(count):
        s.group_codes[i] = keys[i] >> 32
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _search_in_order(s: cython.pointer[Search], count: cython.Py_ssize_t) -> cython.bint:
    """Rank the groups by their mean pull, and search that order like a number. Sets `s.places` to 1 or 2."""
    if s.criterion != SQUARED_ERROR:
        _pull_along_principal_component(s, count)
    lowest: cython.double = 1e300
    highest: cython.double = -1e300
    group: cython.pointer[Step]
    i: cython.Py_ssize_t
    for i in range(count):
        group = s.groups + s.group_codes[i]
        group.pull /= group.weight
        lowest, highest = min(lowest, group.pull), max(highest, group.pull)
    # Means that differ by rounding alone get one level, and so stay in code order whatever the order of the rows.
    levels: cython.double = (1 << 24) / max(highest - lowest, 1e-7)
    for i in range(count):
        s.keys[i] = cython.cast(Key, (s.groups[s.group_codes[i]].pull - lowest) * levels + 0.3) << 32 | s.group_codes[i]
    keys: cython.pointer[Key] = sort_keys(s.keys, s.spare_keys, count, 0, 1 << 24)
    for i in range(count):
        s.places[cython.cast(cython.uint, keys[i])] = i + 1
    s.column = Column(s.places, s.codes, cython.NULL, 0, count)
    if search_ordered(s) != WON:
        return False
    for i in range(count):
        s.places[s.group_codes[i]] = 1 + (s.places[s.group_codes[i]] > s.cut)
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _pull_along_principal_component(s: cython.pointer[Search], count: cython.Py_ssize_t) -> cython.void:
    """Project each group's class weights on the first principal component of the groups' class shares.

    Power iteration, run over the rows so that no table of groups by classes is needed.
    """
    axis: cython.p_double = s.class_weights
    centre: cython.double
    longest: cython.double
    group: cython.pointer[Step]
    i: cython.Py_ssize_t
    _round: cython.int
    for i in range(s.class_count):
        axis[s.classes[i]] = (s.classes[i] + 1) * 0.6180339887 % 1.0  # any start that differs between classes
    for _round in range(12 if s.class_count > 2 else 1):
        centre = 0
        for i in range(count):
            s.groups[s.group_codes[i]].pull = 0
        for i in range(s.rows):
            s.groups[s.codes[i]].pull += s.pairs[i].weight * axis[s.labels[i]]
            centre += s.pairs[i].weight * axis[s.labels[i]]
        centre /= s.weight
        for i in range(s.class_count):
            axis[s.classes[i]] = 0
        for i in range(s.rows):
            group = s.groups + s.codes[i]
            axis[s.labels[i]] += s.pairs[i].weight * (group.pull / group.weight - centre)
        longest = 1e-9 * s.weight
        for i in range(s.class_count):
            longest = max(longest, fabs(axis[s.classes[i]]))
        for i in range(s.class_count):
            axis[s.classes[i]] /= longest


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sum_subsets(values: cython.p_double, count: cython.Py_ssize_t, sums: cython.p_double) -> cython.void:
    """sums[mask] is the total of the values whose bits are set in mask."""
    bit: cython.Py_ssize_t
    mask: cython.Py_ssize_t
    sums[0] = 0
    for bit in range(count):
        for mask in range(1 << bit):
            sums[(1 << bit) + mask] = sums[mask] + values[bit]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _subset_purities(s: cython.pointer[Search], count: cython.Py_ssize_t, purities: cython.p_double) -> cython.void:
    sums = cython.declare(cython.double[1024])
    table: cython.p_double = s.group_table  # a row for each class, or one row of pulls
    channels: cython.Py_ssize_t = 1 if s.criterion == SQUARED_ERROR else s.class_count
    i: cython.Py_ssize_t
    mask: cython.Py_ssize_t
    if s.criterion == SQUARED_ERROR:
        for i in range(count):
            table[i] = s.groups[s.group_codes[i]].pull
    else:
        for i in range(channels):
            memset(table + s.classes[i] * SUBSET_GROUPS, 0, SUBSET_GROUPS * cython.sizeof(cython.double))
        for i in range(count):
            s.places[s.group_codes[i]] = i
        for i in range(s.rows):
            table[s.labels[i] * SUBSET_GROUPS + s.places[s.codes[i]]] += s.pairs[i].weight
    memset(purities, 0, cython.sizeof(cython.double) << count)
    for i in range(channels):
        _sum_subsets(table if s.criterion == SQUARED_ERROR else table + s.classes[i] * SUBSET_GROUPS, count, sums)
        for mask in range(1 << count):
            purities[mask] += x_log_x(sums[mask]) if s.criterion == ENTROPY else sums[mask] * sums[mask]
    for i in range(count):
        table[i] = s.groups[s.group_codes[i]].weight
    _sum_subsets(table, count, sums)
    for mask in range(1, 1 << count):
        purities[mask] = side_purity(s, purities[mask], sums[mask])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _search_subsets(s: cython.pointer[Search], count: cython.Py_ssize_t) -> cython.bint:
    """Try every way to part a few groups. Sets `s.places` to 1 or 2."""
    purities = cython.declare(cython.double[1024])
    rows = cython.declare(cython.double[1024])
    everything: cython.Py_ssize_t = (1 << count) - 1
    top: cython.double = -1
    gain: cython.double
    i: cython.Py_ssize_t
    mask: cython.Py_ssize_t
    _subset_purities(s, count, purities)
    for i in range(count):
        s.group_table[i] = s.groups[s.group_codes[i]].rows
    _sum_subsets(s.group_table, count - 1, rows)
    for mask in range(1 << (count - 1)):
        gain = purities[mask] + purities[everything - mask] - s.purity
        s.gains[mask] = (
            max(gain, 0.0) if gain > -INFINITY and min(rows[mask], s.rows - rows[mask]) >= s.min_leaf else -1.0
        )
        top = max(top, s.gains[mask])
    mask = take_best(s, top)
    if mask < 0:
        return False
    for i in range(count):
        s.places[s.group_codes[i]] = 1 + (mask >> i & 1)
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _choose_listed_side(s: cython.pointer[Search], count: cython.Py_ssize_t, listable: cython.int) -> cython.void:
    """Decide which of the two sides in `s.places` answers Yes, and write the node and the rows' answers."""
    has_missing: cython.bint = s.group_codes[0] == 0
    first: cython.int = s.places[s.group_codes[has_missing]]
    first_weight: cython.double = 0
    only_missing_apart: cython.bint = has_missing
    code: cython.int
    i: cython.Py_ssize_t
    for i in range(count):
        code = s.group_codes[i]
        if s.places[code] == first:
            first_weight += s.groups[code].weight
        elif code:
            only_missing_apart = False
    yes: cython.int = first if first_weight <= s.weight * (0.5 + 1e-12) else 3 - first
    if only_missing_apart:
        yes = s.places[0]
    elif s.group_codes[count - 1] > listable:
        yes = 3 - s.places[listable + 1]
    s.cut = 1
    s.node.kind = IS_MISSING if only_missing_apart else FEW_CATEGORIES if listable <= MASK_BITS else MANY_CATEGORIES
    s.node.missing_seen = has_missing
    s.node.missing_yes = has_missing and s.places[0] == yes
    s.node.listed = 0
    if s.node.kind == FEW_CATEGORIES:
        for i in range(has_missing, count):
            if s.places[s.group_codes[i]] == yes:
                s.node.listed |= cython.cast(cython.uint, 1) << (s.group_codes[i] - 1)
    for i in range(s.rows):
        s.sides[i] = 1 + (s.places[s.codes[i]] != yes)
