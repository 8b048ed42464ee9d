from treecli.kernel.structs cimport Key, Search, Step

cdef Py_ssize_t take_best(Search* s, double top) noexcept nogil
cdef double score_sorted(Search* s, Key* keys) noexcept nogil
cdef Py_ssize_t add_steps(Search* s, Key* keys, Py_ssize_t count, Step left, Py_ssize_t at) noexcept nogil
cdef double gain_of(Search* s, double weight, double pull, int rows) noexcept nogil
cdef double score_steps(Search* s, Step* steps, Py_ssize_t count, Step missing) noexcept nogil
