"""How much memory there is, and keeping a fit's peak near what it uses, though glibc's malloc holds on to more."""

import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_LARGE_BLOCK, _LARGE_TABLE = 1 << 21, 1 << 26  # bytes
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_USUAL_MEMORY = 8 << 30  # where the system does not say
_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def total_memory() -> int:
    """The bytes that the machine has, or that its container allows."""
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if sys.platform != "win32" else _USUAL_MEMORY
    return min([machine, *_container_limits()])


def _container_limits() -> Iterator[int]:
    """Of this process's control group and of each above it, in either version of those."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        for group in (own := PurePosixPath(path.lstrip("/")), *own.parents):
            with suppress(OSError, ValueError):  # it has no such limit
                yield int((_GROUPS / controllers / group / name).read_text())


def trim_heap(table_bytes: float = math.inf) -> None:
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
