from treecli.kernel.boosting.structs cimport Derivatives

cdef struct RowBlock:  # a block of them
    Py_ssize_t count
    const double* targets
    const double* weights
    const double* scores  # of the first output
    Py_ssize_t stride  # from one output's scores to the next
    int outputs
    double* workspace  # two for each row, which last from one tree of a round to the next
    Derivatives* derivatives

cdef class Loss:
    cdef readonly bint takes_medians  # for its leaves, and not Newton steps
    cdef void differentiate(self, RowBlock rows, int output) noexcept nogil
    cdef double total(self, RowBlock rows) noexcept nogil
    cdef double curvature_growth(self, double step) noexcept nogil
