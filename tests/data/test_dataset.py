from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import dataset_of, mixed_table

from treecli.learn.ranked import rank


def test_take_keeps_everything_about_a_row_together():
    data = dataset_of(mixed_table(0, 50))
    data = rank(replace(data, weights=np.arange(50.0), groups=np.arange(50), times=np.arange(50.0)))
    taken = data.take(np.array([7, 3]), slice(1, 3))
    assert [taken.weights.tolist(), taken.times.tolist(), taken.groups.tolist()] == [[7, 3], [7, 3], [1, 0]]
    assert taken.targets.tolist() == data.targets[[7, 3]].tolist()
    assert taken.kinds.tolist() == data.kinds[1:3].tolist()
    np.testing.assert_array_equal(taken.values, data.values[1:3, [7, 3]])
    np.testing.assert_array_equal(taken.ranks, data.ranks[1:3, [7, 3]])


def test_balancing_gives_each_class_present_the_same_weight():
    data = dataset_of(pd.DataFrame({"x": 0, "y": list("aaaabbc")}))
    assert data.reweighted(data.labels < 2).balanced().mean_output() == pytest.approx([0.5, 0.5, 0])
