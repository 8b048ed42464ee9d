cpdef double number_threshold(double below, double above, double drawn=*) noexcept nogil
cpdef double date_threshold(double below, double above, double drawn=*) noexcept nogil
