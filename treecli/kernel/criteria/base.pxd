# A criterion measures impurity twice: while a node is searched, and on the nodes of a finished tree.
#
# For the search, each row adds an amount to the total of its class, and a split gains
#     score(Yes) + score(No) - score(node),  where a side's score is `score(sum of term(total) over classes, weight)`.
# Under Gini and entropy the amount is the row's weight. A criterion for numbers puts every row in class 0.
# A score of minus infinity forbids that side.
# Squared error has a closed form instead, which the faster searches rest on. Absolute error has no totals at all.

from libc.math cimport INFINITY

from treecli.kernel.common.search cimport BIN_STRIDE, Candidates, Contribution, Search, Totals
from treecli.kernel.common.structs cimport Key, Sample

ctypedef double (*Term)(double total) noexcept nogil
ctypedef double (*Score)(double terms, double weight) noexcept nogil

cdef struct Leaf:
    double weight
    double value
    double impurity

cdef struct ClassBins:  # each array has an entry for each bin from low - 1 to high
    int low
    int high
    int weights[BIN_STRIDE]  # up to and including the bin. The scratch's `class_bins` has the same for each class
    int rows[BIN_STRIDE]  # likewise, but only if leaves have a least number
    float estimates[BIN_STRIDE]  # about what the cut after the bin gains
    float ceilings[BIN_STRIDE]  # no cut in the bin or after it gains more

cdef class Criterion:
    cdef readonly str name
    cdef bint counts  # whether it is a CountingCriterion
    cdef Term term
    cdef Score score
    cdef int workspace  # the bytes of `criterion_workspace` that it needs for each row
    # Fill in `s.node`, whose `rows` and `samples` are set, and say whether it is impure.
    cdef bint init_node(self, Search* s, const Sample* samples) noexcept nogil
    # The rest work by `term` and `score`, and by means, unless they are overridden.
    # As `sweep_with`, which is quicker if it is called on the criterion's own two functions.
    cdef void sweep(self, Search* s, const Key* keys, Py_ssize_t step, double* scores) noexcept nogil
    # The same, but writing the side's weight and value. With two classes, the value is the second's share.
    cdef void sweep_values(self, Search* s, const Key* keys, Py_ssize_t step, Sample* sides) noexcept nogil
    cdef double value_of(self, Sample* samples, Py_ssize_t count) noexcept nogil  # it may reorder them
    # The score of each subset of a node's groups. `code_places` has each code's bit in a subset.
    cdef void score_subsets(self, Search* s, Py_ssize_t groups, const Totals* totals, double* scores) noexcept nogil
    # Fill in `code_sums` with each group's weight times the figure by which groups are put in order.
    cdef void sum_groups(self, Search* s, Py_ssize_t groups) noexcept nogil

cdef class ClassCriterion(Criterion):
    # What a class with this share of a finished node adds to its impurity.
    cdef double impurity_of(self, double share) noexcept nogil
    cdef double total_classes(self, Search* s, const Sample* samples) noexcept nogil

cdef class CountingCriterion(ClassCriterion):  # the same gains, found more quickly if weights are whole
    # As `scan_with` in counts.pxd.
    cdef void scan(self, Search* s, Candidates* cuts, const Key* keys, Py_ssize_t count, int rows) noexcept nogil
    cdef void bound(self, Search* s, ClassBins* bins) noexcept nogil  # fill in the estimates and the ceilings

cdef class ValueCriterion(Criterion):
    cdef readonly bint takes_means  # if not, a tree keeps its splits' own values and impurities
    cdef Leaf leaf(self, Sample* samples, Py_ssize_t count) noexcept nogil  # it may reorder them
    # With means: how much a finished node's impurity exceeds the average of its children's.
    cdef double gain_between(self, double yes_share, double no_share, double yes_value, double no_value) noexcept nogil


cdef inline void sweep_with(
    Term term, Score score, Search* s, const Key* keys, Py_ssize_t step, double* scores
) noexcept nogil:
    """Add the rows keys[0], keys[step], ... to a side, and write its score after each to scores[0], scores[step], ...

    A row changes one class's term, so the cost does not depend on the number of classes. Each criterion compiles
    its own copy of this loop, in which `term` and `score` cost no call.
    """
    cdef double* totals = s.scratch.side_totals
    cdef double* class_terms = s.scratch.side_terms
    cdef double weight = 0, terms = 0, new_term
    cdef Contribution row
    cdef Py_ssize_t i
    cdef int label
    for i in range(s.node.class_count):
        totals[s.node.classes[i]] = class_terms[s.node.classes[i]] = 0
    for i in range(s.node.rows - 1):
        row, label = s.node.contributions[<unsigned int> keys[i * step]], s.node.labels[<unsigned int> keys[i * step]]
        weight += row.weight
        totals[label] += row.amount
        new_term = term(totals[label])
        terms += new_term - class_terms[label]
        class_terms[label] = new_term
        scores[i * step] = score(terms, weight) if weight >= s.limits.min_weight_leaf else -INFINITY
