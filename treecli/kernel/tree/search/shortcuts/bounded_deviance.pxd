from treecli.kernel.common.search cimport Candidates, RankedColumn, Search
from treecli.kernel.criteria.base cimport Criterion
from treecli.kernel.tree.search.shortcuts.node_bins cimport Bins

cdef void list_deviance_cuts(
    Search* s, Criterion criterion, const RankedColumn* column, Bins bins, Candidates* cuts
) noexcept nogil
