from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import dataset_of, mixed_table

from treecli.learn.validation.cross_validator import CrossValidator
from treecli.learn.validation.sampling import Sampling


def rows_with(labels, groups=None, times=None):
    data = dataset_of(pd.DataFrame({"x": 0, "y": labels}))
    return replace(data, groups=None if groups is None else np.unique(groups, return_inverse=True)[1], times=times)


def random_rows(seed):
    """From two units to thousands, of very uneven size, with any kind of target."""
    random = np.random.default_rng(seed)
    units = int(np.geomspace(2, 3000, 10)[seed % 10])
    sizes = np.minimum(random.zipf(2, units), 200)
    unit = random.permutation(np.repeat(np.arange(units), sizes))
    classes = [f"c{label}" for label in random.zipf(2, len(unit)) % 7]
    return unit, classes if seed % 3 else random.normal(size=len(unit)), random


def splits(cv, data, random):
    folds = [*cv.split(data).folds, cv.hold_out(data, random.uniform(0.01, 0.99))]
    return [(fold.train, fold.held_out) for fold in folds]


def test_folds_are_stratified_and_even():
    data = rows_with(np.repeat(list("abc"), [50, 9, 1]))
    counts = np.array(
        [np.bincount(data.labels[fold.held_out], minlength=3) for fold in CrossValidator(5).split(data).folds]
    )
    assert np.ptp(counts, axis=0).max() == 1
    assert set(counts.sum(axis=1)) == {12}


def test_each_row_is_held_out_once_and_trained_on_otherwise():
    folds = CrossValidator(4, seed=3).split(dataset_of(mixed_table(0, 103, classes=0))).folds
    assert set(sum(fold.held_out.astype(int) for fold in folds)) == {1}
    assert all((fold.train != fold.held_out).all() for fold in folds)


@pytest.mark.parametrize("seed", range(30))
def test_no_group_is_on_both_sides_of_any_split(seed):
    groups, labels, random = random_rows(seed)
    data, cv = rows_with(labels, groups), CrossValidator(int(random.integers(2, 12)), seed)
    for train, held_out in splits(cv, data, random):
        assert train.any() and held_out.any() and (train != held_out).all()
        assert not set(groups[train]) & set(groups[held_out])
    assert set(sum(fold.held_out.astype(int) for fold in cv.split(data).folds)) == {1}
    assert len(cv.split(data).folds) == min(cv.fold_count, data.group_count)
    draws = pd.Series(Sampling().counts(data, seed)).groupby(groups)
    assert (draws.nunique().max(), draws.first().sum()) == (1, data.group_count)


@pytest.mark.parametrize("seed", range(30))
def test_no_training_row_is_as_late_as_a_row_that_it_predicts(seed):
    times, labels, random = random_rows(seed)
    data, cv = rows_with(labels, times=times * 1.0), CrossValidator(int(random.integers(2, 12)), seed)
    for train, held_out in splits(cv, data, random):
        assert (train == (times < times[held_out].min())).all() and train.any()
        assert not set(times[held_out]) & set(times[~held_out])
    folds = cv.split(data).folds
    assert len(folds) == min(cv.fold_count, len(set(times)) - 1)
    assert (sum(fold.held_out.astype(int) for fold in folds) == ~folds[0].train).all()
    for at, fold in enumerate(folds):
        assert all(fold.train[folds[other].held_out].all() for other in folds[at].selection_folds)


def test_spans_of_time_have_as_equal_rows_as_the_times_allow():
    def held_out_rows(times):
        folds = CrossValidator().split(rows_with(np.arange(len(times)) * 0.5, times=times * 1.0)).folds
        return [fold.held_out.sum() for fold in folds]

    assert held_out_rows(np.arange(600)) == [100] * 5
    assert held_out_rows(np.r_[np.zeros(900), np.arange(1, 101)]) == [20] * 5


@pytest.mark.parametrize("count", [60, 600, 20_000])
def test_groups_are_dealt_evenly_by_rows_and_by_class(count):
    random = np.random.default_rng(count)
    groups = np.repeat(np.arange(count), random.integers(1, 9, count))
    rare = np.isin(groups, np.arange(20)) & (np.diff(groups, prepend=-1) > 0)
    data = rows_with(np.where(rare, "rare", np.where(groups % 3, "a", "b")), groups)
    totals = np.bincount(data.labels)
    for held_out in (fold.held_out for fold in CrossValidator().split(data).folds):
        assert held_out.mean() == pytest.approx(0.2, abs=0.01)
        assert np.bincount(data.labels[held_out]) / totals == pytest.approx(0.2, abs=0.03)
    held_out = CrossValidator().hold_out(data, 0.3).held_out
    assert np.bincount(data.labels[held_out]) / totals == pytest.approx(0.3, abs=0.03)


def test_the_other_folds_make_room_for_one_huge_group():
    groups = np.r_[np.zeros(4000), np.arange(1, 6001)]
    folds = CrossValidator().split(rows_with(np.arange(10_000) % 2, groups)).folds
    assert sorted(fold.held_out.sum() for fold in folds) == pytest.approx([1500] * 4 + [4000], abs=15)


def test_the_seed_deals_groups_anew():
    data = rows_with(np.arange(820) % 2, np.repeat(np.arange(40), np.arange(1, 41)))
    assert len({CrossValidator(seed=seed).hold_out(data, 0.3).held_out.tobytes() for seed in range(5)}) == 5


@pytest.mark.parametrize("seed", range(5))
def test_a_class_of_one_group_is_trained_on(seed):
    groups = np.repeat(np.arange(12), 3)
    data = rows_with(np.where(groups == 4, "rare", "usual"), groups)
    assert CrossValidator(seed=seed).hold_out(data, 0.8).train[groups == 4].all()


def test_a_trial_takes_whole_groups_if_they_are_small_and_can_always_be_parted():
    labels, cv = np.arange(5000) % 2, CrossValidator()
    small = np.arange(5000) // 5
    assert set(np.bincount(small[cv.subsample(rows_with(labels, small), 1000)])) == {0, 5}
    lopsided = (np.arange(5000) == 7) * 1.0
    for data in (rows_with(labels, lopsided), rows_with(labels, times=lopsided)):
        rows = cv.subsample(data, 100)
        assert (len(rows) <= 102, cv.most_folds(data.take(rows)) > 0) == (True, True)
