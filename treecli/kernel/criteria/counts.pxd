# Counts add and subtract with no rounding. So one pass over sorted rows can score both sides of each cut.

from treecli.kernel.common.candidates cimport add_if_top, gain_if, has_side_limits, last_cut
from treecli.kernel.common.search cimport Candidates, Search
from treecli.kernel.common.structs cimport Key

ctypedef double (*Rise)(long long count, long long added) noexcept nogil  # term(count + added) - term(count)
ctypedef double (*Scores)(double yes_terms, long long yes_weight, double no_terms, long long no_weight) noexcept nogil


cdef inline void scan_with(
    Rise rise, Scores scores, Search* s, Candidates* found, const Key* keys, Py_ssize_t count, int rows
) noexcept nogil:
    """Add the cut after each of these rows. So many `rows` are below the first, with the scratch's `side_counts`.

    It reads one key past them. Each criterion compiles its own copy, in which `rise` and `scores` cost no call.
    """
    cdef int* yes_counts = s.scratch.side_counts
    cdef const int* class_counts = s.node.class_counts
    cdef const int* labels = s.node.labels
    cdef const int* counts = s.node.counts
    cdef Candidates cuts = found[0]
    cdef double yes_terms = 0, no_terms = 0, parent_score = s.node.parent_score, gain
    cdef long long weight = 0, node_weight = <long long> s.node.weight, added, yes
    cdef bint allowed, is_limited = has_side_limits(s)
    cdef Py_ssize_t i, label
    for i in range(s.node.class_count):
        label = s.node.classes[i]
        yes = yes_counts[label]
        yes_terms += rise(0, yes)
        no_terms += rise(0, class_counts[label] - yes)
        weight += yes
    for i in range(last_cut(s, rows, count)):
        label, added = labels[<unsigned int> keys[i]], counts[<unsigned int> keys[i]]
        yes = yes_counts[label]
        yes_terms += rise(yes, added)
        no_terms -= rise(class_counts[label] - yes - added, added)
        yes_counts[label], weight = yes + added, weight + added
        gain = max(scores(yes_terms, weight, no_terms, node_weight - weight) - parent_score, 0.0)
        allowed = (keys[i] ^ keys[i + 1]) >> 32 != 0
        if is_limited:
            allowed &= rows + i + 1 >= s.limits.min_samples_leaf
            allowed &= min(weight, node_weight - weight) >= s.limits.min_weight_leaf
        add_if_top(&cuts, gain_if(allowed, gain), keys[i] >> 32)
    found[0] = cuts
