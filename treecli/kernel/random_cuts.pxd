from treecli.kernel.criteria.base cimport Criterion
from treecli.kernel.search cimport Candidates, Column, Outcome, Search

cdef Outcome search_at_random(Search* s, Criterion criterion, const Column* column, const double* values) noexcept nogil
cdef Candidates list_cuts_at(Search* s, Criterion criterion, double threshold, bint has_missing) noexcept nogil
