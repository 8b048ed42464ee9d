from treecli.kernel.common.search cimport Candidates, RankedColumn, Search
from treecli.kernel.criteria.base cimport Criterion
from treecli.kernel.common.structs cimport Key

cdef void list_sorted_cuts(
    Search* s, Criterion criterion, const RankedColumn* column, bint by_counts, Candidates* cuts
) noexcept nogil
cdef Key* sorted_rows(Search* s, const RankedColumn* column) noexcept nogil
