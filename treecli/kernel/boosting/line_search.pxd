from treecli.kernel.boosting.losses cimport Loss, Rows
from treecli.kernel.boosting.structs cimport Job, Shard

cdef struct Round:  # one thread's record of the round that is being added
    double slope  # over its leaves, the sum of gradient * step
    double curvature  # and of hessian * step²
    double longest  # step
    double loss  # before it, or NaN if that is not known

cdef struct Scores:  # what the threads share
    double* now  # outputs by rows
    double* before  # the same, at the start of the round
    int outputs
    double* notes  # as `Rows` has them
    double* block_losses

cdef Rows block_at(const Job* job, Scores scores, double* which, Py_ssize_t start) noexcept nogil
cdef void start_round(const Job* job, const Shard* shard, Scores scores, Round* record) noexcept nogil
cdef void record_steps(const Job* job, const Shard* shard, Round* record) noexcept nogil
cdef double backtrack(Job* job, Shard* shard, Loss loss, Scores scores, Round* record) noexcept nogil
