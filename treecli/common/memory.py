"""Keeping a large fit's peak memory near what it really uses. glibc's malloc holds on to much of what is freed."""

import sys
from collections.abc import Callable

_LARGE_BLOCK, _LARGE_TABLE = 1 << 21, 1 << 26  # bytes
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def trim_heap(table_bytes: int) -> None:
    if table_bytes > _LARGE_TABLE and (trim := _of_glibc("malloc_trim")):
        trim(0)


def lower_malloc_thresholds() -> None:
    """Have the whole process return large blocks at once. Left alone, each thread keeps up to 64 MB."""
    if set_option := _of_glibc("mallopt"):
        set_option(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
        set_option(_M_TRIM_THRESHOLD, 8 * _LARGE_BLOCK)  # so that one tree's buffers serve the next


def _of_glibc(name: str) -> Callable[..., int] | None:
    import ctypes

    return getattr(ctypes.CDLL(None), name, None) if sys.platform == "linux" else None
