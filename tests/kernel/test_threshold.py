import math

import numpy as np
import pandas as pd
from oracle import threshold_between
from tables import nodes_of, plain_tree

from treecli.kernel.common.threshold import number_threshold


def test_thresholds_are_what_printing_and_reading_back_gives():
    random = np.random.default_rng(0)
    pairs = [
        (1e308, math.inf),
        (-math.inf, 3.0),
        (-1.0, 1.0),
        (1.0, math.nextafter(1, 2)),
        (1e-300, 2e-300),
        (1e308, 1.7e308),
    ]
    for _ in range(20_000):
        digits, scale = random.integers(1, 17), 10.0 ** random.integers(-12, 14)
        below = random.normal() * scale
        above = below + scale * 10 ** random.uniform(-15, 1)
        pairs.append((float(f"{below:.{digits}g}"), float(f"{above:.{digits}g}")))
    for below, above in pairs:
        if below < above:
            assert number_threshold(below, above) == threshold_between(below, above), (below, above)


def test_dates_split_at_the_coarsest_moment_in_the_gap():
    for moments, threshold in [
        (["2024-01-01", "2024-01-04"], "2024-01-02"),
        (["2024-01-01 10:00", "2024-01-01 10:01"], "2024-01-01T10:00:30"),
        (["1960-01-01 10:00:00.2", "1960-01-01 10:00:00.3"], "1960-01-01T10:00:00.250000"),
    ]:
        assert nodes_of(plain_tree(pd.DataFrame({"d": moments, "y": ["a", "b"]})))[0]["threshold"] == threshold
