from treecli.kernel.search cimport Candidates, Column, Search

cdef bint list_binned_cuts(Search* s, const Column* column, Candidates* cuts) noexcept nogil
