"""Uninitialised memory for the kernel. Pages that are never touched cost nothing."""

import mmap
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, address


def mapped_bytes(size: int) -> Any:
    """Uninitialised bytes. A large block is mapped from the system, and given back as soon as it is freed."""
    if size < 1 << 21:
        return np.empty(size, np.uint8)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.uint8)


def allocate(owner: Any, count: Py_ssize_t, size: Py_ssize_t) -> cython.p_void:
    """Uninitialised memory that lives as long as `owner`."""
    block: cython.uchar[::1] = mapped_bytes(max(count * size, 1))
    owner.append(block)
    return address(block[0])
