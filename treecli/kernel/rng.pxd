cdef Py_ssize_t draw_below(unsigned long long* state, Py_ssize_t limit) noexcept nogil
