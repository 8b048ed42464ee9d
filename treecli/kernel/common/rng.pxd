# Random draws from SplitMix64 (Steele, Lea and Flood 2014), which gives the same stream on every platform.

cdef inline unsigned long long skipped(unsigned long long state, unsigned long long draws) noexcept nogil:
    return state + draws * 0x9E3779B97F4A7C15ULL

cdef inline unsigned long long next_bits(unsigned long long* state) noexcept nogil:
    state[0] = skipped(state[0], 1)
    cdef unsigned long long bits = (state[0] ^ state[0] >> 30) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL
    return bits ^ bits >> 31

cdef inline Py_ssize_t draw_below(unsigned long long* state, Py_ssize_t limit) noexcept nogil:
    """A whole number in 0..limit-1, for limit < 2**31."""
    return (next_bits(state) >> 31) * <unsigned long long> limit >> 33

cdef inline double draw_share(unsigned long long* state) noexcept nogil:
    """From 0 up to but not including 1."""
    return <long long> (next_bits(state) >> 11) * (1.0 / 9007199254740992.0)
