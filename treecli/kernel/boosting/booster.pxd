from treecli.kernel.boosting.line_search cimport RawScores
from treecli.kernel.boosting.losses cimport Loss
from treecli.kernel.boosting.structs cimport NodeRecord, Shard, SharedState
from treecli.kernel.boosting.units cimport Magnitudes

cdef class Booster:
    cdef SharedState job
    cdef Loss loss
    cdef RawScores scores
    cdef Magnitudes* sizes  # of each block of rows
    cdef bint weighted
    cdef object starts  # of each column's bins
    cdef list memory

    # Grow and prune one tree. `output` is passed on to the loss.
    cdef void grow_tree(self, Shard* shard, int output, unsigned long long seed) noexcept nogil
    # All threads must call it together. The first writes the nodes, and gets their number.
    cdef int write_tree(self, Shard* shard, NodeRecord* grown) noexcept nogil
