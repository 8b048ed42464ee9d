from treecli.kernel.common.structs cimport Key

cdef Key* sort_keys(Key* keys, Key* spare, Py_ssize_t count, int low, int high) noexcept nogil
