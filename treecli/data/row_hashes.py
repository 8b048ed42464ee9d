"""A 64-bit hash of each row."""

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Floats


def row_hashes(values: Floats, start: NDArray[np.uint64] | None = None) -> NDArray[np.uint64]:
    """The hash of each row of `values`, which is features by rows. Unequal rows collide with a chance of 2**-64."""
    digest = np.zeros(values.shape[1], np.uint64) if start is None else start.copy()
    for column in values:
        digest += np.where(np.isnan(column), np.nan, column + 0.0).view(np.uint64)  # one NaN, and one zero
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # as SplitMix64 mixes
            digest ^= digest >> np.uint64(30)
            digest *= np.uint64(multiplier)
    return digest
