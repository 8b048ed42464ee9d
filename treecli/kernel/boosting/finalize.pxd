from treecli.kernel.boosting.losses cimport Loss
from treecli.kernel.boosting.structs cimport Grown, Job, Shard

cdef void prune(const Job* job, Shard* shard) noexcept nogil
cdef void set_values(Job* job, Shard* shard, Loss loss, const double* scores) noexcept nogil
cdef void add_values(const Job* job, const Shard* shard, double* scores) noexcept nogil
cdef int record(Job* job, Shard* shard, bint weighted, Grown* grown) noexcept nogil
