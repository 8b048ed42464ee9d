from treecli.kernel.criteria.base cimport Criterion
from treecli.kernel.common.search cimport RankedColumn, Outcome, Search

cdef Outcome search_categories(Search* s, Criterion criterion, const RankedColumn* column, int frequent_count) noexcept nogil
