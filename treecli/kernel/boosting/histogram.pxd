from treecli.kernel.boosting.structs cimport Branch, Job, Shard, Sums

cdef Sums* histogram_of(const Job* job, const Branch* branch) noexcept nogil
cdef void build_histogram(Job* job, Shard* shard, Branch* branch) noexcept nogil
cdef void subtract_histogram(const Job* job, const Shard* shard, Branch* branch, const Branch* sibling) noexcept nogil
