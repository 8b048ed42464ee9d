"""Each shortcut is taken where it should be, and grows the tree that sorting alone does, ties and all."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from oracle import Oracle
from tables import dataset_of
from trials import grown, questions

from treecli.kernel.common.dtypes import Shortcut
from treecli.kernel.tree.builder import TreeBuilder
from treecli.learn import ranked
from treecli.learn.monitor import Monitor
from treecli.learn.tree.grow import grow_tree
from treecli.learn.tree.params import TreeParams
from treecli.model.objectives import OBJECTIVES, SQUARED_ERROR

TARGETS = {
    "smooth": lambda random, rows: random.normal(size=rows),
    "tied": lambda random, rows: random.integers(0, 3, rows) + 0.5,
    "offset": lambda random, rows: 1e9 + random.integers(0, 50, rows) / 8,
    "outliers": lambda random, rows: random.normal(size=rows) * 10.0 ** random.choice([-6, 0, 0, 6], rows),
}
WEIGHTS = {
    "equal": lambda random, rows: np.ones(rows),
    "whole": lambda random, rows: random.integers(1, 4, rows) * 1.0,
    "fractional": lambda random, rows: random.uniform(0.1, 3, rows),
    "very unlike": lambda random, rows: 10 ** random.uniform(-2, 2, rows),
}


def tied_columns(random, rows, levels):
    """Each column comes again reversed, so that every cut has an exact tie in a later column."""
    frame = pd.DataFrame({f"x{count}": random.integers(0, count, rows) / 7 for count in levels})
    return frame.join(-frame.add_prefix("reversed_"))


def assert_changes_nothing(shortcut, frame, weights, criterion, **limits):
    data = ranked.rank(replace(dataset_of(frame, None if frame["y"].dtype == "str" else "regression"), weights=weights))
    trees = []
    for allowed in (shortcut, Shortcut(0)):
        builder = TreeBuilder(data.targets, data.weights)
        params = TreeParams(objective=OBJECTIVES[criterion], shortcuts=allowed, **limits)
        trees.append(grow_tree(data, params, Monitor(), builder=builder))
        assert builder.shortcuts_taken == allowed
    for name in trees[0].nodes.dtype.names:
        np.testing.assert_array_equal(*(tree.nodes[name] for tree in trees))


@pytest.mark.parametrize(
    "limits", [{}, {"min_samples_leaf": 7}, {"max_features": 2, "cardinality_penalty": True}], ids=str
)
@pytest.mark.parametrize(
    ("shortcut", "criterion", "classes"),
    [
        (Shortcut.COUNT_TABLE, "gini", 2),
        (Shortcut.COUNT_TABLE, "squared_error", 0),
        (Shortcut.BOUNDED_BINS, "gini", 2),
        (Shortcut.BOUNDED_BINS, "squared_error", 0),
        (Shortcut.CLASS_BINS, "gini", 7),
        (Shortcut.CLASS_BINS, "entropy", 2),
        (Shortcut.ROW_MAJOR_BINS, "poisson", 0),
        (Shortcut.BOUNDED_DEVIANCE, "poisson", 0),
        (Shortcut.TALLIES, "gini", 2),
        (Shortcut.TALLIES | Shortcut.COUNT_TABLE | Shortcut.BOUNDED_BINS, "gini", 2),
    ],
)
def test_a_shortcut_is_taken_and_changes_no_node(shortcut, criterion, classes, limits, monkeypatch):
    monkeypatch.setattr(ranked, "BINS_IN_CACHE", 0)
    random = np.random.default_rng(0)
    frame = tied_columns(random, 2000, (6, 200, 900, 10**6))
    frame.loc[::11, "x200"] = np.nan
    frame["kind"] = pd.Series(random.integers(0, 40, 2000)).map("kind {}".format).mask(random.random(2000) < 0.1)
    signal = np.sin(frame["x900"] / 9) + frame["x6"] + random.normal(size=2000)
    frame["y"] = [f"c{at}" for at in pd.qcut(signal, classes, labels=False)] if classes else signal.abs().round(1)
    assert_changes_nothing(shortcut, frame, WEIGHTS["whole"](random, 2000), criterion, **limits)


@pytest.mark.parametrize("limits", [{}, {"max_depth": 7}, {"min_samples_split": 4}], ids=str)
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("kind", TARGETS)
def test_small_subtrees_change_no_node(kind, weights, limits):
    random = np.random.default_rng(0)
    frame = tied_columns(random, 900, (2, 6, 40, 10**6)).assign(y=TARGETS[kind](random, 900))
    assert_changes_nothing(Shortcut.SMALL_SUBTREE, frame, WEIGHTS[weights](random, 900), "squared_error", **limits)


@pytest.mark.parametrize("limits", [{}, {"min_weight_fraction_leaf": 0.01}], ids=str)
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("mean", [0.05, 2, 1e6])
def test_bounded_deviance_changes_no_node_of_rare_or_large_counts(mean, weights, limits):
    random = np.random.default_rng(0)
    frame = tied_columns(random, 900, (2, 6, 40, 10**6))
    frame = frame.mask(random.random(frame.shape) < 0.05).assign(y=random.poisson(mean * np.exp(frame["x40"] / 3)))
    assert_changes_nothing(Shortcut.BOUNDED_DEVIANCE, frame, WEIGHTS[weights](random, 900), "poisson", **limits)


@pytest.mark.parametrize("kind", TARGETS)
def test_a_small_subtree_of_very_unlike_weights_is_the_oracles_and_the_general_searchs(kind):
    for seed in range(25):
        random = np.random.default_rng(seed)
        frame = tied_columns(random, 8, (3, 6, 40)).assign(y=TARGETS[kind](random, 8))
        weighted = frame.assign(w=WEIGHTS["very unlike"](random, 8))
        assert questions(grown(weighted, "squared_error")) == Oracle(weighted, "squared_error").grow(), seed
        assert_changes_nothing(Shortcut.SMALL_SUBTREE, frame, weighted["w"].to_numpy(), "squared_error")


def test_a_small_subtree_draws_evenly_from_the_columns_that_vary_and_ends_in_pure_leaves():
    x = np.arange(8.0)
    data = ranked.rank(dataset_of(pd.DataFrame({"a": x, "b": x, "c": x // 4, "d": x, "y": x**1.5}))).take(np.arange(4))
    params = TreeParams(objective=SQUARED_ERROR, max_features=1)
    trees = [grow_tree(data, params, Monitor(), seed=seed) for seed in range(400)]
    asked = Counter(feature for tree in trees for feature in tree.split_features)
    assert {tree.leaf_count for tree in trees} == {4}
    assert sorted(asked) == [0, 1, 3]
    assert min(asked.values()) > 340
