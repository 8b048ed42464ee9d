from libc.limits cimport INT_MAX

from treecli.kernel.structs cimport Key

cdef enum:  # what a short key has room for
    FEW_KEYS = 64
    FEW_RANKS = (1 << 25) - 1

cdef Key* sort_keys(Key* keys, Key* spare, Py_ssize_t count, int low, int high) noexcept nogil


cdef inline int short_key(int rank, Py_ssize_t position) noexcept nogil:
    return rank << 6 | <int> position

cdef inline void find_places(int* keys, Py_ssize_t count, int* places) noexcept nogil:
    """A short key's place is the number of smaller ones. Quadratic, but it vectorises and has no branch on the keys.

    There must be room for eight more keys.
    """
    cdef Py_ssize_t i, j, padded = (count + 7) & ~7
    cdef int first, second, third, fourth, smaller
    for i in range(8):
        keys[count + i] = INT_MAX
    for i in range(0, count, 4):
        first, second, third, fourth = keys[i], keys[i + 1], keys[i + 2], keys[i + 3]
        for j in range(padded):
            smaller = (first < keys[j]) + (second < keys[j]) + (third < keys[j]) + (fourth < keys[j])
            places[j] = smaller + (places[j] if i else 0)
