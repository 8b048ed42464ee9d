# What the search for a node's best split knows, parted by how long it stays true.
# Gains and impurities here are totals: weight times impurity.

from treecli.kernel.common.monotone cimport Constraint, Ranges
from treecli.kernel.common.structs cimport Key, Node, Sample

cdef enum:
    MAX_SUBSET_GROUPS = 10  # a node with no more categories than this can try every subset
    TALLY_BITS = 21
    BIN_STRIDE = 272  # room for 256 bins, and for a loop to run on to a whole vector

cdef enum Route:  # to a column's cuts. Those from 1 up, like the bits below, are `Shortcut` in dtypes.py
    NO_CUTS = -1
    SORTED_COUNTS = -2  # the scan of CLASS_BINS on all of a small node, and switched off with it
    SORTED = 0
    COUNT_TABLE = 1
    BOUNDED_BINS = 2
    CLASS_BINS = 4
    BOUNDED_DEVIANCE = 64

cdef enum:  # the shortcuts that are no route
    SMALL_SUBTREE = 8
    ROW_MAJOR_BINS = 16
    TALLIES = 32

cdef enum Outcome:  # of searching one column
    CONSTANT
    WITHIN_PENALTY  # its best gain did not exceed its cardinality penalty
    SEARCHED

cdef struct Contribution:  # what one row adds to its node's totals
    double weight
    double amount  # the criterion's choice: under squared error, the weighted residual

cdef struct Totals:  # over some of a node's rows
    double weight
    double residual_sum
    int rows

cdef struct ValueGroup:  # a node's rows that have one value of a column, under Poisson's criterion
    Totals own  # whose sums are of the targets, and not of residuals
    Totals above  # the rows with higher values
    int rank

cdef struct RankedColumn:  # the node's i-th row has rank ranks[rows[i]]; rank 0 is a missing value
    const int* rows
    const int* ranks
    const unsigned char* bins  # like ranks but coarser, or NULL
    Py_ssize_t bin_stride  # from one row's bin to the next's
    int distinct  # values in all; up to 255, the bins are the ranks
    int feature

cdef struct Candidate:  # one way to split a node
    double gain  # -1 if it is not allowed
    int rank  # of a cut: the highest that answers Yes
    int rows  # of a cut, if values are missing: how many have a value up to that rank

cdef struct Candidates:  # one column's, in the order that settles ties
    Candidate* items
    Py_ssize_t count
    double top_gain
    int missing_rows  # if there are any, each cut comes twice: with them on the No side, and then on the Yes side
    bint is_plain  # by missing values, a least weight for a side, or a constraint


cdef struct Limits:  # fixed for a tree
    int max_depth
    int max_features
    int max_classes  # in any node; 0 for regression
    int min_samples_split
    int min_samples_leaf
    double min_weight_leaf
    double min_gain
    double term_share  # of a text column's terms at a node, how many are tried
    bint cardinality_penalty
    bint shuffles_columns  # at each node, so that equal gains go to any of them
    bint random_thresholds
    int shortcuts  # a bit for each that may be taken
    bint whole_weights  # and so few in all that a float holds any sum of them

cdef struct NodeTotals:  # fixed for a node, mostly by its criterion's `init_node`
    int rows
    const Sample* samples
    Contribution* contributions  # one for each row
    long long* tallies  # with two classes and whole weights, also each row's `tally_of`, which adds up faster
    bint has_tallies
    double weight
    double impurity
    double gain_unit  # one unit of gain here, in the criterion's own units
    double tolerance  # gains closer than this differ by rounding alone
    double null_gain  # what one more category of pure noise gains, for each unit of a row's weight
    bint by_residuals  # whether gains are squared error's, or else come from a sweep of class totals
    bint by_deviance  # whether that sweep is Poisson's, whose workspace is then a `ValueGroup` for each row
    double origin  # by residuals: a target is origin + scale * (mean + its residual). Absolute error has no mean
    double scale
    double mean
    double parent_score  # by sweep: what the two sides' scores must exceed together to gain anything
    int* labels  # by sweep: each row's class
    int* classes  # those present
    int class_count
    int* counts  # by sweep, if weights are whole: each row's
    int* class_counts  # and each class's
    bint sorts_categories  # by sweep: whether the best split of categories is sure to be a cut of their order

