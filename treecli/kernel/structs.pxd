# The C structures that the kernel's modules share. layout.py describes the public ones to NumPy.

cdef extern from *:
    """
    #if defined(__GNUC__)
    #define treecli_prefetch(address) __builtin_prefetch(address)
    #else
    #define treecli_prefetch(address) ((void) 0)
    #endif
    """
    void prefetch "treecli_prefetch" (const void* address) nogil

ctypedef unsigned long long Key  # a rank in the high 32 bits, and a position in the low

cdef enum:  # what a node asks
    LEAF = 0
    THRESHOLD = 1
    IS_MISSING = 2
    FEW_CATEGORIES = 3
    MANY_CATEGORIES = 4

cdef enum:  # what a column holds
    NUMBERS = 0
    DATES = 1
    CATEGORIES = 2

cdef enum:
    SQUARED_ERROR = 0
    GINI = 1
    ENTROPY = 2

cdef enum:
    MASK_BITS = 32  # a column with no more categories than this is listed in a bit mask
    SUBSET_GROUPS = 10  # a node with no more categories than this can try every subset

cdef enum:  # how a column fared at a node
    CONSTANT = 0
    LOST = 1
    WON = 2

cdef struct Node:
    double threshold  # NaN unless THRESHOLD
    int feature
    int no  # the No child (Yes is the next node); in a leaf, its number among the leaves
    unsigned int listed  # FEW_CATEGORIES: a bit mask. MANY_CATEGORIES: an offset into the tree's lists
    unsigned char kind
    unsigned char missing_yes
    unsigned char missing_seen

cdef struct Split:  # a node while its tree grows
    Node node
    int below_row  # the training rows on either side of the gap
    int above_row

cdef struct Sample:
    double weight
    double target  # a number, or a class index

cdef struct Pair:
    double weight
    double pull  # weight * (target - the node's mean), with the node's targets scaled to 0..1

cdef struct Step:  # totals over some of a node's rows
    double weight
    double pull
    int rows
    int rank

cdef struct Column:  # the node's i-th row has rank ranks[rows[i]]; rank 0 is a missing value
    const int* ranks
    const int* rows
    const unsigned char* bins  # like ranks but coarser, or NULL
    Py_ssize_t bin_stride  # from one row's bin to the next's
    int distinct  # values in all; up to 255, the bins are the ranks

cdef struct Search:
    # The node. Gains and impurity are totals: weight times impurity.
    int rows
    int min_leaf
    double min_weight
    int criterion  # SQUARED_ERROR also serves two classes under Gini
    double weight
    double mean
    double impurity
    double purity  # the score that a split's two sides must exceed together to gain anything
    double chance  # what one more category gains by luck, for each unit of a row's weight
    double noise  # gains closer than this differ by rounding alone
    Pair* pairs
    int* labels
    int* classes  # those present
    int class_count
    # The column in hand.
    Column column
    int missing_rows
    double handicap
    bint only_luck  # its best gain did not exceed its handicap
    # The best split so far: a row answers Yes if 0 < rank <= cut, or rank is 0 and node.missing_yes.
    double bar  # what a later column must exceed
    double gain
    int cut
    int cut_bin  # the bin of that rank if the search used bins coarser than ranks, or else 0
    Node node
    # Scratch.
    Key* keys
    Key* spare_keys
    Step* steps
    int* ranks
    unsigned char* bins
    double* gains
    double* class_weights
    double* class_terms
    int* codes
    int* sides  # of the best categorical split: 1 for each Yes row, 2 for each No
    Step* groups
    int* group_codes
    int* places
    double* group_table
