"""Trees of counts and of medians. tests/kernel holds their splits to the oracle."""

import numpy as np
import pandas as pd
import pytest
from tables import mixed_table, nodes_of, plain_tree, saved_bytes, use_in_every_way, write

import treecli


def test_every_node_of_a_saved_and_pruned_tree_has_its_rows_median():
    frame = mixed_table(0, 600, classes=0)
    saved_bytes(treecli.fit(frame, "y", criterion="absolute_error"))
    model = treecli.load("saved.joblib")
    leaves, nodes = model.predict_frame(frame, leaf=True)["leaf"], nodes_of(model)
    for node in nodes:
        end = next((later["id"] for later in nodes[node["id"] + 1 :] if later["depth"] <= node["depth"]), len(nodes))
        targets = frame.y[leaves.between(node["id"], end - 1)]
        assert node["prediction"] == pytest.approx(targets.median())
        assert node["impurity"] == pytest.approx((targets - targets.median()).abs().mean())
    assert 10 < len(nodes) < 600


def test_segments_of_medians_say_so_and_count_medians(cli):
    cli("fit -t y --criterion absolute_error", write("x,y / 0,1 / 0,2 / 0,90 / 1,10 / 1,20 / 1,30"))
    assert (
        "median 15" in cli("export model.joblib --format dot").out
        and "Segments by median y" in cli("show --segments").out
    )
    found = cli("show --segments --json --data", write("x,y / 0,5 / 0,6 / 0,100", "new.csv")).json["segments"]
    assert [(one["median"], one["prediction"], "mean" in one) for one in found] == [(6, 2, False), (None, 20, False)]


def test_many_categories_are_ordered_by_their_medians_whatever_their_outliers():
    codes = np.arange(2000) % 20
    y = np.where((np.arange(2000) // 20 % 5 < 2) & (codes < 10), 1e6, codes % 2 * 100.0)
    frame = pd.DataFrame({"t": [f"k{code}" for code in codes], "y": y})
    assert plain_tree(frame, criterion="absolute_error", max_depth=1).predict(frame).tolist() == list(codes % 2 * 100)


def test_a_target_that_is_mostly_zero_does_not_give_a_tree_as_deep_as_its_rows():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.random(4000), "y": (random.random(4000) < 0.1) * random.exponential(size=4000)})
    model = plain_tree(frame, criterion="absolute_error")
    assert model.summary()["depth"] < 40 and (model.predict(frame) == frame.y).all()


def test_rounding_is_not_taken_for_a_gain_among_many_equal_targets():
    frame = pd.DataFrame({"x": np.arange(60_000) / 2, "y": [0.1, 0.7, 0.1, 0.1, 0.3, 0.1] * 10_000})
    assert nodes_of(plain_tree(frame, criterion="absolute_error", max_depth=1, min_samples_leaf=3))[1]["rows"] == 30_000


def test_a_tree_of_medians_is_pruned_by_absolute_error():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.integers(0, 4, 600), "noise": random.random(600)})
    frame["y"] = np.where(random.random(600) < 0.05, 1e4, frame.x + random.normal(0, 0.1, 600))
    model = treecli.fit(frame, "y", criterion="absolute_error", not_na=10000)
    chosen = next(size for size in model._trained.report.pruning if size.chosen)
    assert chosen.loss == pytest.approx(model.summary()["scores"]["cv"]["mae"], rel=0.05)


@pytest.mark.parametrize("options", [{}, {"n_trees": 5}])
def test_no_leaf_of_counts_predicts_zero(options):
    frame = pd.DataFrame({"x": range(60), "y": [0] * 40 + [1, 0, 3, 2] * 5})
    assert plain_tree(frame, criterion="poisson", **options).predict(frame).min() > 0


@pytest.mark.parametrize("criterion", ["poisson", "absolute_error"])
@pytest.mark.parametrize("targets", [[0] * 120, [0] * 119 + [1], [1e-90, 3e-90, 0] * 40, [1e15, 1e15 + 8, 1e90] * 40])
def test_extreme_targets_give_a_model_that_saves_and_predicts(criterion, targets):
    frame = pd.DataFrame({"x": np.arange(120) % 3, "y": targets})
    saved_bytes(treecli.fit(frame, "y", criterion=criterion))
    predictions = treecli.load("saved.joblib").predict(frame)
    assert min(targets) <= predictions.min() <= predictions.max() <= max(targets)


@pytest.mark.parametrize("criterion", ["poisson", "absolute_error"])
@pytest.mark.parametrize("options", [{}, {"n_trees": 4}])
def test_their_explanations_exports_and_scores_agree_with_their_predictions(criterion, options):
    frame = mixed_table(0, classes=0).assign(y=lambda rows: rows.y.abs())
    model = treecli.fit(frame, "y", criterion=criterion, **options)
    predictions, explained, module = model.predict(frame), model.explain(frame, 1), {}
    assert explained["base"] + sum(explained["contributions"].values()) == pytest.approx(predictions[0])
    exec(model.export("python"), module)
    assert list(map(module["predict"], frame.to_dict("records"))) == pytest.approx(predictions)
    scores, ratios = model.evaluate(frame), frame.y / predictions
    assert scores["mae"] == pytest.approx((frame.y - predictions).abs().mean())
    if criterion == "poisson":
        assert scores["deviance"] == pytest.approx(2 * (frame.y * np.log(ratios) - frame.y + predictions).mean())
    else:
        assert scores["baseline"] == pytest.approx((frame.y - frame.y.median()).abs().mean())
    use_in_every_way(model, frame.head())


@pytest.mark.parametrize("model", ["tree", "forest"])
def test_a_negative_count_is_refused(model):
    with pytest.raises(treecli.TreecliError, match="goes below zero, to -1"):
        treecli.fit(write("x,y / 1,-1 / 2,20"), "y", criterion="poisson", model=model)
