from treecli.kernel.common.search cimport Outcome, RankedColumn, Search, Totals
from treecli.kernel.common.terms cimport Terms
from treecli.kernel.criteria.base cimport Criterion

cdef struct TermTotals:  # over a node's rows that have one term; zero between uses
    Totals yes  # while classes are summed in turn, of the latest alone
    Totals closed  # and of those before it
    double yes_sum  # of the criterion's `term` over the classes
    double no_change  # in that sum for the No side, from the node's

cdef struct TermSearch:
    Terms terms
    int first_feature  # that is a term
    const int* firsts  # a column's terms run from its entry here to the next column's
    TermTotals* totals
    int* present  # the terms that the node has
    int* of_class  # and those that one of its classes has
    double* gains  # of each present term
    int* ranks  # for each row of the dataset, of the term last made into a column
    unsigned char* bins

cdef TermSearch new_term_search(object features, object owner)
cdef RankedColumn term_column(TermSearch* t, int feature, const int* rows, Py_ssize_t count) noexcept nogil
cdef Outcome search_terms(Search* s, Criterion criterion, TermSearch* t, const RankedColumn* text) noexcept nogil
