from treecli.kernel.search cimport Search

cdef void* allocate(object owner, Py_ssize_t count, Py_ssize_t size)
cdef void allocate_search(Search* s, object owner, Py_ssize_t rows, Py_ssize_t codes, Py_ssize_t room)
cdef void allocate_sides(Search* s, object owner, Py_ssize_t rows)
