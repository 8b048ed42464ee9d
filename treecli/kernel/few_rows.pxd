# Most of a deep tree's nodes have a few rows, and cost less than a general search's calls do. So theirs is inlined.

from treecli.kernel.candidates cimport add_candidate, add_plain_cuts, take_cut
from treecli.kernel.search cimport CONSTANT, SEARCHED, Candidates, Column, Outcome, Search, Totals, rank_of
from treecli.kernel.sort cimport FEW_KEYS, FEW_RANKS, find_places, short_key
from treecli.kernel.structs cimport Key


cdef inline void sort_few_rows(const Column* column, Py_ssize_t count, Key* keys) noexcept nogil:
    cdef int shorts[FEW_KEYS + 8]
    cdef int places[FEW_KEYS]
    cdef Py_ssize_t i
    for i in range(count):
        shorts[i] = short_key(rank_of(column, i), i)
    find_places(shorts, count, places)
    for i in range(count):
        keys[places[i]] = <Key> (shorts[i] >> 6) << 32 | i

cdef inline bint has_few_rows(Search* s, const Column* column) noexcept nogil:
    """Whether the search below may be tried: it is for gains by residuals, with no hindrance."""
    cdef bint is_plain = s.node.by_residuals and s.limits.min_weight_leaf == 0 and not s.constrained
    return is_plain and s.node.rows <= (8 if column.distinct <= 32 else 24) and column.distinct < FEW_RANKS

cdef inline bint search_few_rows(Search* s, const Column* column, Outcome* outcome) noexcept nogil:
    """Like `search_ordered`, unless it finds a missing value and returns False."""
    cdef Key keys[FEW_KEYS]
    cdef Py_ssize_t count = s.node.rows
    cdef Candidates cuts = Candidates(s.scratch.candidates, 0, -1.0, 0, True, NULL)
    cdef int low, high
    if count == 2:
        # Pair: there is one way to part two rows, and it removes all their error, however unlike their weights.
        low, high = rank_of(column, 0), rank_of(column, 1)
        low, high = min(low, high), max(low, high)
        add_candidate(&cuts, s.node.impurity, low, 0)
    else:
        sort_few_rows(column, count, keys)
        low, high = keys[0] >> 32, keys[count - 1] >> 32
        add_plain_cuts(s, &cuts, keys, count - 1, Totals(0, 0, 0))
    if low == high:
        outcome[0] = CONSTANT
    elif low:
        outcome[0] = SEARCHED
        take_cut(s, &cuts, column.feature)
    return low or not high
