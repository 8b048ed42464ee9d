from treecli.kernel.common.search cimport SplitInfo
from treecli.kernel.tree.splitter cimport Splitter
from treecli.kernel.common.structs cimport Branch, Sample, Split

cdef class TreeBuilder:
    cdef readonly Py_ssize_t size  # rows
    cdef readonly double weight
    cdef readonly bint whole_weights
    cdef readonly int shortcuts_taken  # by `grow`
    cdef int* rows  # each one's number in the dataset
    cdef Sample* samples  # its weight and target, which move with it
    cdef Split* splits  # by number, from 1
    cdef int split_count
    cdef int[::1] links
    cdef list _memory

    cdef int _split(self, Splitter splitter, Branch* branch) noexcept nogil
    cdef int _apply(self, Splitter splitter, const Branch* branch) noexcept nogil


cdef inline Py_ssize_t yes_link(Py_ssize_t number) noexcept nogil:
    return 2 * number

cdef inline Py_ssize_t no_link(Py_ssize_t number) noexcept nogil:
    return 2 * number + 1

cdef inline Branch yes_child(const Branch* parent, int number, int position, const SplitInfo* split) noexcept nogil:
    return Branch(parent.start, position, parent.depth + 1, yes_link(number), parent.constant, split.ranges.yes)

cdef inline Branch no_child(const Branch* parent, int number, int position, const SplitInfo* split) noexcept nogil:
    return Branch(position, parent.end, parent.depth + 1, no_link(number), parent.constant, split.ranges.no)
