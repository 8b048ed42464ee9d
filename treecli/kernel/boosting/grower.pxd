from treecli.kernel.boosting.structs cimport Job, Shard

cdef void grow(Job* job, Shard* shard, unsigned long long seed) noexcept nogil
