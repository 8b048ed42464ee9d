from treecli.kernel.common.search cimport Search

cdef void allocate_search(Search* s, object owner, Py_ssize_t rows, Py_ssize_t codes, Py_ssize_t workspace)
cdef void allocate_sides(Search* s, object owner, Py_ssize_t rows)
