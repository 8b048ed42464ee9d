from treecli.kernel.common.search cimport Search
from treecli.kernel.common.structs cimport Sample

cdef double init_residuals(Search* s, const Sample* samples) noexcept nogil
