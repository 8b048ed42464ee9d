from treecli.kernel.common.search cimport RankedColumn, Search
from treecli.kernel.common.structs cimport Sample, Split

cdef int partition(
    Search* s, const RankedColumn* column, bint by_category, int* rows, Sample* samples, Split* split
) noexcept nogil
