cpdef double number_threshold(double below, double above) noexcept nogil
cpdef double date_threshold(double below, double above) noexcept nogil
