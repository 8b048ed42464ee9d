from treecli.kernel.criteria.base cimport CountingCriterion
from treecli.kernel.node_bins cimport Bins
from treecli.kernel.search cimport Candidates, Column, Search

cdef Candidates list_counted_cuts(
    Search* s, CountingCriterion criterion, const Column* column, Bins bins
) noexcept nogil
