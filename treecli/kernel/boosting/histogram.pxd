from treecli.kernel.boosting.structs cimport BinnedColumn, GrowingNode, SharedState, Shard, Span, Sums

cdef Sums* histogram_of(const SharedState* job, const GrowingNode* branch) noexcept nogil
cdef void build_histogram(SharedState* job, Shard* shard, GrowingNode* branch) noexcept nogil
cdef void subtract_histogram(const SharedState* job, const Shard* shard, GrowingNode* branch, const GrowingNode* sibling) noexcept nogil
cdef void sum_columns(
    const BinnedColumn* columns, Span wanted, const unsigned char** cells, const Sums* amounts, Py_ssize_t count, Sums* histogram
) noexcept nogil
