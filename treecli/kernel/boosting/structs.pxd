# What the booster's files share. common/dtypes.py describes `BinnedColumn`, `Sums`, `Span` and `NodeRecord` to Python.

from treecli.kernel.common.monotone cimport Ranges, divided
from treecli.kernel.common.structs cimport THRESHOLD, Node, Range
from treecli.kernel.common.terms cimport Terms

cdef enum:
    MAX_BINS = 256  # bin 0 is for missing values
    BLOCK = 2048  # rows that are worked on together. No two threads share a block

cdef struct BinnedColumn:
    int start  # of its bins in a histogram
    int bins
    int categorical  # then its last bin is for the categories that no question on it may name
    int feature  # several neighbouring columns share one, if it has more categories than a column has bins

cdef struct BoosterParams:  # learn/boosting/rounds.py says what each means
    double learning_rate
    double max_step
    double subsample
    double l2
    double min_hessian
    double min_gain
    double ccp_alpha
    double category_penalty
    double category_smoothing
    double term_share
    double term_penalty
    int category_rows
    int max_depth
    int max_leaf_nodes
    int min_samples_split
    int min_samples_leaf
    int max_features
    int cuts
    unsigned long long seed

cdef struct Derivatives:  # of a row's loss, times its weight
    double gradient
    double hessian

# Derivatives in fixed point. Whole numbers add up to the same in any order, and so on any number of threads, and one
# histogram less another is exact.
cdef struct Sums:
    long long gradient
    long long hessian  # in the high bits. The low `row_bits` count the rows

cdef struct FixedPoint:  # of one tree's Sums
    double gradient_scale
    double hessian_scale
    int row_bits
    double l2  # these four are in those units
    double min_hessian
    double min_gain
    double null_gain  # what a split at random gains on average

cdef struct BinSplit:
    double gain  # 0 for none
    double penalised_gain  # the gain less any penalty, by which splits compete
    int tie_breaker  # drawn at random. Of equal gains, the lower wins
    int cut  # a threshold's last Yes bin
    Node node
    Sums yes
    unsigned char is_yes[MAX_BINS]

cdef struct Span:
    int start
    int end

cdef struct GrowingNode:
    Sums sums
    Span in_bag  # the rows that the tree learns from
    Span out_of_bag  # the others, which only need their scores brought up to date
    int depth
    int slot  # which histogram is its own
    int yes  # its Yes child, with No next; 0 for a leaf
    int leaves  # under it
    int place  # among the nodes, depth first
    double value
    double weight
    double gain_below
    Range range  # of its value
    BinSplit split

cdef struct NodeRecord:  # a finished node
    Node node
    double value
    double weight
    double impurity
    int rows
    int cut
    unsigned char yes_bins[32]  # a bit for each

cdef struct Shard:  # one thread's rows, and its own copy of the tree
    long long barriers_passed  # how often it has waited for the others
    char _apart[120]  # they keep reading that, so it has cache lines to itself
    int rank
    Span rows
    Span columns  # those that it searches
    Span terms
    FixedPoint units
    Sums total
    Sums* histogram
    GrowingNode* branches
    int size  # branches
    int* heap  # those that have a split to make, with the best first
    int waiting
    BinSplit proposals[2]

cdef struct SharedState:  # what all the threads share
    BoosterParams params
    Py_ssize_t rows
    int column_count
    int total_bins  # the columns' bins, and then one for each term: the rows that have it
    const BinnedColumn* columns
    const signed char* directions  # of each column, as monotone.pxd has them; or NULL
    const unsigned char* by_column  # the bins, features by rows
    const unsigned char* by_row
    Terms terms  # a split numbers them on from the columns
    const double* targets
    const double* weights
    Derivatives* derivatives
    int* in_bag  # each shard lists its rows in its own part of these three
    int* out_of_bag
    int* spare
    Sums* histograms
    int slots  # the last two are lent for a moment
    Shard* shards
    int shard_count

cdef extern from *:
    """
    static inline void* treecli_opaque(void* address) {
    #if defined(__GNUC__)
        __asm__("" : "+r"(address));
    #endif
        return address;
    }
    """
    # The same address, which the compiler then keeps whole, and does not add up again at each use.
    Sums* opaque "treecli_opaque" (Sums* address) nogil


cdef inline Sums plus(Sums a, Sums b) noexcept nogil:
    return Sums(a.gradient + b.gradient, a.hessian + b.hessian)

cdef inline Sums minus(Sums a, Sums b) noexcept nogil:
    return Sums(a.gradient - b.gradient, a.hessian - b.hessian)

cdef inline int rows_of(Sums sums, const FixedPoint* units) noexcept nogil:
    return sums.hessian & ((<long long> 1 << units.row_bits) - 1)

cdef inline double hessian_of(Sums sums, const FixedPoint* units) noexcept nogil:
    return sums.hessian >> units.row_bits

cdef inline double newton_step(Sums sums, const FixedPoint* units) noexcept nogil:
    cdef double step = -sums.gradient / max(hessian_of(sums, units) + units.l2, units.min_hessian)
    return step * units.hessian_scale / units.gradient_scale

cdef inline void divide_range(const SharedState* job, const GrowingNode* parent, GrowingNode* yes) noexcept nogil:
    """Among its two children, by their values."""
    cdef int direction = 0
    if job.directions and parent.split.node.kind == THRESHOLD:
        direction = job.directions[parent.split.node.feature]
    cdef Ranges ranges = divided(parent.range, direction, yes[0].value, yes[1].value)
    yes[0].range, yes[1].range = ranges.yes, ranges.no
