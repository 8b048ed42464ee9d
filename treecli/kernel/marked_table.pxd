# Marked table: a small node's rows are totalled by rank, in a table that is left empty. A bit marks each rank that is
# used, so the bits give the ranks in order, and nothing is sorted, cleared or scanned. For gains by residuals.

from treecli.kernel.candidates cimport add_if_top, gain_if
from treecli.kernel.criteria.squared_error cimport squared_error_gain
from treecli.kernel.search cimport Candidates, Column, Contribution, Search, Totals, plus, plus_row, rank_of
from treecli.kernel.structs cimport lowest_bit


cdef inline int list_marked_cuts(Search* s, const Column* column, Candidates* found) noexcept nogil:
    """Returns how many ranks the rows have, or 0 if a value is missing."""
    cdef Totals* table = s.scratch.rank_totals
    cdef unsigned long long* marks = s.scratch.rank_marks
    cdef const Contribution* contributions = s.node.contributions
    cdef Column own = column[0]
    cdef unsigned long long words = 0, word
    cdef size_t rank
    cdef Py_ssize_t i, count = s.node.rows
    for i in range(count):
        rank = rank_of(&own, i)
        table[rank] = plus_row(table[rank], contributions[i])
        marks[rank >> 6] |= 1ULL << (rank & 63)
        words |= 1ULL << (rank >> 6)
    cdef Candidates cuts = found[0]
    cdef Totals below = Totals(0, 0, 0)
    cdef double node_weight = s.node.weight, gain
    cdef unsigned int least = s.limits.min_samples_leaf, room = count - 2 * least
    cdef bint has_missing = marks[0] & 1
    cdef int ranks = 0
    while words:
        i, words = lowest_bit(words), words & (words - 1)
        word, marks[i] = marks[i], 0
        while word:
            rank, word = 64 * i + lowest_bit(word), word & (word - 1)
            below, table[rank] = plus(below, table[rank]), Totals(0, 0, 0)
            gain = squared_error_gain(node_weight, below.weight, below.residual_sum)
            add_if_top(&cuts, gain_if(below.rows - least <= room, gain), rank)
            ranks += 1
    found[0] = cuts
    return 0 if has_missing else ranks
