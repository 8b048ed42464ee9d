"""What bins and Newton steps could cost a booster, and do not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import dataset_of, saved_bytes

import treecli
from treecli.learn.boosting import rounds as booster
from treecli.learn.boosting.bins import bin_dataset
from treecli.learn.monitor import Monitor
from treecli.model.objectives import OBJECTIVES


def stores(count, rows):
    random = np.random.default_rng(0)
    store = np.arange(rows) % count
    sales = random.choice([100, 200], count)[store] + random.normal(0, 5, rows)
    return pd.DataFrame({"store": [f"S{at}" for at in store], "x": random.random(rows), "y": sales})


def test_every_category_that_is_not_rare_can_be_named():
    frame = stores(800, 16_000)
    model = treecli.fit(frame, "y", learning_rate=0.3, n_trees=40, min_samples_leaf=5, max_features=1, cv=0)
    assert (model.predict(frame) - frame["y"]).std() < 5.5


def test_a_feature_of_several_columns_gives_the_same_bytes_on_any_threads(monkeypatch):
    frame, found = stores(600, 12_000), set()
    for threads in (1, 2, 3):
        monkeypatch.setattr(booster, "thread_team_size", lambda data, jobs, threads=threads: threads)
        options = {"learning_rate": 1, "n_trees": 9, "subsample": 0.05, "min_samples_leaf": 1, "max_features": 1}
        found.add(saved_bytes(treecli.fit(frame, "y", increasing="x", cv=0, **options)))
    assert len(found) == 1


@pytest.mark.parametrize("rows", [slice(0, 48), slice(-48, None), slice(-7, None)], ids=str)
def test_the_rows_at_either_end_of_a_column_can_be_cut_off_exactly(rows):
    frame = pd.DataFrame({"x": np.sort(np.random.default_rng(0).lognormal(4, 1, 20_000)), "y": "usual"})
    frame.iloc[rows, 1] = "far"
    model = treecli.fit(frame, "y", learning_rate=0.5, n_trees=10, min_samples_leaf=1, cv=0)
    assert model.predict(frame).tolist() == frame["y"].tolist()


@pytest.mark.parametrize("params", [{}, {"subsample": 0.1}, {"monotonic_cst": (1, -1)}], ids=str)
@pytest.mark.parametrize(
    ("criterion", "classes"),
    [("entropy", 2), ("entropy", 12), ("poisson", 0), ("squared_error", 0), ("absolute_error", 0)],
)
def test_no_round_raises_the_training_loss(criterion, classes, params):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"p": random.random(400), "q": random.random(400)})
    y = np.exp(6 * frame["p"] * random.random(400))
    frame["y"] = np.minimum(y // (40 / classes), classes - 1) if classes else y
    data = dataset_of(frame, "classification" if classes else None).reweighted(random.uniform(0.5, 2, 400))
    loss, bins = OBJECTIVES[criterion].for_boosting(data), bin_dataset(data, 1)
    settings = replace(booster.BoostParams(learning_rate=1, min_samples_leaf=1), **params)
    scores = np.tile(np.array(loss.start(data))[:, None], data.rows)
    added, losses = scores.copy(), [data.weights @ loss.of_scores(data.targets, scores.T)]
    for at in range(25):
        for tree in booster.boost(bins, loss, settings, scores, range(at, at + 1), Monitor(), keeps_trees=True):
            added[tree.leaves.adds_to] += tree.leaves.values[tree.find_leaves(data.values)]
        losses.append(data.weights @ loss.of_scores(data.targets, scores.T))
    assert np.diff(losses).max() <= 1e-9 * losses[0]
    assert losses[-1] < losses[0]
    assert added == pytest.approx(scores)


def test_thirty_classes_do_not_diverge():
    random, label = np.random.default_rng(0), np.arange(1500) % 30
    frame = pd.DataFrame({"p": random.normal(label % 20, 0.15), "q": random.normal(label // 20, 0.15)})
    frame["y"] = [f"k{at}" for at in label]
    assert (treecli.fit(frame, "y", learning_rate=0.3, n_trees=50, cv=0).predict(frame) == frame["y"]).mean() > 0.97


def test_a_chosen_booster_never_goes_below_a_target_that_stops_at_zero():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((600, 3)), columns=list("pqr"))
    frame["y"] = random.poisson(200 * frame["r"]) * (np.minimum(frame["p"], frame["q"]) > 0.5)
    model = treecli.fit(frame, "y", model="boost", n_trees=30)
    found = model.predict(frame)
    assert found.min() == 0
    assert min(model.explain(frame, int(row) + 1)["output"] for row in np.flatnonzero(found == 0)[:5]) < 0
    assert treecli.fit(frame.assign(y=frame["y"] - 1), "y", model="boost", n_trees=30).predict(frame).min() < -1
