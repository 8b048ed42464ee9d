"""How large a forest's leaves grow, and how it holds large trees."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import dataset_of, mixed_table, saved_bytes

import treecli
from treecli.learn.forest import learner as forest
from treecli.learn.forest.tuning import Grid, cross_loss
from treecli.learn.tree.params import TreeParams
from treecli.learn.validation.nested_split import HeldOut
from treecli.model.objectives import OBJECTIVES

PARAMS, GRID = TreeParams(objective=OBJECTIVES["gini"]), Grid.of(9, (1, 3, 10), None, None, None)


def with_positives(count):
    return dataset_of(pd.DataFrame({"x": np.arange(8000) % 7, "y": np.where(np.arange(8000) < count, "a", "b")}))


@pytest.mark.parametrize(
    ("best", "positives", "chosen"), [(3, 4000, 3), (100, 4000, 100), (900, 4000, 300), (900, 500, 30)]
)
def test_leaves_grow_while_that_pays_and_stay_small_beside_the_rarest_class(best, positives, chosen):
    def loss_of(params):
        return 1 + abs(np.log(params.min_samples_leaf / best))

    assert GRID.search(PARAMS, loss_of, with_positives(positives)).min_samples_leaf == chosen


@pytest.mark.parametrize(("losses", "chosen"), [({9: 1, 6: 1.01, 3: 0.9}, 3), ({9: 1, 6: 1.1}, 9)])
def test_fewer_columns_are_tried_until_they_are_clearly_worse(losses, chosen):
    assert GRID.search(PARAMS, lambda params: losses[params.max_features], with_positives(9)).max_features == chosen


@pytest.mark.parametrize(
    ("pilots", "best", "chosen"), [(10, 1000, 10), (100, 5000, 1000), (100, 300, 300), (30, 1, 10)]
)
def test_a_large_leaf_is_checked_on_all_the_rows(pilots, best, chosen):
    def loss_of(params):
        return 1 + abs(np.log(params.min_samples_leaf / best))

    assert GRID.resized(replace(PARAMS, min_samples_leaf=pilots), 10, loss_of).min_samples_leaf == chosen


def test_the_cross_loss_of_two_noisy_forests_is_that_of_their_common_part():
    random, data = np.random.default_rng(0), with_positives(2000)
    noisy = [np.array([0.25, 0.75]) + random.normal(0, 0.3, (8000, 1)) * [1, -1] for _ in range(2)]
    noisy[0][::9] = np.nan
    assert cross_loss(data, *(HeldOut("oob", own.__getitem__) for own in noisy)) == pytest.approx(0.375, abs=0.015)


def test_a_noisy_target_gets_large_leaves_and_keeps_its_signal(monkeypatch):
    monkeypatch.setattr(forest, "_PILOT_ROWS", 2000)
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((8000, 2)), columns=list("ab"))
    frame["y"] = np.where(random.random(8000) < np.where(frame.a < 0.5, 0.3, 0.7), "yes", "no")
    summary = treecli.fit(frame, "y", n_trees=30).summary()
    assert summary["options"]["min_samples_leaf"] >= 100 and summary["scores"]["oob"]["accuracy"] > 0.68


@pytest.mark.parametrize("classes", [0, 3])
def test_a_forest_whose_trees_wait_packed_is_the_same_forest(classes, monkeypatch):
    frame, options = mixed_table(0, 600, classes), {"n_trees": 25, "max_features": 2, "min_samples_leaf": 1}
    usual = saved_bytes(treecli.fit(frame, "y", **options))
    monkeypatch.setattr(forest, "_MOST_UNPACKED_LEAVES", 0)
    assert saved_bytes(treecli.fit(frame, "y", **options)) == usual


def test_a_loss_that_is_estimated_below_zero_still_chooses_a_leaf_size():
    chosen = GRID.search(PARAMS, lambda params: abs(params.min_samples_leaf - 3) - 1, with_positives(9))
    assert chosen.min_samples_leaf == 3
