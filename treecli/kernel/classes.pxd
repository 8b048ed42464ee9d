from treecli.kernel.structs cimport Key, Search

cdef double x_log_x(double x) noexcept nogil
cdef double score_classes(Search* s, Key* keys) noexcept nogil
cdef double side_purity(Search* s, double terms, double weight) noexcept nogil