cdef struct SplitInfo:  # the answer so far
    Node node
    int rank  # an ordered column: rows answer Yes from rank 1 up to this
    unsigned char* code_is_yes  # a categorical one: the answer for each code that the node has
    double gain  # -1 until there is a split
    double best_gain  # what a later column must exceed: the gain less its penalty, plus the slack of a tie
    Ranges ranges  # once it has been applied

cdef struct Scratch:  # means nothing between two columns
    Candidate* candidates
    # For each row of the node.
    int* ranks
    unsigned char* bins
    int* codes
    Key* keys
    Key* spare_keys
    double* yes_scores
    double* no_scores
    Sample* yes_sides  # each side's weight and value
    Sample* no_sides
    double* values
    int* sides_of_rows
    int* no_rows
    Sample* no_samples  # only once the search is over
    # For each class.
    double* node_class_weights  # zero between uses
    double* side_totals
    double* side_terms
    int* side_counts
    int* class_bins  # a row of BIN_STRIDE
    double* principal_axis
    double* group_table  # a row of MAX_SUBSET_GROUPS
    # For each category code.
    Totals* code_totals  # zero between uses
    double* code_sums
    int* code_places
    # For each code present at the node, ascending.
    int* group_codes
    unsigned char* group_sides
    int* ordered_codes  # the same codes, in order of their groups' targets

cdef struct Search:
    Limits limits
    NodeTotals node
    SplitInfo best
    Scratch scratch
    Constraint constraint
    bint constrained  # whether that binds
    bint halves_gainless_nodes  # where no cut gains anything, take the middle one and not the first
    bint may_have_missed  # set once any search of categories has not been sure to find their best split
    int shortcuts_taken  # a bit for each, so that a test can tell
    unsigned long long random_state
    void* criterion_workspace  # what a criterion keeps of a node: as many bytes for each row as it asks for


cdef inline bint takes_shortcut(Search* s, int shortcut) noexcept nogil:
    """Whether the shortcut is switched on. If so, it is recorded as taken."""
    s.shortcuts_taken |= s.limits.shortcuts & shortcut
    return s.limits.shortcuts & shortcut != 0

cdef inline int rank_of(const RankedColumn* column, Py_ssize_t i) noexcept nogil:
    """Of the node's i-th row. Where the bins are the ranks, they are more often in cache."""
    if column.bins and column.distinct <= 255:
        return column.bins[column.rows[i] * column.bin_stride]
    return column.ranks[column.rows[i]]

cdef inline Totals plus(Totals one, Totals other) noexcept nogil:
    return Totals(one.weight + other.weight, one.residual_sum + other.residual_sum, one.rows + other.rows)

cdef inline Totals plus_row(Totals totals, Contribution row) noexcept nogil:
    return plus(totals, Totals(row.weight, row.amount, 1))

cdef inline long long tally_of(Sample row) noexcept nogil:
    """From its low bits up, a tally has TALLY_BITS each for the rows, their weight, and that of the second class."""
    cdef double unit = 1 << TALLY_BITS
    return <long long> (row.weight * (unit + unit * unit * row.target)) + 1

cdef inline int tallied_rows(long long tally) noexcept nogil:
    return tally & (1 << TALLY_BITS) - 1

cdef inline double tallied_weight(long long tally) noexcept nogil:
    return tallied_rows(tally >> TALLY_BITS)

cdef inline double tallied_ones(long long tally) noexcept nogil:
    return tally >> 2 * TALLY_BITS

cdef inline double group_mean(Search* s, int code) noexcept nogil:
    return s.scratch.code_sums[code] / s.scratch.code_totals[code].weight

cdef inline double null_gain_of_a_group(Search* s) noexcept nogil:
    """What parting off a group of rows at random gains on average, whatever the weights."""
    cdef double squares = 0
    cdef Py_ssize_t i
    for i in range(s.node.rows):
        squares += s.node.contributions[i].weight * s.node.contributions[i].weight
    return s.node.null_gain * squares / s.node.weight
