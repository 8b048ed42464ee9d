from treecli.kernel.search cimport Column, Search
from treecli.kernel.structs cimport Sample, Split

cdef int partition(
    Search* s, const Column* column, bint by_category, int* rows, Sample* samples, Split* split
) noexcept nogil
