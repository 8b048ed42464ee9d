# The terms of text columns in C. data/term_matrix.py describes them.

cdef struct Terms:
    int count
    const long long* starts  # row r has the terms indices[starts[r]:starts[r + 1]]
    const int* indices
    const unsigned long long* bitmap  # terms by rows, 64 rows to a word
    Py_ssize_t stride  # in words, from one term's bits to the next's

cdef Terms terms_of(object matrix)

cdef inline bint has_term(const Terms* terms, Py_ssize_t term, Py_ssize_t row) noexcept nogil:
    return terms.bitmap[term * terms.stride + (row >> 6)] >> (row & 63) & 1
