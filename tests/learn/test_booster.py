"""A booster whose rate and rounds are given."""

import numpy as np
import pandas as pd
import pytest
from boosting_twin import boosted
from tables import dataset_of, mixed_table, nodes_of, saved_bytes, write

import treecli
from treecli.learn.boosting import rounds as booster
from treecli.learn.boosting.bins import bin_dataset
from treecli.learn.monitor import Monitor
from treecli.model.objectives import SQUARED_ERROR

LOSSES = [("squared_error", 0), ("absolute_error", 0), ("poisson", 0), ("log_loss", 2), ("log_loss", 4)]


def exact(frame, loss="squared_error", **options):
    criterion = "entropy" if loss == "log_loss" else loss
    return treecli.fit(frame, "y", **{"criterion": criterion, "learning_rate": 0.3, "n_trees": 6, "cv": 0} | options)


def outputs_of(model, frame):
    return model.predict_proba(frame) if model.classes else model.predict(frame)[:, None]


def coarse_table(seed, loss, classes, rows=500, gaps=0.0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.integers(0, [3, 12, 30, 60], (rows, 4)) / 4, columns=list("abcd"))
    signal = np.sin(frame["b"] * 2) + frame["a"] * frame["c"] / 3 + random.normal(0, 0.5, rows)
    y = pd.qcut(signal, classes, labels=False) if classes else signal
    y = random.gamma(3, np.exp(signal / 2)) if loss == "poisson" else y
    return frame.mask(random.random(frame.shape) < gaps).assign(y=y, w=random.uniform(0.5, 2, rows))


@pytest.mark.parametrize("limits", [{}, {"l2": 3.0, "max_leaf_nodes": 5, "min_samples_leaf": 7}, {"max_depth": 2}])
@pytest.mark.parametrize(("loss", "classes"), LOSSES)
def test_it_is_its_plain_twin_with_gaps_and_weights(loss, classes, limits):
    frame = coarse_table(1, loss, classes, 300, gaps=0.1)
    if loss == "absolute_error":  # a node whose signs all agree has only rounding left to split on
        limits = {"max_leaf_nodes": 6} | limits
    data = dataset_of(frame.drop(columns="w"), "classification" if classes else None).reweighted(frame["w"].to_numpy())
    found = outputs_of(exact(frame, loss, weight="w", n_trees=4, **limits), frame)
    assert found == pytest.approx(boosted(data, loss, 4, 0.3, **limits), abs=1e-8)


@pytest.mark.parametrize(("loss", "classes"), LOSSES)
def test_it_finds_the_best_set_of_categories(loss, classes):
    frame = coarse_table(2, loss, classes, 900, gaps=0.1)[["a", "b", "y", "w"]]
    frame["b"] = (frame["b"] * 2 // 1).map("kind {}".format, na_action="ignore")
    data = dataset_of(frame.drop(columns="w"), "classification" if classes else None).reweighted(frame["w"].to_numpy())
    limits = {"max_leaf_nodes": 4, "min_samples_leaf": 1}
    found = outputs_of(exact(frame, loss, weight="w", n_trees=3, **limits), frame)
    assert found == pytest.approx(boosted(data, loss, 3, 0.3, **limits), abs=1e-8)


@pytest.mark.parametrize(("seed", "gaps", "weighted", "l2"), [(0, 0, False, 0), (1, 0.1, True, 2.0)])
@pytest.mark.parametrize(("loss", "classes"), [pair for pair in LOSSES if pair[0] != "absolute_error"])
def test_it_predicts_as_scikit_learns_histogram_booster(loss, classes, seed, gaps, weighted, l2):
    from sklearn import ensemble
    from threadpoolctl import threadpool_limits

    frame = coarse_table(seed, loss, classes, 3000, gaps)
    frame["w"] = frame["w"] if weighted else 1.0
    rows, kind = frame[list("abcd")], "Classifier" if classes else "Regressor"
    theirs = getattr(ensemble, f"HistGradientBoosting{kind}")(loss, max_iter=25, l2_regularization=l2)
    with threadpool_limits(1):
        theirs.fit(rows, frame["y"], frame["w"])
        expected = theirs.predict_proba(rows) if classes else theirs.predict(rows)[:, None]
    ours = exact(frame, loss, weight="w", learning_rate=0.1, n_trees=25, l2=l2)
    assert outputs_of(ours, frame) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("loss", "classes"), LOSSES)
def test_the_bytes_depend_on_neither_the_threads_nor_the_room_for_histograms(loss, classes, monkeypatch):
    frame = mixed_table(0, 7000, classes).assign(w=np.random.default_rng(0).uniform(0.1, 3, 7000))
    frame["y"] = frame["y"].abs() if loss == "poisson" else frame["y"]
    options = {"weight": "w", "subsample": 0.7, "max_features": 5, "n_trees": 3, "ccp_alpha": 1e-4}
    alone = saved_bytes(exact(frame, loss, jobs=1, **options))
    for threads, room in [(2, 1 << 30), (3, 100_000), (5, 1)]:
        monkeypatch.setattr(booster, "thread_team_size", lambda data, jobs, threads=threads: threads)
        monkeypatch.setattr(booster, "_HISTOGRAM_BYTES", room)
        assert saved_bytes(exact(frame, loss, **options)) == alone


