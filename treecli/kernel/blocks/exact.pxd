# Adding doubles with no rounding, in a long fixed-point accumulator (Kulisch 2013, "Computer arithmetic and validity").
# Limb k counts units of 2 ** (32 * k - 1075). Each has room for 2 ** 31 additions, so nothing is ever carried.

from libc.string cimport memcpy

cdef enum:
    LIMBS = 66

cdef inline void add_exactly(long long* limbs, double value) noexcept nogil:
    """A value under 1e-308 counts as 0."""
    cdef unsigned long long bits
    memcpy(&bits, &value, 8)
    cdef unsigned int exponent = bits >> 52 & 2047, shift = exponent & 31
    cdef unsigned long long mantissa = (bits & 0xFFFFFFFFFFFFFULL | 0x10000000000000ULL) if exponent else 0
    cdef long long sign = 1 - 2 * <long long> (bits >> 63)
    limbs += exponent >> 5
    limbs[0] += sign * <long long> (mantissa << shift & 0xFFFFFFFFULL)
    limbs[1] += sign * <long long> (mantissa >> (32 - shift) & 0xFFFFFFFFULL)
    limbs[2] += sign * <long long> (mantissa >> 32 >> (32 - shift))
