from treecli.kernel.common.search cimport RankedColumn, Search, Totals
from treecli.kernel.common.structs cimport Key

cdef enum:
    SHARED_BINS = -1

cdef struct Bins:  # of a node's rows
    int low  # the first and the last that hold a value
    int high
    bint has_missing
    int rank_offset  # a bin's rank less its number; SHARED_BINS if a bin may hold several ranks

cdef Bins bin_rows(Search* s, const RankedColumn* column, int rows_a_bin) noexcept nogil
cdef void fill_histogram(Search* s, Bins bins, Totals* histogram) noexcept nogil
cdef Key* open_bins(Search* s, const RankedColumn* column, const unsigned char* promising, Py_ssize_t* count) noexcept nogil


cdef inline bint is_constant(Bins bins) noexcept nogil:
    return bins.high == 0 or (bins.low == bins.high and not bins.has_missing)
