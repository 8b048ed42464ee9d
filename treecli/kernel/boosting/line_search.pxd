from treecli.kernel.boosting.losses cimport Loss, RowBlock
from treecli.kernel.boosting.structs cimport SharedState, Shard

cdef struct Round:  # one thread's record of the round that is being added
    double slope  # over its leaves, the sum of gradient * step
    double curvature  # and of hessian * step²
    double longest  # step
    double loss  # before it, or NaN if that is not known

cdef struct RawScores:  # what the threads share
    double* now  # outputs by rows
    double* before  # the same, at the start of the round
    int outputs
    double* workspace  # as `RowBlock` has them
    double* block_losses

cdef RowBlock block_at(const SharedState* job, RawScores scores, double* which, Py_ssize_t start) noexcept nogil
cdef void start_round(const SharedState* job, const Shard* shard, RawScores scores, Round* record) noexcept nogil
cdef void record_steps(const SharedState* job, const Shard* shard, Round* record) noexcept nogil
cdef double backtrack(SharedState* job, Shard* shard, Loss loss, RawScores scores, Round* record) noexcept nogil
cdef bint is_sure_to_fall(const SharedState* job, Loss loss, Round* record) noexcept nogil
