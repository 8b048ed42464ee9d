from treecli.kernel.structs cimport Search

cdef int search_categories(Search* s, int listable, bint wary) noexcept nogil
