from treecli.kernel.search cimport Search
from treecli.kernel.structs cimport Sample

cdef double weigh_residuals(Search* s, const Sample* samples) noexcept nogil


cdef inline double squared_error_gain(double node_weight, double weight, double residual_sum) noexcept nogil:
    """What parting one side from the rest removes. The rest's residuals sum to the opposite, so one side is enough."""
    return residual_sum * residual_sum * node_weight / (weight * max(node_weight - weight, 1e-16 * node_weight))
