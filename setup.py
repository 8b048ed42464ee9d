"""Compiles the kernel. TREECLI_CHECKED=1 adds Cython's bounds checks and C's sanitizers, and leaves out AVX2."""

import multiprocessing
import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

checked = os.environ.get("TREECLI_CHECKED") == "1"
sanitizers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if checked else []
# Fused multiply-add would round differently from one processor to the next.
flags = ["-O3", "-g0", "-ffp-contract=off", "-fno-trapping-math", "-fno-wrapv", "-Wno-unused-function"]
flags = [] if sys.platform == "win32" else flags

# Cython writes its code for memoryviews once, into this module. A copy in every other would be much of the build.
SHARED = "treecli.kernel._cython"
sources = {
    ".".join(source.with_suffix("").parts): source.as_posix()
    for source in sorted(Path("treecli/kernel").rglob("*.py"))
    if source.stem not in ("__init__", "dtypes")
}
extensions = [
    Extension(
        name,
        [source],
        extra_compile_args=flags + (["-O1", "-g", "-DTREECLI_PLAIN", *sanitizers] if checked else []),
        extra_link_args=sanitizers,
    )
    for name, source in (sources | {SHARED: "treecli/kernel/_cython.c"}).items()
]
directives = {
    "language_level": 3,
    "boundscheck": checked,
    "initializedcheck": checked,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "binding": False,  # nothing inspects the kernel's functions, and that would be a tenth of the build
}
# Where a new process is not a fork, it would run this file again.
processes = os.cpu_count() if multiprocessing.get_start_method() == "fork" else 0
setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/c",
        compiler_directives=directives,
        nthreads=processes,
        shared_utility_qualified_name=SHARED,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
