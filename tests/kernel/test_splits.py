"""Every search against the brute-force oracle."""

import numpy as np
import pandas as pd
import pytest
from oracle import Oracle
from tables import dataset_of, nodes_of, plain_tree
from trials import CRITERIA, answers_yes, grown, questions, random_table

import treecli
from treecli.kernel.criteria import criterion_named
from treecli.learn import ranked
from treecli.learn.grow import grow_tree
from treecli.learn.monitor import Monitor
from treecli.learn.tree_params import TreeParams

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
    """Covers the sorted scan, the marked table, the count table, the counting sort and the stop at a perfect split."""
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
def test_bins_by_row_and_parting_by_bins_find_the_oracles_split(criterion, levels, monkeypatch):
    monkeypatch.setattr(ranked, "BINS_IN_CACHE", 0)
    frame = random_table(np.random.default_rng(0), 1400, criterion, levels, classes=2)
    frame.loc[::11, "a"] = np.nan
    assert questions(grown(frame, criterion, max_depth=3)) == Oracle(frame, criterion, max_depth=3).grow()


@pytest.mark.parametrize("criterion", ["entropy", "squared_error"])
def test_gathering_a_nodes_bins_for_all_columns_changes_no_split(criterion, monkeypatch):
    frame = random_table(np.random.default_rng(1), 3000, criterion, 10**6, categories=5)
    frame = frame.assign(**{f"x{at}": np.random.default_rng(at).integers(0, 7**at, 3000) for at in range(1, 8)})
    usual = grown(frame, criterion, max_depth=6)
    monkeypatch.setattr(ranked, "BINS_IN_CACHE", 0)
    assert grown(frame, criterion, max_depth=6) == usual


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_fetching_ranks_early_changes_no_forest(criterion, monkeypatch):
    frame = random_table(np.random.default_rng(2), 600, criterion, 10**6)
    settings = {"n_trees": 3, "max_features": 2, "min_samples_leaf": 1, "criterion": criterion, "cv": 0}
    usual = treecli.fit(frame, "y", **settings).predict(frame)
    monkeypatch.setattr(ranked, "BINS_IN_CACHE", 0)
    assert list(treecli.fit(frame, "y", **settings).predict(frame)) == list(usual)


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_crowded_bins_totalled_in_halves_find_the_oracles_split(criterion):
    for seed in range(6):
        frame = random_table(np.random.default_rng(seed), 300 + seed, criterion, levels=6, classes=2)
        assert questions(grown(frame, criterion, max_depth=4)) == Oracle(frame, criterion, max_depth=4).grow(), seed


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


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_a_few_rows_of_a_column_of_many_values_are_split_as_they_would_be_alone(criterion):
    """Alone their ranks fit the marked table, and otherwise they are sorted."""
    data = dataset_of(random_table(np.random.default_rng(3), 6000, criterion, 10**6, classes=2).drop(columns="w"))
    params, whole = TreeParams(criterion=criterion_named(criterion)), ranked.rank(data)
    for rows in np.arange(600).reshape(-1, 24):
        alone, among = (grow_tree(part, params, Monitor()) for part in (ranked.rank(data.take(rows)), whole.take(rows)))
        assert np.array_equal(alone.nodes["threshold"], among.nodes["threshold"], equal_nan=True)
    assert whole.distinct.min() > 4096
