# Listing a column's candidate splits, and choosing among them. Inline, because these are the innermost loops.

from libc.math cimport INFINITY, NAN

from treecli.kernel.common.monotone cimport Constraint, share_kept
from treecli.kernel.common.search cimport Candidate, Candidates, Contribution, Search, Totals, plus, plus_row
from treecli.kernel.common.structs cimport IS_MISSING, THRESHOLD, Key, Node

cdef extern from *:
    """
    static const double GAIN_CAPS[2] = {-1.0, 1e308};
    """
    const double GAIN_CAPS[2]


cdef inline double squared_error_gain(double node_weight, double weight, double residual_sum) noexcept nogil:
    """What parting one side from the rest removes. The rest's residuals sum to the opposite, so one side is enough."""
    return residual_sum * residual_sum * node_weight / (weight * max(node_weight - weight, 1e-16 * node_weight))

cdef inline bint has_side_limits(Search* s) noexcept nogil:
    return s.limits.min_samples_leaf > 1 or s.limits.min_weight_leaf > 0

cdef inline Candidates no_candidates(Search* s, int missing_rows) noexcept nogil:
    cdef bint hindered = missing_rows or s.limits.min_weight_leaf > 0 or s.constrained
    return Candidates(s.scratch.candidates, 0, -1.0, missing_rows, not hindered)

cdef inline void add_candidate(Candidates* candidates, double gain, int rank, int rows) noexcept nogil:
    candidates.items[candidates.count] = Candidate(gain, rank, rows)
    candidates.count += 1
    candidates.top_gain = max(candidates.top_gain, gain)

cdef inline void add_if_top(Candidates* candidates, double gain, int rank) noexcept nogil:
    """For an unhindered cut. The first to tie the top gain beats all before it, so no other need be kept."""
    candidates.items[candidates.count].gain, candidates.items[candidates.count].rank = gain, rank
    candidates.count += gain > candidates.top_gain
    candidates.top_gain = max(candidates.top_gain, gain)

cdef inline double gain_if(bint allowed, double gain) noexcept nogil:
    """The gain, or -1. By a lookup, because a branch on tied rows would be mispredicted."""
    return min(gain, GAIN_CAPS[allowed])

cdef inline bint leaves_enough_rows(Search* s, int yes_rows) noexcept nogil:
    return min(yes_rows, s.node.rows - yes_rows) >= s.limits.min_samples_leaf

cdef inline Py_ssize_t last_cut(Search* s, int rows_below, Py_ssize_t count) noexcept nogil:
    """Of the cuts after the next so many rows, how many leave enough on the No side."""
    return min(count, s.node.rows - s.limits.min_samples_leaf - rows_below)

cdef inline double constrained_gain(
    Search* s, double gain, double yes, double no, double yes_weight, bint parts_values
) noexcept nogil:
    """Under the monotonic constraints, given the sides' values. To part off missing values has no direction."""
    cdef Constraint constraint = s.constraint
    constraint.direction *= parts_values
    cdef double share = share_kept(constraint, yes, no, yes_weight / s.node.weight)
    return gain * share if gain >= 0 and share >= 0 else -1.0

cdef inline double mean_of_side(Search* s, double weight, double residual_sum) noexcept nogil:
    return s.node.origin + s.node.scale * (s.node.mean + residual_sum / max(weight, 1e-16 * s.node.weight))

cdef inline double allowed_gain(Search* s, Totals yes, bint parts_values) noexcept nogil:
    """The squared error removed by parting these rows from the rest; -1 if that is not allowed."""
    cdef bint enough_weight = min(yes.weight, max(s.node.weight - yes.weight, 0.0)) >= s.limits.min_weight_leaf
    cdef double gain = squared_error_gain(s.node.weight, yes.weight, yes.residual_sum)
    cdef double no
    if s.constrained:
        no = mean_of_side(s, s.node.weight - yes.weight, -yes.residual_sum)
        gain = constrained_gain(s, gain, mean_of_side(s, yes.weight, yes.residual_sum), no, yes.weight, parts_values)
    return gain if leaves_enough_rows(s, yes.rows) & enough_weight else -1.0

