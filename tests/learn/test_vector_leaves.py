"""A booster of many classes, with one tree a round for all of them."""

from itertools import cycle

import numpy as np
import pandas as pd
import pytest
from tables import dataset_of, mixed_table, nodes_of, saved_bytes, use_in_every_way, vector_booster

import treecli
from treecli.learn.boosting import rounds
from treecli.learn.boosting.bins import bin_dataset
from treecli.learn.boosting.presets import FixedParams, settings_to_try, single_setting
from treecli.learn.monitor import Monitor
from treecli.model.links import LINKS
from treecli.model.objectives import GINI


@pytest.mark.parametrize("classes", [3, 8, 19])
def test_each_leaf_takes_a_newton_step_for_every_class(classes):
    data = dataset_of(mixed_table(0, 900, classes))
    data = data.reweighted(np.random.default_rng(0).choice([0, 0.5, 2], data.rows))
    params = rounds.BoostParams(max_step=1, l2=0.5, max_leaf_nodes=9, min_samples_leaf=2, vector_leaves=True)
    expected = np.tile(GINI.start(data), (data.rows, 1))
    scores = expected.T.copy()
    trees = rounds.boost(bin_dataset(data, 1), GINI, params, scores, range(4, 29), Monitor(), keeps_trees=True)
    for number, tree in enumerate(trees, 4):
        shares, leaves = LINKS["softmax"].inverse(expected), tree.find_leaves(data.features)
        weights = (leaves == np.arange(tree.leaf_count)[:, None]) * data.weights
        steps = weights @ (np.eye(classes)[data.targets.astype(int)] - shares)
        steps /= weights @ (shares * (1 - shares)) + 0.5
        assert tree.leaves.vectors == pytest.approx(steps.clip(-10, 10), abs=1 / 500)
        assert tree.leaves.values.tolist() == tree.leaves.vectors[:, number % classes].tolist()
        expected += 0.1 * tree.leaves.vectors[leaves]
    assert LINKS["softmax"].inverse(scores.T) == pytest.approx(LINKS["softmax"].inverse(expected), abs=1e-5)


@pytest.mark.parametrize("options", [{"model": "boost"}, {"learning_rate": 0.3, "n_trees": 9}], ids=str)
def test_the_bytes_do_not_depend_on_a_team_that_changes_its_size(options, monkeypatch):
    frame = mixed_table(0, 7000, 9).assign(w=np.random.default_rng(0).random(7000))
    monkeypatch.setattr(rounds, "_STEPS_AT_A_TIME", 1)
    alone = saved_bytes(vector_booster(frame, weight="w", subsample=0.7, jobs=1, **options))
    sizes = cycle([3, 1, 2, 2])
    monkeypatch.setattr(rounds, "thread_team_size", lambda data, jobs: 3)
    monkeypatch.setattr("treecli.common.thread_teams.CROWDING.team_size", lambda wanted, now: next(sizes))
    assert saved_bytes(vector_booster(frame, weight="w", subsample=0.7, jobs=1, **options)) == alone


def test_it_is_saved_shown_and_explained_like_any_booster():
    frame = mixed_table(1, 600, 9)
    vector_booster(frame, 40, cv=5).save("model.joblib")
    model = treecli.load("model.joblib")
    use_in_every_way(model, frame)
    assert "a figure for each other class" in str(model)
    assert model.show(tree=3)["adds_to"] == model.classes[2]
    leaves = [node for node in nodes_of(model, 3) if "feature" not in node]
    assert [node["adds"][2] for node in leaves] == [node["prediction"] for node in leaves]
    ensemble, features = model._trained.ensemble, dataset_of(frame).features
    walked = sum(scale * tree.leaves.vectors[tree.find_leaves(features)] for scale, tree in ensemble.summands())
    assert model.predict_proba(frame) == pytest.approx(ensemble.linked(walked + ensemble.base))
    explained = model.explain(frame, 1, positive="c4")
    assert explained["base"] + sum(explained["contributions"].values()) == pytest.approx(
        walked[0, 4] + ensemble.base[4]
    )


def test_it_learns_what_a_tree_for_each_class_does_with_fewer_leaves():
    frame = mixed_table(2, 4000, 10)
    train, test = frame[:3000], frame[3000:]
    ours = vector_booster(train, 300, test_size=0.2)
    usual = treecli.fit(train, "y", model="boost", n_trees=60, test_size=0.2, date_parts=False)
    assert ours.evaluate(test)["log_loss"] < 1.005 * usual.evaluate(test)["log_loss"]
    assert ours.summary()["leaves"] < usual.summary()["leaves"]
    assert max(ours.importance().values()) > 0.2


@pytest.mark.parametrize(
    ("rows", "classes", "fixed", "expected"),
    [
        (5000, 18, FixedParams(), True),
        (2000, 18, FixedParams(), False),
        (20_000, 5, FixedParams(), False),
        (5000, 300, FixedParams(), False),
        (5000, 18, FixedParams(rounds=50), False),
        (5000, 18, FixedParams({"learning_rate": 0.1}), False),
    ],
)
def test_it_is_for_many_rows_of_many_classes_with_the_rate_and_rounds_left_open(rows, classes, fixed, expected):
    data = dataset_of(pd.DataFrame({"x": np.arange(rows) % 7, "y": np.arange(rows) % classes}), "classification")
    bins = bin_dataset(data, 1)
    assert {params.vector_leaves for params, _ in settings_to_try(fixed, data, bins, GINI, 6)} == {expected}
    assert not single_setting(fixed, data, bins, GINI)[0].vector_leaves