@pytest.mark.parametrize("params", [{}, {"cuts": 2, "category_rows": 30, "subsample": 0.5}])
def test_its_trees_send_every_row_where_its_bins_did(params):
    """With more values and categories than bins, and rows that it did not learn from."""
    random, frame = np.random.default_rng(0), mixed_table(3, 9000, 0)
    frame["shop"] = [f"shop {number}" for number in random.integers(0, 400, 9000)]
    frame.loc[:20, "size"] = [np.inf, -np.inf, 0.0] * 7
    data = dataset_of(frame).reweighted(random.random(9000) < 0.8)
    scores, rate = np.zeros((1, 9000)), booster.BoostParams(learning_rate=1, min_samples_leaf=2, **params)
    trees = booster.boost(bin_dataset(data, 1), SQUARED_ERROR, rate, scores, range(20), Monitor(), 1, True)
    assert data.frequent_counts.max() > 255
    walked = sum(tree.leaves.values[tree.find_leaves(data.values)] for tree in trees)
    assert walked == pytest.approx(scores[0], abs=1e-12)  # a round that is shortened rounds another way


def test_a_common_value_leaves_the_bins_to_the_others():
    values = np.r_[np.zeros(9000), np.arange(1, 1001)]
    counts = np.bincount(bin_dataset(dataset_of(pd.DataFrame({"x": values, "y": values + 0.5})), 1).by_column[0])
    assert (len(counts), counts[1], counts[2:].max()) == (256, 9000, 5)  # the last 48 values have one each


def test_a_threshold_is_short_and_a_date_is_a_day():
    days = pd.DataFrame({"d": pd.date_range("2024-01-01", periods=40, freq="2D"), "y": [0.5] * 20 + [9.5] * 20})
    assert nodes_of(exact(days, date_parts=False))[0]["threshold"] == "2024-02-09"
    assert nodes_of(exact(write("x,y / 0.1,1.5 / 0.2,2.5"), min_samples_leaf=1))[0]["threshold"] == 0.15


def test_twin_columns_share_their_importance():
    frame = coarse_table(0, "squared_error", 0).drop(columns="w")
    shares = exact(frame.assign(twin=frame["b"]), n_trees=100, learning_rate=0.02).importance()
    assert 0.35 < shares["twin"] / (shares["twin"] + shares["b"]) < 0.65


@pytest.mark.parametrize(
    "limit",
    [
        {"min_samples_split": 90},
        {"min_impurity_decrease": 0.01},
        {"ccp_alpha": 0.01},
        {"min_weight_fraction_leaf": 0.1},
        {"min_weight_fraction_leaf": 0.1, "weight": "w"},
    ],
    ids=str,
)
def test_one_whole_step_is_the_tree_that_the_same_limits_give(limit):
    frame, limits = coarse_table(4, "squared_error", 0), {"min_samples_leaf": 3, "features": list("abcd")} | limit
    step, tree = (
        exact(frame, n_trees=1, learning_rate=1, max_leaf_nodes=500, **limits),
        treecli.fit(frame, "y", **limits),
    )
    assert 2 < tree.summary()["leaves"] < 31
    assert step.predict(frame) == pytest.approx(tree.predict(frame))
    assert step.importance() == pytest.approx(tree.importance())


@pytest.mark.parametrize(("unit", "weight"), [(1e-100, 1), (1e100, 1), (1, 1e-20), (1, 1e25)])
def test_the_units_of_the_target_and_the_weights_change_nothing(unit, weight):
    frame = coarse_table(0, "squared_error", 0)
    scaled = exact(frame.assign(y=frame["y"] * unit, w=frame["w"] * weight), weight="w")
    assert scaled.predict(frame) / unit == pytest.approx(exact(frame, weight="w").predict(frame))


def test_one_huge_count_does_not_blow_up():
    frame = pd.DataFrame({"x": np.arange(5000), "y": np.r_[np.ones(4999), 1e7]})
    found = exact(frame, "poisson", learning_rate=0.5, n_trees=60, min_samples_leaf=1).predict(frame)
    assert (found[0], found[-100:].sum()) == pytest.approx((1, 1e7), rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "poisson"}, "below zero, to -1"),
        ({"criterion": "gini"}, "log loss"),
        ({"learning_rate": 0}, "above 0 and up to 1"),
        ({"subsample": 1.5}, "above 0 and up to 1"),
        ({"voting": "hard"}, "`learning_rate` is for `model='boost'`, but other options say forest"),
        ({"model": "best"}, "other options say best"),
        ({"criterion": "entropy", "weight": "x", "min_weight_fraction_leaf": 0.1}, "min_samples_leaf"),
    ],
    ids=str,
)
def test_what_a_booster_cannot_do_is_refused_in_words(options, message):
    with pytest.raises(treecli.TreecliError, match=message):
        exact(write("x,z,y / 1,1,-1 / 2,0,20"), **options)