cdef inline double gain_of_scores(Search* s, double yes_score, double no_score) noexcept nogil:
    """The gain under any other criterion; -1 if a side scores minus infinity, which forbids it."""
    cdef double gain = yes_score + no_score - s.node.parent_score
    return max(gain, 0.0) if gain > -INFINITY else -1.0

cdef inline void add_cut(
    Search* s, Candidates* cuts, Totals below, Totals missing, int rank, bint between_values
) noexcept nogil:
    cdef double gain = allowed_gain(s, below, below.rows + missing.rows < s.node.rows)
    add_candidate(cuts, gain_if(between_values, gain), rank, below.rows)
    if missing.rows:
        add_candidate(cuts, gain_if(between_values, allowed_gain(s, plus(below, missing), True)), rank, below.rows)

cdef inline void add_sorted_cuts(
    Search* s, Candidates* cuts, const Key* keys, Py_ssize_t count, Totals below, Totals missing
) noexcept nogil:
    """Sorted scan: the cut after each of these rows, given the totals below the first. Reads one key past them."""
    cdef Py_ssize_t i
    if cuts.is_plain:
        add_plain_cuts(s, cuts, keys, count, below)
        return
    for i in range(count):
        below = plus_row(below, s.node.contributions[<unsigned int> keys[i]])
        add_cut(s, cuts, below, missing, keys[i] >> 32, (keys[i] ^ keys[i + 1]) >> 32 != 0)

cdef inline void add_plain_cuts(
    Search* s, Candidates* found, const Key* keys, Py_ssize_t count, Totals below
) noexcept nogil:
    """The same for an unhindered node, as most of a forest's are. All that the loop reads is copied, into registers."""
    cdef const Contribution* contributions = s.node.contributions
    cdef Candidates cuts = found[0]
    cdef double node_weight = s.node.weight, gain
    cdef Py_ssize_t i, first = min(max(s.limits.min_samples_leaf - 1 - below.rows, 0), count)
    count = last_cut(s, below.rows, count)
    for i in range(first):
        below = plus_row(below, contributions[<unsigned int> keys[i]])
    for i in range(first, count):
        below = plus_row(below, contributions[<unsigned int> keys[i]])
        gain = squared_error_gain(node_weight, below.weight, below.residual_sum)
        add_if_top(&cuts, gain_if((keys[i] ^ keys[i + 1]) >> 32 != 0, gain), keys[i] >> 32)
    found[0] = cuts

cdef inline Py_ssize_t take_best(Search* s, Candidates* candidates, double penalty) noexcept nogil:
    """If the top gain beats every earlier column's, note it and return the first candidate that ties it; else -1."""
    cdef double top = candidates.top_gain
    cdef double penalised = max(top - penalty, 0.0)
    if top < 0 or penalised <= s.best.best_gain:
        return -1
    cdef double slack = 1e-12 * top + s.node.tolerance
    s.best.gain, s.best.best_gain = top, penalised + slack
    cdef Py_ssize_t first = 0
    while candidates.items[first].gain < max(top - slack, 0.0):
        first += 1
    return middle_candidate(candidates) if s.halves_gainless_nodes and top <= slack else first

cdef inline bint take_cut(Search* s, Candidates* cuts, int feature) noexcept nogil:
    """Make the best of these the node's best split, if it is. Returns whether that has given it a new threshold."""
    cdef Py_ssize_t best = take_best(s, cuts, 0)
    if best < 0:
        return False
    cdef Candidate cut = cuts.items[best]
    cdef bint has_missing = cuts.missing_rows > 0
    s.best.rank, s.best.node = cut.rank, Node(NAN, feature, 0, 0, THRESHOLD, best & has_missing, has_missing)
    if has_missing and cut.rows + cuts.missing_rows == s.node.rows:  # every value is on one side
        s.best.rank, s.best.node.kind, s.best.node.missing_yes = 0, IS_MISSING, True
    return s.best.node.kind == THRESHOLD

cdef inline Py_ssize_t middle_candidate(Candidates* candidates) noexcept nogil:
    """Of those that are allowed."""
    cdef Py_ssize_t i = 0, allowed = 0, passed = 0
    for i in range(candidates.count):
        allowed += candidates.items[i].gain >= 0
    for i in range(candidates.count):
        passed += candidates.items[i].gain >= 0
        if 2 * passed > allowed:
            break
    return i
