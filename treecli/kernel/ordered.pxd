from treecli.kernel.criteria.base cimport Criterion
from treecli.kernel.search cimport Candidates, Column, Outcome, Search

cdef Outcome search_ordered(Search* s, Criterion criterion, const Column* column) noexcept nogil
cdef bint list_cuts(Search* s, Criterion criterion, const Column* column, Candidates* cuts) noexcept nogil
