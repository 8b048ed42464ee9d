from treecli.kernel.boosting.structs cimport GrowingNode, SharedState, Shard, BinSplit

cdef void find_split(
    const SharedState* job, const Shard* shard, const GrowingNode* branch, unsigned long long seed, BinSplit* best
) noexcept nogil
cdef bint is_better(const BinSplit* one, const BinSplit* other) noexcept nogil
