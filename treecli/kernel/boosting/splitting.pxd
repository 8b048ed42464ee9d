from treecli.kernel.boosting.structs cimport Branch, Job, Shard, Split

cdef void find_split(
    const Job* job, const Shard* shard, const Branch* branch, unsigned long long seed, Split* best
) noexcept nogil
cdef bint is_better(const Split* one, const Split* other) noexcept nogil
