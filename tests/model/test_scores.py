"""Scores are as scikit-learn defines them."""

import numpy as np
import pytest
from tables import mixed_table, plain_tree, write

import treecli

metrics = pytest.importorskip("sklearn.metrics")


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
