import numpy as np
import pandas as pd
import pytest

from treecli.kernel.tree.rank import write_ranks


@pytest.mark.parametrize("rows", [1, 7, 60, 3000])
def test_leading_bits_give_the_ranks_of_a_plain_sort(rows):
    random = np.random.default_rng(rows)
    extremes = [0.0, -0.0, 5e-324, -5e-324, np.inf, -np.inf, np.nan, -np.nan, 1e308, 1.0]
    neighbours = 1 + random.integers(0, 2 ** random.integers(1, 50, rows)) * 2.0**-52
    values = np.array(
        [
            random.normal(size=rows),
            random.choice(extremes, rows),
            neighbours * random.choice([-1, 1, 1e300], rows),
            np.full(rows, np.nan),
        ]
    )
    ranks, bins, distinct = np.empty((4, rows), np.int32), np.empty((4, rows), np.uint8), np.empty(4, np.int32)
    write_ranks(values, ranks, bins, distinct)
    assert ranks.tolist() == pd.DataFrame(values).rank(axis=1, method="dense").fillna(0).to_numpy().tolist()
    assert distinct.tolist() == ranks.max(axis=1).tolist()
    assert (np.diff(np.take_along_axis(bins.astype(int), ranks.argsort(), 1)) >= 0).all()
