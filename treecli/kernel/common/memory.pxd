cdef void* allocate(object owner, Py_ssize_t count, Py_ssize_t size)

cdef inline int* new_ints(object owner, Py_ssize_t count):
    return <int*> allocate(owner, count, sizeof(int))

cdef inline double* new_doubles(object owner, Py_ssize_t count):
    return <double*> allocate(owner, count, sizeof(double))
