from treecli.kernel.criteria.base cimport Criterion
from treecli.kernel.search cimport Column, Search
from treecli.kernel.structs cimport Branch, Sample, Split

cdef class Splitter:
    # The features, as layout.RankedFeatures describes them.
    cdef const int[:, ::1] ranks
    cdef const unsigned char[:, ::1] bins
    cdef const unsigned char[:, ::1] row_bins
    cdef const int[::1] distinct
    cdef const int[::1] kinds
    cdef const int[::1] frequent_counts

    cdef Criterion criterion
    cdef int[::1] columns  # those that this tree may use; drawing shuffles them
    cdef unsigned long long random_state
    cdef Search search
    cdef list _memory

    cdef bint find_split(self, Branch* branch, const int* rows, const Sample* samples) noexcept nogil
    cdef int apply_split(self, int* rows, Sample* samples, Split* splits) noexcept nogil
    cdef void _search_columns(self, Branch* branch, const int* rows) noexcept nogil
    cdef Column _column(self, int feature, const int* rows) noexcept nogil
