# Threads that wait for each other thousands of times a second. To sleep and wake would take longer than the work between.

from treecli.kernel.boosting.structs cimport Job, Shard

cdef extern from *:
    """
    #if defined(_WIN32)
    #include <windows.h>
    #define treecli_give_way() SwitchToThread()
    #else
    #include <sched.h>
    #define treecli_give_way() sched_yield()
    #endif
    #if defined(__GNUC__)
    #define treecli_publish(address, value) __atomic_store_n(address, value, __ATOMIC_RELEASE)
    #define treecli_observe(address) __atomic_load_n(address, __ATOMIC_ACQUIRE)
    #else
    #define treecli_publish(address, value) WriteRelease64(address, value)
    #define treecli_observe(address) ReadAcquire64(address)
    #endif
    """
    void give_way "treecli_give_way" () nogil
    void publish "treecli_publish" (long long* address, long long value) nogil
    long long observe "treecli_observe" (long long* address) nogil


cdef inline void meet(Job* job, Shard* shard) noexcept nogil:
    """Return once every thread has come this far, with all that they wrote in view."""
    cdef long long meetings = shard.meetings + 1
    cdef int other, tries = 0
    publish(&shard.meetings, meetings)
    for other in range(job.shard_count):
        while observe(&job.shards[other].meetings) < meetings:
            if tries < 20000:
                tries += 1
            else:  # it may be waiting for this very core
                give_way()
