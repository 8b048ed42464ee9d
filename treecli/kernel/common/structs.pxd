# Trees and training rows in C. dtypes.py describes the public ones to Python; search.pxd has the search's own.

cdef extern from *:
    """
    #if defined(__GNUC__)
    #define treecli_prefetch(address) __builtin_prefetch(address)
    #define treecli_take_next(counter) __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED)
    #define treecli_lowest_bit(bits) __builtin_ctzll(bits)
    #else
    #include <intrin.h>
    static int treecli_lowest_bit(unsigned long long bits) {
        unsigned long place;
        _BitScanForward64(&place, bits);
        return place;
    }
    #define treecli_prefetch(address) ((void) 0)
    #define treecli_take_next(counter) _InterlockedExchangeAdd((long*) (counter), 1)
    #endif
    """
    void prefetch "treecli_prefetch" (const void* address) nogil
    int take_next "treecli_take_next" (int* counter) nogil  # add 1 whatever other threads do, and return what it was
    unsigned int lowest_bit "treecli_lowest_bit" (unsigned long long bits) nogil  # its place; one must be set
    bint unlikely(bint condition) nogil  # Cython's own hint to the compiler

ctypedef unsigned long long Key  # a rank in the high 32 bits, and a position in the low

cdef enum:  # SplitKind
    LEAF = 0
    THRESHOLD = 1
    IS_MISSING = 2
    FEW_CATEGORIES = 3
    MANY_CATEGORIES = 4

cdef enum:  # what a column holds
    NUMERIC = 0
    DATE = 1
    CATEGORICAL = 2
    TEXT = 3

cdef enum:
    MASK_BITS = 32  # a column with no more categories than this is listed in a bit mask

cdef struct Node:  # a tagged union, which keeps it to 24 bytes: `kind` says how to read the rest
    double threshold  # NaN unless THRESHOLD
    int feature
    int no  # the No child (Yes is the next node). LEAF: its number among the leaves
    unsigned int listed  # FEW_CATEGORIES: a bit mask. MANY_CATEGORIES: an offset into the tree's lists
    unsigned char kind
    unsigned char missing_yes
    unsigned char missing_seen

cdef struct Split:  # a node while its tree grows
    Node node
    int position  # where its Yes rows end among the builder's
    int below_row  # the training rows on either side of the threshold
    int above_row

cdef struct Sample:
    double weight
    double target  # a number, or a class index

cdef struct Range:  # what monotonic constraints leave to a node's value
    double low
    double high

cdef struct Branch:  # a node that is still to be split
    int start  # its range of the builder's rows
    int end
    int depth
    Py_ssize_t link  # where in the builder's links its split is to be entered
    unsigned long long constant  # a bit for each of the first 64 columns that is known to be constant here
    Range range
