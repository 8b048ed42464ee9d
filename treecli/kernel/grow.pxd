from treecli.kernel.structs cimport Sample, Split

cdef class Sapling:
    cdef const int[:, ::1] ranks
    cdef const unsigned char[:, ::1] bins
    cdef const int[::1] distinct
    cdef const unsigned char[:, ::1] row_bins  # the bins again, rows by columns; or empty
    cdef Py_ssize_t sparse_rows  # a node with no more rows reads those
    cdef const int[::1] kinds
    cdef const int[::1] listable  # for each column, how many categories a question may name
    cdef int class_count  # 0 for regression
    cdef readonly Py_ssize_t size
    cdef double weight
    cdef int* rows
    cdef Sample* samples
    cdef Split* splits
    cdef int[::1] links
    cdef object _memory
