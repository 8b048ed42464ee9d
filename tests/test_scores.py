"""Pruning, tuning and scores: as scikit-learn defines them, and honest."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from tables import IRIS, mixed_table, nodes_of, plain_tree, saved_bytes, write

import treecli
from treecli.learn.folds import deal_folds
from treecli.learn.prune import Prunable, held_out_losses
from treecli.learn.ranked import rank
from treecli.metrics import squared_losses
from treecli.model.voting import mean_output


@pytest.mark.parametrize("classes", [2, 4])
def test_class_scores_agree_with_scikit_learn(classes):
    weights = np.random.default_rng(0).uniform(0.5, 2, 300)
    model, rows = (
        plain_tree(mixed_table(0, classes=classes).assign(w=weights), weight="w", max_depth=4),
        mixed_table(1, classes=classes),
    )
    scores, guesses, proba = model.evaluate(rows.assign(w=weights)), model.predict(rows), model.predict_proba(rows)
    expected = {
        "accuracy": metrics.accuracy_score(rows.y, guesses, sample_weight=weights),
        "balanced_accuracy": metrics.balanced_accuracy_score(rows.y, guesses, sample_weight=weights),
        "macro_f1": metrics.f1_score(rows.y, guesses, average="macro", sample_weight=weights),
        "log_loss": metrics.log_loss(rows.y, proba, sample_weight=weights),
        "precision": metrics.precision_score(rows.y, guesses, average=None, sample_weight=weights),
        "recall": metrics.recall_score(rows.y, guesses, average=None, sample_weight=weights),
    }
    if classes == 2:
        ranking = rows.y == scores["positive"], proba[:, model.classes.index(scores["positive"])]
        expected["auc"] = metrics.roc_auc_score(*ranking, sample_weight=weights)
        expected["average_precision"] = metrics.average_precision_score(*ranking, sample_weight=weights)
    for name, value in expected.items():
        assert scores[name] == pytest.approx(value), name
    assert scores["confusion"] == pytest.approx(metrics.confusion_matrix(rows.y, guesses, sample_weight=weights))


def test_regression_scores_agree_with_scikit_learn():
    model, rows = plain_tree(mixed_table(0, classes=0), max_depth=4), mixed_table(1, classes=0)
    scores, guesses = model.evaluate(rows), model.predict(rows)
    measures = metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
    assert [scores["rmse"], scores["mae"], scores["r2"]] == pytest.approx(
        [measure(rows.y, guesses) for measure in measures]
    )


def test_undefined_scores_are_null_and_new_labels_count_as_wrong(caplog):
    model = plain_tree(write("x,y / 0,a / 1,b"))
    assert model.evaluate(write("x,y / 0,a", "one.csv"))["auc"] is None
    scores = model.evaluate(write("x,y / 0,a / 1,zebra", "new.csv"))
    assert (scores["accuracy"], scores["classes"]) == (0.5, ["a", "b", "zebra"])
    assert "zebra" in caplog.text
    with pytest.raises(treecli.TreecliError, match="knows none of the labels"):
        model.evaluate(write("x,y / 0,yes", "new.csv"))
    assert plain_tree(write("x,y / 0,1.5 / 1,1.5")).evaluate("data.csv")["r2"] is None


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_the_pruning_path_agrees_with_scikit_learn(kind):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(1500, 3)).astype(np.float32).astype(float), columns=list("abc"))
    signal, weights = frame.a * frame.b + random.normal(size=1500), random.uniform(0.5, 2, 1500)
    targets = signal if kind is DecisionTreeRegressor else np.digitize(signal, [-0.5, 0.5])
    steps = kind(min_samples_leaf=30).cost_complexity_pruning_path(frame, targets, weights).ccp_alphas
    for alpha in [*(steps[1:] * 0.999), *(steps[1:] * 1.001)]:
        ours = plain_tree(frame.assign(y=targets, w=weights), weight="w", min_samples_leaf=30, ccp_alpha=alpha)
        theirs = kind(min_samples_leaf=30, ccp_alpha=alpha).fit(frame, targets, weights)
        assert [node["rows"] for node in nodes_of(ours)] == theirs.tree_.n_node_samples.tolist()


@pytest.mark.parametrize(("classes", "criterion"), [(0, "squared_error"), (3, "gini"), (3, "entropy")])
def test_losses_for_every_size_at_once_equal_pruning_to_each_size(classes, criterion):
    random = np.random.default_rng(0)
    values, weights = random.normal(size=(2, 400)), random.uniform(0.5, 2, 400)
    signal = values[0] + random.normal(size=400)
    targets = np.digitize(signal, [-1, 1]).astype(float) if classes else signal
    model = plain_tree(pd.DataFrame({"a": values[0], "b": values[1], "y": targets})[:200], criterion=criterion)._trained
    prunable, rows = Prunable(model.trees[0], criterion), np.arange(200, 400, dtype=np.int32)
    alphas, leaves = prunable.sizes()
    losses = held_out_losses(prunable, alphas, rank(model.schema, values, targets, 1), rows, weights, 1.0)
    trees = [prunable.at(alpha) for alpha in alphas]
    direct = np.array(
        [squared_losses(targets, mean_output([tree], values, classes, 1), bool(classes))[rows] for tree in trees]
    )
    shares = weights[rows] / weights[rows].sum()
    gaps = direct - direct[(direct @ shares).argmin()]
    assert [tree.leaf_count for tree in trees] == leaves.tolist()
    assert losses.means == pytest.approx(direct @ shares)
    assert losses.standard_errors() == pytest.approx(
        np.sqrt((gaps - (gaps @ shares)[:, None]) ** 2 @ shares**2), abs=1e-7
    )


def test_noise_is_pruned_away_unless_a_limit_is_given():
    frame = pd.DataFrame({"x": range(400), "y": [(x >= 200) != (x % 10 == 5) for x in range(400)]})
    leaves = [
        treecli.fit(frame, "y", **options).summary()["leaves"]
        for options in ({}, {"max_depth": 99}, {"max_depth": 99, "prune": True})
    ]
    assert leaves == [2, 82, 2]


def test_the_chosen_alpha_reproduces_the_pruned_tree():
    frame = mixed_table(0, 800).drop(columns="town")
    model = treecli.fit(frame, "y")
    alpha = next(size["alpha"] for size in model._trained.report.pruning if size["chosen"])
    assert nodes_of(plain_tree(frame, ccp_alpha=alpha)) == nodes_of(model)


def test_folds_are_stratified_and_even():
    targets = np.repeat([0.0, 1, 2], [50, 9, 1])
    folds = deal_folds(
        rank(plain_tree(write("x,y / 1,a / 1,b / 1,c"))._trained.schema, np.zeros((1, 60)), targets, 1), 5, 0
    )
    counts = pd.crosstab(targets, folds)
    assert (counts.max(axis=1) - counts.min(axis=1)).max() == 1
    assert set(counts.sum()) == {12}


def test_too_few_rows_lower_the_folds(caplog):
    assert treecli.fit(write("x,y / 1,a / 2,b / 3,b"), "y").summary()["scores"]["cv"]["rows"] == 3
    assert "3 folds, not 5" in caplog.text
    assert list(treecli.fit(write("x,y / 1,a"), "y").summary()["scores"]) == ["train"]


@pytest.mark.parametrize(
    ("options", "kind"), [({}, "cv"), ({"prune": False}, "cv"), ({"n_trees": 40}, "oob"), ({"test_size": 0.5}, "test")]
)
def test_on_shuffled_labels_held_out_scores_stay_at_chance(options, kind):
    accuracies = []
    for seed in range(4):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {"x": random.normal(size=2000), "t": random.integers(0, 200, 2000), "y": random.permutation(2000) % 2}
        )
        accuracies.append(treecli.fit(frame, "y", categorical="t", **options).summary()["scores"][kind]["accuracy"])
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.025)


@pytest.mark.parametrize("options", [{}, {"n_trees": 10}], ids=str)
def test_a_many_valued_column_is_used_only_if_it_matters(options):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=20_000), "t": random.integers(0, 500, 20_000)})
    for effect, leader in ((0, "x"), (1, "t")):
        frame["y"] = 0.25 * frame.x + effect * random.normal(size=500)[frame.t] + random.normal(size=20_000) > 0
        assert next(iter(treecli.fit(frame, "y", categorical="t", **options).importance())) == leader


def test_a_forests_chosen_flags_reproduce_it():
    frame = mixed_table(0, 300)
    chosen = treecli.fit(frame, "y", n_trees=10)
    flags = {name: chosen.summary()["options"][name] for name in ("max_features", "min_samples_leaf")}
    assert saved_bytes(treecli.fit(frame, "y", n_trees=10, **flags)) == saved_bytes(chosen)


def test_a_forest_chooses_large_leaves_for_noise_and_many_columns_for_one_needle():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(600, 16))).add_prefix("x")
    assert (
        treecli.fit(frame.assign(y=random.normal(size=600)), "y", n_trees=1).summary()["options"]["min_samples_leaf"]
        >= 10
    )
    assert treecli.fit(frame.assign(y=frame.x3), "y", n_trees=1).summary()["options"]["max_features"] == 16


def test_a_small_forest_is_accurate_on_iris():
    iris, accuracies = pd.read_csv(IRIS), []
    for seed in range(20):
        shuffled = iris.sample(frac=1, random_state=seed)
        accuracies.append(
            treecli.fit(shuffled[:90], "species", n_trees=10, seed=seed).evaluate(shuffled[90:])["accuracy"]
        )
    assert np.mean(accuracies) >= 0.93


def test_votes_and_columns_of_a_forest():
    frame = mixed_table(0)
    hard = treecli.fit(frame, "y", n_trees=4, voting="hard", max_depth=2, feature_sampling="tree", max_features=2)
    assert set(np.unique(hard.predict_proba(frame) * 4)) <= {0, 1, 2, 3, 4}
    assert all(
        len({node["feature"] for node in nodes_of(hard, tree) if "feature" in node}) <= 2 for tree in (1, 2, 3, 4)
    )
    constants = pd.DataFrame(np.zeros((40, 9))).assign(x=[0, 1] * 20, y=list("ab") * 20)
    assert treecli.fit(constants, "y", n_trees=20, max_features=1).summary()["leaves"] == 40


def test_balanced_weights_and_thresholds_find_a_rare_class():
    frame = pd.DataFrame({"x": [0] * 90 + [1] * 10, "y": ["ok"] * 96 + ["bad"] * 4})
    new, plain = pd.DataFrame({"x": [0, 1]}), treecli.fit(frame, "y", max_depth=1)
    assert plain.predict(new).tolist() == ["ok", "ok"]
    assert plain.predict(new, threshold=0.4).tolist() == ["ok", "bad"]
    assert plain.predict(new, threshold=0.7, positive="ok").tolist() == ["ok", "bad"]
    assert treecli.fit(frame, "y", max_depth=1, class_weight="balanced").predict(new).tolist() == ["ok", "bad"]


def test_test_rows_are_never_trained_on():
    frame = pd.DataFrame({"x": np.arange(201.0), "y": ["a", "b"] * 100 + ["alone"]})
    summary = treecli.fit(frame, "y", test_size=0.25, prune=False).summary()
    assert (summary["rows"], summary["scores"]["test"]["rows"], summary["scores"]["train"]["accuracy"]) == (151, 50, 1)
    assert summary["scores"]["test"]["accuracy"] < 0.5
    assert treecli.fit(frame, "y", test=frame[:7]).summary()["scores"]["test"]["rows"] == 7


def test_permutation_importance_finds_what_impurity_overrates():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"noise": random.normal(size=4000), "x": random.integers(0, 2, 4000), "flat": 1})
    frame["y"] = frame.x + random.normal(size=4000)
    model = plain_tree(frame[:2000])
    shuffled = model.importance(frame[2000:])
    assert (next(iter(model.importance())), next(iter(shuffled)), shuffled["flat"]) == ("noise", "x", 0)


@pytest.mark.parametrize(("noise", "warned"), [(0.01, True), (0.5, False)])
def test_a_leaking_column_gets_a_warning(noise, warned, caplog):
    frame = mixed_table(0, 1200, classes=0)
    plain_tree(frame.assign(refund=frame.y + np.random.default_rng(0).normal(0, noise, 1200)))
    assert ("'refund' alone predicts" in caplog.text) == warned
