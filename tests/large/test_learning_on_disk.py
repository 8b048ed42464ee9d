"""Where bins lose nothing, a table on disk must give what it gives in memory."""

import math

import numpy as np
import pandas as pd
import pytest
from on_disk import coarse_table, fit_on_disk, outputs
from tables import nodes_of, saved_bytes, use_in_every_way

import treecli
from treecli.kernel.blocks.exact import add_by_group, no_sums, values_of
from treecli.learn.out_of_core import grower
from treecli.views.descriptions import facts

FIXED = {"learning_rate": 0.3, "n_trees": 5, "max_leaf_nodes": 9}
# For three classes or a least weight, memory tries every set of a few categories, and bins only those in some order.
NO_CATEGORIES = {"features": "size,age,day", "date_parts": False}


def both(frame, **options):
    options = {"cv": 0, "ignore": [] if "weight" in options else "w"} | options
    return fit_on_disk(frame, **options), treecli.fit(frame, "y", **options)


def test_exact_sums_lose_nothing_in_any_order():
    random = np.random.default_rng(0)
    values = random.normal(size=3000) * 10.0 ** random.integers(-9, 9, 3000)
    values, groups = np.r_[values, 1e200, -1e200, 0], np.zeros(3003, np.int32)
    sums = [no_sums(1), no_sums(1)]
    for own, order in zip(sums, (values, random.permutation(values)), strict=True):
        add_by_group(own, order, groups)
    assert np.array_equal(*sums)
    assert values_of(sums[0])[0] == pytest.approx(math.fsum(values), rel=1e-15)


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, {"max_depth": 4}),
        (2, {"max_leaf_nodes": 14, "criterion": "entropy", "weight": "w"}),
        (2, {"max_depth": 4, "class_weight": "balanced", "increasing": "size", "positive": "c1"}),
        (4, {"max_leaf_nodes": 12, **NO_CATEGORIES}),
        (0, {"max_depth": 5, "min_samples_leaf": 60}),
        (0, {"max_leaf_nodes": 20, "weight": "w", "min_weight_fraction_leaf": 0.03, **NO_CATEGORIES}),
        (0, {"min_impurity_decrease": 0.004, "decreasing": "size"}),
        (0, {"max_depth": 3, "criterion": "poisson"}),
        (0, {"max_depth": 3, "exposure": "w", "ignore": []}),
        (0, {"max_depth": 5, "ccp_alpha": 0.01}),
    ],
)
def test_a_tree_is_the_one_that_memory_gives(classes, options):
    found, wanted = both(frame := coarse_table(0, classes=classes), **options)
    assert found.summary()["leaves"] == wanted.summary()["leaves"] > 3
    np.testing.assert_allclose(outputs(found, frame), outputs(wanted, frame), atol=1e-9)
    own, theirs = (one._trained.ensemble.stats() for one in (found, wanted))
    assert sorted(own.rows) == sorted(theirs.rows)
    np.testing.assert_allclose(np.sort(own.impurities), np.sort(theirs.impurities), atol=1e-9)


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, {}),
        (3, {"weight": "w"}),
        (2, {"class_weight": "balanced", "l2": 3, "max_depth": 3}),
        (0, {"decreasing": "size", "ccp_alpha": 0.002}),
        (0, {"exposure": "w", "ignore": []}),
        (2, {"learning_rate": 1, "min_samples_leaf": 1, "max_leaf_nodes": 30, "n_trees": 3}),
    ],
)
def test_a_fixed_booster_is_the_one_that_memory_gives(classes, options):
    found, wanted = both(frame := coarse_table(1, classes=classes), **FIXED | options)
    np.testing.assert_allclose(outputs(found, frame), outputs(wanted, frame), atol=1e-7)
    for own, theirs in zip(found._trained.ensemble.trees, wanted._trained.ensemble.trees, strict=True):
        np.testing.assert_allclose(np.sort(own.leaves.weights), np.sort(theirs.leaves.weights))


def test_no_round_raises_the_training_loss():
    frame = coarse_table(2, classes=0).drop(columns="w")
    model = fit_on_disk(frame, cv=0, learning_rate=1, n_trees=12, subsample=0.02, min_samples_leaf=1)
    ensemble, features = model._trained.ensemble, next(model._blocks(frame, treecli.api.ReadOptions()))
    steps = [tree.leaves.values[tree.find_leaves(features)] for tree in ensemble.trees]
    losses = ((ensemble.base[0] + np.cumsum(steps, axis=0) - frame["y"].to_numpy()) ** 2).sum(axis=1)
    assert (np.diff(losses) <= 1e-9).all() and losses[-1] < losses[0]


