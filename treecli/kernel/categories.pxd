from treecli.kernel.criteria.base cimport Criterion
from treecli.kernel.search cimport Column, Outcome, Search

cdef Outcome search_categories(Search* s, Criterion criterion, const Column* column, int frequent_count) noexcept nogil
