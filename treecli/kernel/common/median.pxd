from treecli.kernel.common.structs cimport Sample

cdef double weighted_median(Sample* samples, Py_ssize_t count) noexcept nogil
