from treecli.kernel.criteria.base cimport Criterion
from treecli.kernel.common.search cimport Candidates, RankedColumn, Outcome, Search

cdef Outcome search_at_random(Search* s, Criterion criterion, const RankedColumn* column, const double* values) noexcept nogil
cdef Candidates list_cuts_at(Search* s, Criterion criterion, double threshold, bint has_missing) noexcept nogil
