from treecli.kernel.search cimport Candidates, Column, Search, Totals

cdef Candidates list_bounded_cuts(Search* s, const Column* column, Totals* histogram, int low, int high) noexcept nogil
