# Most of a deep tree's nodes have a few rows, and cost less than a general search's calls do. So theirs is inlined.

from treecli.kernel.candidates cimport add_candidate, add_plain_cuts, take_cut
from treecli.kernel.marked_table cimport list_marked_cuts
from treecli.kernel.search cimport (
    CONSTANT, MARKED_RANKS, SEARCHED, Candidates, Column, Outcome, Search, Totals, rank_of
)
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

cdef inline bint search_few_rows(Search* s, const Column* column, Outcome* outcome) noexcept nogil:
    """Like `search_ordered`, for gains by residuals. Returns False if there are too many rows, or any hindrance."""
    if not s.node.by_residuals or s.limits.min_weight_leaf > 0 or s.constrained:
        return False
    cdef Key keys[FEW_KEYS]
    cdef Py_ssize_t count = s.node.rows
    cdef Candidates cuts = Candidates(s.scratch.candidates, 0, -1.0, 0, True, NULL)
    cdef int low, high, ranks  # how many; 0 if a value is missing, and 2 may stand for more
    if count == 2:
        # Pair: there is one way to part two rows, and it removes all their error, however unlike their weights.
        low, high = rank_of(column, 0), rank_of(column, 1)
        ranks = (low != 0) * (high != 0) * (1 + (low != high))
        add_candidate(&cuts, s.node.impurity, min(low, high), 0)
    elif count <= 256 and column.distinct < MARKED_RANKS:
        ranks = list_marked_cuts(s, column, &cuts)
    elif count <= 24 and column.distinct < FEW_RANKS:
        sort_few_rows(column, count, keys)
        low, high = keys[0] >> 32, keys[count - 1] >> 32
        ranks = (low != 0) * (1 + (low != high))
        add_plain_cuts(s, &cuts, keys, count - 1, Totals(0, 0, 0))
    else:
        return False
    outcome[0] = SEARCHED if ranks > 1 else CONSTANT
    if ranks > 1:
        take_cut(s, &cuts, column.feature)
    return ranks > 0
