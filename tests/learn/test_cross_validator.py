import numpy as np
import pandas as pd
from tables import dataset_of, mixed_table

from treecli.learn.cross_validator import CrossValidator


def test_folds_are_stratified_and_even():
    data = dataset_of(pd.DataFrame({"x": 0, "y": np.repeat(list("abc"), [50, 9, 1])}))
    counts = np.array([np.bincount(data.labels[fold.held_out], minlength=3) for fold in CrossValidator(5).folds(data)])
    assert np.ptp(counts, axis=0).max() == 1
    assert set(counts.sum(axis=1)) == {12}


def test_each_row_is_held_out_once_and_trained_on_otherwise():
    folds = CrossValidator(4, seed=3).folds(dataset_of(mixed_table(0, 103, classes=0)))
    assert set(sum(fold.held_out.astype(int) for fold in folds)) == {1}
    assert all((fold.train != fold.held_out).all() for fold in folds)
