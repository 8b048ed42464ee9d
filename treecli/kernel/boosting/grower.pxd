from treecli.kernel.boosting.structs cimport SharedState, Shard, Span

cdef void grow(SharedState* job, Shard* shard, unsigned long long seed) noexcept nogil
cdef void add_children(const SharedState* job, Shard* shard, int at) noexcept nogil
cdef int partition_by_bins(
    int* rows, Span span, const unsigned char* bins, const unsigned char* is_yes, int* waiting
) noexcept nogil
