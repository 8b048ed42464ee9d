cdef void find_levels(
    const double* values, Py_ssize_t count, const double* thresholds, Py_ssize_t size, int* levels
) noexcept nogil
