"""Names for the types of arrays and of a class's label, and memory for large arrays that soon go."""

import mmap
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
Label = bool | int | float | str


def passing_bytes(size: int) -> NDArray[np.uint8]:
    """Uninitialised. Large ones come straight from the system, since malloc would keep their pages once they are freed."""
    return (
        np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.uint8)
        if size > 1 << 21
        else np.empty(size, np.uint8)
    )


def hand_back_free_memory() -> None:
    """glibc keeps what threads have freed, which with a large table is a good part of the peak."""
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
