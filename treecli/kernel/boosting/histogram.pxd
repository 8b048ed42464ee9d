from treecli.kernel.boosting.structs cimport GrowingNode, SharedState, Shard, Sums

cdef Sums* histogram_of(const SharedState* job, const GrowingNode* branch) noexcept nogil
cdef void build_histogram(SharedState* job, Shard* shard, GrowingNode* branch) noexcept nogil
cdef void subtract_histogram(const SharedState* job, const Shard* shard, GrowingNode* branch, const GrowingNode* sibling) noexcept nogil