@pytest.mark.parametrize("options", [{}, FIXED | {"subsample": 0.6, "max_features": 2}, {"max_steps": 5}])
def test_the_model_does_not_depend_on_threads_blocks_files_or_the_limit(options, monkeypatch, tmp_path):
    frame, options = coarse_table(3, classes=0), {"weight": "w"} | options
    frame.to_csv("whole.csv", index=False)
    wanted = saved_bytes(fit_on_disk("whole.csv", jobs=1, **options))
    (tmp_path / "parts").mkdir()
    for number, (start, end) in enumerate([(0, 7), (7, 7), (7, 2900), (2900, 4000)]):
        frame[start:end].to_csv(f"parts/{number}.csv", index=False)
    monkeypatch.setattr("treecli.learn.out_of_core.shard.CELLS_A_BLOCK", 1 << 30)
    monkeypatch.setattr(grower, "HISTOGRAM_BYTES", 1)
    assert saved_bytes(treecli.fit("parts", "y", jobs=3, memory_limit="1MB", **options)) == wanted


def test_a_tree_is_the_same_when_there_is_no_room_to_try_splits(monkeypatch):
    wanted = saved_bytes(fit_on_disk(frame := coarse_table(4), max_leaf_nodes=30))
    monkeypatch.setattr(grower, "_TRIED_A_LEAF", 0)
    assert saved_bytes(fit_on_disk(frame, max_leaf_nodes=30)) == wanted


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("kind", ["tree", "forest", "boost", "additive", "best"])
def test_each_kind_of_model_is_about_as_good_and_is_whole(kind, classes):
    frame, new = coarse_table(5, 5000, classes), coarse_table(5, 5000, classes)[:50]
    model = fit_on_disk(frame, model=kind, weight="w", **{"n_trees": 12} if kind == "forest" else {})
    summary = model.summary()
    scores = summary["scores"]["cv"]
    assert summary["rows"] == 5000
    assert scores["accuracy"] > 0.76 if classes else scores["r2"] > (0.5 if kind == "tree" else 0.62)
    assert ("from every row" if kind != "forest" else "each tree from a sample of") in facts(model._trained)["On disk"]
    model.save("model.joblib")
    use_in_every_way(treecli.load("model.joblib"), new)


@pytest.mark.parametrize("options", [{"max_depth": 2}, FIXED, {"model": "additive"}])
def test_an_effect_in_rows_that_the_sample_lacks_is_learned(options, monkeypatch):
    monkeypatch.setattr("treecli.learn.pipeline.large.survey.SAMPLE_ROWS", 200)
    frame = coarse_table(6, 12_000, 0).assign(shop="usual")
    frame.loc[frame.index[-25:], ["shop", "y"]] = "new", 9.0
    model = fit_on_disk(frame, criterion="squared_error", not_na="9", **options)
    assert model.predict(frame[-25:]).mean() > 6
    assert nodes_of(model)[0]["rows"] == 12_000


@pytest.mark.parametrize("options", [{"max_leaf_nodes": 8}, FIXED, {"model": "additive"}, {"n_trees": 5}])
def test_any_of_hundreds_of_categories_can_be_named(options):
    random = np.random.default_rng(7)
    shops = random.integers(0, 300, 12_000)
    frame = pd.DataFrame({"shop": [f"s{one}" for one in shops], "y": (shops % 2) + random.normal(0, 0.1, 12_000)})
    errors = fit_on_disk(frame, cv=0, **options).predict(frame) - shops % 2
    assert abs(errors).max() < 0.25


def test_boosting_stops_early_on_noise_and_a_tree_is_pruned_to_a_leaf():
    frame = coarse_table(8).assign(y=np.random.default_rng(0).permutation(["a", "b"] * 2000))
    assert fit_on_disk(frame, model="boost").summary()["trees"] < 15
    assert fit_on_disk(frame).summary()["leaves"] == 1


def test_equal_targets_are_not_split_whatever_their_weights():
    frame = coarse_table(9, classes=0)
    frame["y"] = np.where(frame["age"] > 20, 1000.1, 0.3)
    assert fit_on_disk(frame, weight="w", task="regression", cv=0).summary()["leaves"] == 2


def test_an_additive_model_keeps_a_direction():
    frame = coarse_table(10, classes=0)
    model = fit_on_disk(frame, model="additive", increasing="size")
    assert (np.diff(model.predict(frame.loc[[0] * 12].assign(size=np.arange(12) / 4))) >= 0).all()


def test_a_forest_of_small_leaves_gets_smaller_samples():
    frame = coarse_table(11)
    sizes = [fit_on_disk(frame, cv=0, n_trees=2, max_features=2, min_samples_leaf=least) for least in (1, 20)]
    assert [one._trained.report.out_of_core.rows_a_tree for one in sizes] == [512, 4000]


def test_a_target_of_one_class_is_always_answered():
    frame = coarse_table(12).assign(y="only")
    assert set(fit_on_disk(frame, **FIXED).predict(frame)) == {"only"}


@pytest.mark.parametrize("is_number", [True, False])
def test_many_categories_of_noise_are_not_asked_about_where_the_rows_are_noisiest(is_number):
    random = np.random.default_rng(13)
    kind, noise = random.integers(0, 4, 20_000), random.normal(size=20_000)
    frame = pd.DataFrame({"kind": kind, "shop": [f"s{one}" for one in random.integers(0, 200, 20_000)]})
    frame["y"] = 10 * kind + noise * (1 + 20 * (kind == 0)) if is_number else kind + 2 * noise > 1
    assert fit_on_disk(frame, cv=0, ccp_alpha=1e-9).importance(impurity=True)["shop"] == 0
