cdef inline void* allocate(list owner, Py_ssize_t count, Py_ssize_t size) except NULL:
    """Uninitialised memory that lives as long as `owner`. Pages that are never touched cost nothing."""
    import numpy
    cdef unsigned char[::1] block = numpy.empty(max(count, 1) * size, numpy.uint8)
    owner.append(block)
    return &block[0]
