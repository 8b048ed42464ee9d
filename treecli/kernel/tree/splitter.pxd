from treecli.kernel.criteria.base cimport Criterion
from treecli.kernel.common.search cimport RankedColumn, Search
from treecli.kernel.common.structs cimport Branch, Sample, Split
from treecli.kernel.tree.search.terms cimport TermSearch

cdef class Splitter:
    # The features, as `RankedDataset` in learn/ranked.py describes them.
    cdef const int[:, ::1] ranks
    cdef const unsigned char[:, ::1] bins
    cdef const unsigned char[:, ::1] row_bins
    cdef const int[::1] distinct
    cdef const int[::1] kinds
    cdef const int[::1] frequent_counts
    cdef const double[:, ::1] values
    cdef TermSearch terms

    cdef Criterion criterion
    cdef const signed char[::1] directions  # of each feature, as monotone.pxd has them
    cdef bint has_directions
    cdef int[::1] columns  # those that this tree may use; drawing shuffles them
    cdef Search search
    cdef list _memory

    cdef bint find_split(self, Branch* branch, const int* rows, const Sample* samples) noexcept nogil
    cdef int apply_split(self, int* rows, Sample* samples, Split* split) noexcept nogil
    cdef bint init_node(self, const Branch* branch, const Sample* samples) noexcept nogil
    cdef void constrain(self, int direction) noexcept nogil
    cdef bint gains_enough(self, double gain) noexcept nogil
    cdef void divide_range(self, int direction, const Sample* samples, int yes_rows) noexcept nogil
    cdef inline RankedColumn _column(self, int feature, const int* rows) noexcept nogil
