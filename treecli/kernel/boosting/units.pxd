from treecli.kernel.boosting.structs cimport BoosterParams, FixedPoint

cdef struct Magnitudes:  # the totals of some rows' derivatives
    double gradient  # without its sign
    double hessian
    double square  # of the gradient

cdef FixedPoint fixed_point(Magnitudes total, Py_ssize_t rows, const BoosterParams* params) noexcept nogil
