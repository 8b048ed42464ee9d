from treecli.kernel.common.search cimport Candidates, RankedColumn, Outcome, Search
from treecli.kernel.criteria.base cimport Criterion

cdef Outcome search_ordered(Search* s, Criterion criterion, const RankedColumn* column) noexcept nogil
cdef bint list_cuts(Search* s, Criterion criterion, const RankedColumn* column, Candidates* cuts) noexcept nogil
