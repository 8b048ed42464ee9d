from treecli.kernel.common.structs cimport Node

cdef bint answers_yes(const Node* node, const int* lists, double value) noexcept nogil
