"""The kernel's constants and node layout as Python sees them; structs.pxd is the C side."""

from enum import IntEnum

import numpy as np


class Ask(IntEnum):
    LEAF = 0
    THRESHOLD = 1
    IS_MISSING = 2
    FEW_CATEGORIES = 3
    MANY_CATEGORIES = 4


COLUMN_KINDS = {"numeric": 0, "date": 1, "categorical": 2}
CRITERIA = {"squared_error": 0, "gini": 1, "entropy": 2}
MASK_BITS = 32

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
