"""Every search against the brute-force oracle."""

import numpy as np
import pandas as pd
import pytest
from oracle import Oracle
from tables import nodes_of, plain_tree
from trials import CRITERIA, answers_yes, grown, questions, random_table

from treecli.learn import ranked

LIMITS = [
    {},
    {"max_depth": 2},
    {"min_samples_split": 9},
    {"min_samples_leaf": 4},
    {"min_weight_fraction_leaf": 0.0712},
    {"max_leaf_nodes": 6},
    {"min_impurity_decrease": 0.0123},
]


@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("criterion", CRITERIA)
def test_small_trees_with_ties_gaps_and_weights_are_the_oracles(criterion, limits):
    for seed in range(12):
        random = np.random.default_rng(seed)
        frame = random_table(random, random.integers(6, 50), criterion, levels=random.choice([2, 5, 200]))
        assert questions(grown(frame, criterion, **limits)) == Oracle(frame, criterion, **limits).grow(), seed


@pytest.mark.parametrize("min_samples_leaf", [1, 45])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_bounded_bins_and_radix_sorts_find_the_oracles_split(criterion, min_samples_leaf):
    limits = {"max_depth": 3, "min_samples_leaf": min_samples_leaf}
    for seed in range(5):
        frame = random_table(np.random.default_rng(seed), 420, criterion, levels=3000)
        assert questions(grown(frame, criterion, **limits)) == Oracle(frame, criterion, **limits).grow(), seed


@pytest.mark.parametrize("levels", [9, 100_000])
@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_row_major_bins_find_the_oracles_split(criterion, levels, monkeypatch):
    monkeypatch.setattr(ranked, "BINS_IN_CACHE", 0)
    frame = random_table(np.random.default_rng(0), 1400, criterion, levels, classes=2)
    frame.loc[::11, "a"] = np.nan
    assert questions(grown(frame, criterion, max_depth=3)) == Oracle(frame, criterion, max_depth=3).grow()


@pytest.mark.parametrize("limits", LIMITS[:5], ids=str)
@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_split_among_categories_gains_as_much_as_the_oracles(criterion, limits):
    """Subsets can tie in ways that no rule settles, so this follows the kernel's own tree and checks each gain."""
    for seed in range(6):
        random = np.random.default_rng(seed)
        frame = random_table(random, 45, criterion, levels=3, categories=random.integers(2, 7))
        oracle, nodes, rows_at = (
            Oracle(frame, criterion, **limits),
            grown(frame, criterion, **limits),
            {0: np.arange(45)},
        )
        for node in nodes:
            rows = rows_at[node["id"]]
            best = oracle.best_split(rows, node["depth"])
            assert (node["rows"], node["impurity"]) == (len(rows), pytest.approx(oracle.impurity(rows), abs=1e-12))
            assert (best is None) == ("feature" not in node)
            if best:
                yes = answers_yes(node, frame.iloc[rows])
                assert oracle.gain(rows, yes) == pytest.approx(best[0], abs=1e-9)
                if "categories" in node:
                    assert oracle.weights[rows[yes]].sum() <= oracle.weights[rows[~yes]].sum() + 1e-9
                rows_at |= {node["yes"]: rows[yes], node["no"]: rows[~yes]}


@pytest.mark.parametrize("targets", [["a", "b"], [0.5, 7.5]])
def test_a_perfect_split_of_a_few_rows_is_found_on_the_edge_of_a_bin_too(targets):
    x = np.arange(3000) % 1500
    for count in [*range(1, 14), *range(1487, 1500)]:
        root = nodes_of(plain_tree(pd.DataFrame({"x": x, "y": np.where(x < count, *targets)})))[0]
        assert root["threshold"] == count - 0.5


def test_many_categories_and_classes_are_ordered_so_that_like_goes_with_like():
    codes = np.arange(1200) % 60
    model = plain_tree(pd.DataFrame({"t": [f"k{code}" for code in codes], "y": [f"c{code % 4}" for code in codes]}))
    assert model.summary()["leaves"] == 4


def test_rare_categories_are_never_listed():
    towns = ["big"] * 100 + ["other"] * 10 + [f"rare{number % 40}" for number in range(80)]
    root = nodes_of(plain_tree(pd.DataFrame({"town": towns, "y": ["a"] * 100 + ["b"] * 90})))[0]
    assert root["categories"] == ["big"]


def whole_weights_table(seed, rows, classes, levels):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.integers(0, levels, (rows, 3)) / 7, columns=list("abc"))
    signal = np.sin(frame.a * 40 / levels) + frame.b / levels + random.normal(0, random.choice([0.1, 1, 5]), rows)
    shares = np.r_[0, np.sort(random.random(classes - 1) ** random.choice([1, 4])) * 0.9 + 0.05, 1]
    frame["y"] = [f"c{at}" for at in pd.qcut(signal, shares, labels=False, duplicates="drop")]
    return frame.assign(w=random.integers(1, random.choice([2, 4, 900]), rows))


@pytest.mark.parametrize("limits", [{}, {"min_samples_leaf": 23}, {"min_weight_fraction_leaf": 0.0712}], ids=str)
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_class_bins_find_the_oracles_split(criterion, limits):
    for seed, (classes, levels) in enumerate([(2, 3000), (3, 12), (5, 3000), (9, 200)]):
        frame, deep = whole_weights_table(seed, 400, classes, levels), limits | {"max_depth": 3}
        assert questions(grown(frame, criterion, **deep)) == Oracle(frame, criterion, **deep).grow(), seed


@pytest.mark.parametrize("levels", [5, 240, 900, 10**6])
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_counting_whole_weights_grows_the_tree_that_sweeping_their_quarters_does(criterion, levels):
    for seed, classes in enumerate([2, 3, 7, 20]):
        frame, limits = whole_weights_table(seed, 5000, classes, levels), {"min_samples_leaf": 1 + 4 * (seed % 2)}
        counted, swept = (grown(rows, criterion, **limits) for rows in (frame, frame.assign(w=frame.w / 4)))
        assert questions(counted) == questions(swept), classes
