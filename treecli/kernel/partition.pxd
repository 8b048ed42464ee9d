from treecli.kernel.structs cimport Sample, Search, Split

cdef int partition(Search* s, int* rows, Sample* samples, Split* splits, bint by_category) noexcept nogil
