from libc.string cimport memcpy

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


cdef inline double plain_exp(double x) noexcept nogil:
    """e to the x, to twelve digits. Unlike the C library's, it vectorises and gives the same bits everywhere."""
    x = min(max(x, -400.0), 400.0)
    cdef double shifted = x * 1.4426950408889634 + 6755399441055744.0  # its low bits are x / ln 2, rounded
    cdef double r = x - (shifted - 6755399441055744.0) * 0.6931471805599453
    cdef double square = r * r
    cdef double even = 1 / 24.0 + square * (1 / 720.0 + square * (1 / 40320.0 + square * (1 / 3628800.0)))
    cdef double odd = 1 / 6.0 + square * (1 / 120.0 + square * (1 / 5040.0 + square * (1 / 362880.0)))
    cdef unsigned long long bits = 0
    memcpy(&bits, &shifted, 8)
    bits = (bits + 1023) << 52
    memcpy(&shifted, &bits, 8)
    return (1 + (r + square * (0.5 + r * odd + square * even))) * shifted
