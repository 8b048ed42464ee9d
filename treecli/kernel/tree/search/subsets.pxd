from treecli.kernel.criteria.base cimport Criterion
from treecli.kernel.common.search cimport Candidates, Search

cdef Candidates list_subsets(Search* s, Criterion criterion, Py_ssize_t groups) noexcept nogil
