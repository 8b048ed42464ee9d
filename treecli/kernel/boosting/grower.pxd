from treecli.kernel.boosting.structs cimport SharedState, Shard

cdef void grow(SharedState* job, Shard* shard, unsigned long long seed) noexcept nogil
