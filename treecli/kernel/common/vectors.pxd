# A private function that returns `Vectorised` returns nothing, and is compiled twice: with AVX2 and without. The
# loader picks one for the processor. Neither reorders any arithmetic, so both give the same answers.

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(TREECLI_PLAIN)
    #define treecli_vectorised __attribute__((target_clones("avx2", "default"), flatten)) void
    #else
    #define treecli_vectorised void
    #endif
    """
    ctypedef void Vectorised "treecli_vectorised"
