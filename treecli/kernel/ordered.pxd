from treecli.kernel.structs cimport Search

cdef int search_ordered(Search* s) noexcept nogil
cdef void gather_bins(Search* s) noexcept nogil
