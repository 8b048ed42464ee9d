from treecli.kernel.structs cimport Search

cdef double score_buckets(Search* s, int low, int high, int offset) noexcept nogil
