"""A twig is what splitting its nodes one by one would give."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from oracle import Oracle
from tables import dataset_of
from trials import grown, questions

from treecli.kernel.criteria import criterion_named
from treecli.kernel.layout import SplitKind
from treecli.learn.grow import grow_tree
from treecli.learn.monitor import Monitor
from treecli.learn.ranked import rank
from treecli.learn.tree_params import TreeParams

TARGETS = {
    "smooth": lambda random, rows: random.normal(size=rows),
    "tied": lambda random, rows: random.integers(0, 3, rows) + 0.5,
    "offset": lambda random, rows: 1e9 + random.integers(0, 50, rows) / 8,
    "outliers": lambda random, rows: random.normal(size=rows) * 10.0 ** random.choice([-6, 0, 0, 6], rows),
}


@pytest.mark.parametrize("limits", [{}, {"max_depth": 7}, {"min_samples_split": 4}], ids=str)
@pytest.mark.parametrize("kind", TARGETS)
def test_twigs_change_no_node(kind, limits, monkeypatch):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({f"x{levels}": random.integers(0, levels, 900) / 7 for levels in (2, 6, 40, 10**6)})
    frame["y"] = TARGETS[kind](random, 900)
    for weights in (1, random.integers(1, 4, 900), random.uniform(0.1, 3, 900)):
        with_twigs = grown(frame.assign(w=weights), "squared_error", **limits)
        with monkeypatch.context() as patch:
            patch.setattr(TreeParams, "_suits_twigs", lambda self, columns: False)
            assert grown(frame.assign(w=weights), "squared_error", **limits) == with_twigs


@pytest.mark.parametrize("kind", TARGETS)
def test_a_twig_of_very_unlike_weights_is_the_oracles(kind):
    """Not the general search's, whose rounding can then give an exact tie to a later column."""
    for seed in range(25):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame({f"x{levels}": random.integers(0, levels, 8) / 7 for levels in (3, 6, 40)})
        frame["y"], frame["w"] = TARGETS[kind](random, 8), 10 ** random.uniform(-2, 2, 8)
        assert questions(grown(frame, "squared_error")) == Oracle(frame, "squared_error").grow(), seed


def test_a_twig_draws_evenly_from_the_columns_that_vary_and_ends_in_pure_leaves():
    x = np.arange(8.0)
    data = rank(dataset_of(pd.DataFrame({"a": x, "b": x, "c": x // 4, "d": x, "y": x**1.5}))).take(np.arange(4))
    params = TreeParams(criterion=criterion_named("squared_error"), max_features=1)
    trees = [grow_tree(data, params, Monitor(), seed=seed) for seed in range(400)]
    asked = Counter(
        feature for tree in trees for feature in tree.nodes["feature"][tree.nodes["kind"] != SplitKind.LEAF]
    )
    assert {tree.leaf_count for tree in trees} == {4}
    assert sorted(asked) == [0, 1, 3]
    assert min(asked.values()) > 340
