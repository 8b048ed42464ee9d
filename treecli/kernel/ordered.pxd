from treecli.kernel.structs cimport Search

cdef bint search_ordered(Search* s, int low, int high) noexcept nogil
cdef Py_ssize_t take_best(Search* s, double top) noexcept nogil
cdef double x_log_x(double x) noexcept nogil
