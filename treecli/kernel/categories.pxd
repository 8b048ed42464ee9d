from treecli.kernel.structs cimport Search

cdef bint search_categories(Search* s, int listable, bint wary) noexcept nogil
