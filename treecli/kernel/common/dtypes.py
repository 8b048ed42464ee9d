"""The kernel's constants and structs as Python sees them. The .pxd files have the C side."""

from enum import IntEnum, IntFlag

import numpy as np


class SplitKind(IntEnum):
    LEAF = 0
    THRESHOLD = 1
    IS_MISSING = 2
    FEW_CATEGORIES = 3
    MANY_CATEGORIES = 4


class Shortcut(IntFlag):
    """Faster ways to grow the same tree. Tests and benchmarks switch them off one at a time."""

    COUNT_TABLE = 1
    BOUNDED_BINS = 2
    CLASS_BINS = 4
    SMALL_SUBTREE = 8
    ROW_MAJOR_BINS = 16
    TALLIES = 32
    BOUNDED_DEVIANCE = 64


ALL_SHORTCUTS = ~Shortcut(0)
COLUMN_KINDS = {"numeric": 0, "date": 1, "time": 1, "categorical": 2, "text": 3}  # a time is in microseconds too
MASK_BITS = 32
TALLY_BITS = 21
HAS_TERM = -1.0  # a term's value in a row that has it, and otherwise 0. Being the lower, it answers Yes
TERM_THRESHOLD = -0.5

NODE = np.dtype(
    [
        ("threshold", np.float64),
        ("feature", np.int32),
        ("no", np.int32),
        ("listed", np.uint32),
        ("kind", np.uint8),
        ("missing_yes", np.uint8),
        ("missing_seen", np.uint8),
    ],
    align=True,
)

MAX_BINS = 256
BINNED_COLUMN = np.dtype([(name, np.int32) for name in ("start", "bins", "categorical", "feature")], align=True)
SUMS = np.dtype([("gradient", np.int64), ("hessian", np.int64)], align=True)
SPAN = np.dtype([("start", np.int32), ("end", np.int32)], align=True)
TABLE_SHAPE = np.dtype(
    [(name, np.int32) for name in ("start", "height", "width", "unordered", "direction")], align=True
)
NODE_RECORD = np.dtype(
    [
        ("node", NODE),
        ("value", np.float64),
        ("weight", np.float64),
        ("impurity", np.float64),
        ("rows", np.int32),
        ("cut", np.int32),
        ("yes_bins", np.uint8, 32),
    ],
    align=True,
)
