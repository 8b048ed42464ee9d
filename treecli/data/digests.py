"""A 64-bit hash of each row."""

import numpy as np
from numpy.typing import NDArray

from treecli.arrays import Floats


def digests(values: Floats, start: NDArray[np.uint64] | None = None) -> NDArray[np.uint64]:
    """Of each row of features by rows. Equal rows have equal digests, and others do with a chance of 2**-64."""
    digest = np.zeros(values.shape[1], np.uint64) if start is None else start.copy()
    for column in values:
        digest += np.where(np.isnan(column), np.nan, column + 0.0).view(np.uint64)  # one NaN, and one zero
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # as SplitMix64 mixes
            digest ^= digest >> np.uint64(30)
            digest *= np.uint64(multiplier)
    return digest
