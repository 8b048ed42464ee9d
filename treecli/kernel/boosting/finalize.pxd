from treecli.kernel.boosting.losses cimport Loss
from treecli.kernel.boosting.structs cimport NodeRecord, SharedState, Shard

cdef void prune(const SharedState* job, Shard* shard) noexcept nogil
cdef void set_values(SharedState* job, Shard* shard, Loss loss, const double* scores) noexcept nogil
cdef void add_values(const SharedState* job, const Shard* shard, double* scores) noexcept nogil
cdef void weigh_leaves(SharedState* job, Shard* shard, bint weighted) noexcept nogil
cdef int record(Shard* shard, NodeRecord* grown) noexcept nogil
