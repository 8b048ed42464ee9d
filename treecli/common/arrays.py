"""Names for the types of arrays and of a class's label."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
Label = bool | int | float | str

OUTPUTS_AT_A_TIME = 1 << 23  # rows times classes: 64 MB


def row_slices(rows: int, output_count: int, most_outputs: int | None = None) -> Iterator[slice]:
    """All the rows, in as few runs as keep one run's outputs small. There is always a first."""
    size = max((most_outputs or OUTPUTS_AT_A_TIME) // output_count, 1)
    return (slice(first, min(first + size, rows)) for first in range(0, max(rows, 1), size))
