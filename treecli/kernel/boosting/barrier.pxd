# A spinning barrier. Threads wait thousands of times a second, and to sleep and wake would take longer than their work.
# Every thread must reach it equally often, so nothing between two barriers may fail.

from treecli.kernel.boosting.structs cimport SharedState, Shard

cdef extern from *:
    """
    #if defined(_WIN32)
    #include <windows.h>
    #define treecli_yield_core() SwitchToThread()
    #else
    #include <sched.h>
    #define treecli_yield_core() sched_yield()
    #endif
    #if defined(__GNUC__)
    #define treecli_publish(address, value) __atomic_store_n(address, value, __ATOMIC_RELEASE)
    #define treecli_observe(address) __atomic_load_n(address, __ATOMIC_ACQUIRE)
    #else
    #define treecli_publish(address, value) WriteRelease64(address, value)
    #define treecli_observe(address) ReadAcquire64(address)
    #endif
    """
    void yield_core "treecli_yield_core" () nogil
    void publish "treecli_publish" (long long* address, long long value) nogil
    long long observe "treecli_observe" (long long* address) nogil


cdef inline void barrier(SharedState* job, Shard* shard) noexcept nogil:
    """Return once every thread has come this far, with all that they wrote in view."""
    cdef long long barriers_passed = shard.barriers_passed + 1
    cdef int other, tries = 0
    publish(&shard.barriers_passed, barriers_passed)
    for other in range(job.shard_count):
        while observe(&job.shards[other].barriers_passed) < barriers_passed:
            if tries < 20000:
                tries += 1
            else:  # it may be waiting for this very core
                yield_core()
