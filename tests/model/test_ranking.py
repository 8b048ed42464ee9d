"""Lift, the Brier score and the table of thresholds, against scikit-learn and plain loops."""

import numpy as np
import pandas as pd
import pytest
from tables import RARE, mixed_table, plain_tree, write

import treecli
from treecli.model.metrics.ranking import Ranking

metrics = pytest.importorskip("sklearn.metrics")


def scored(seed, **options):
    frame = mixed_table(seed, 237, classes=2).assign(w=np.random.default_rng(seed).integers(1, 4, 237))
    model = plain_tree(frame[:100], weight="w", positive="c1", **options)
    rows = frame[100:]
    return model, rows, (rows.y == "c1").to_numpy(), model.predict_proba(rows)[:, 1]


@pytest.mark.parametrize("options", [{"max_depth": 3}, {"n_trees": 20}], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_lift_and_brier_agree_with_a_plain_loop(seed, options):
    model, rows, truth, proba = scored(seed, **options)
    found = model.evaluate(rows)
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(truth, proba, sample_weight=rows.w))
    # Ten crumbs for each unit of weight, each with the rate of the rows that it ties with.
    crumbs = []
    for level in sorted(set(proba), reverse=True):
        tied = proba == level
        crumbs += [(level, np.average(truth[tied], weights=rows.w[tied]))] * 10 * rows.w[tied].sum()
    predicted, actual = np.reshape(crumbs, (10, -1, 2)).mean(axis=1).T
    expected = {
        "predicted": predicted,
        "actual": actual,
        "lift": actual / actual.mean(),
        "captured": actual.cumsum() / actual.sum(),
    }
    for key, values in expected.items():
        assert [band[key] for band in found["lift"]] == pytest.approx(values)


@pytest.mark.parametrize("seed", range(3))
def test_each_threshold_flags_and_costs_what_predict_would(seed):
    model, rows, truth, _ = scored(seed, n_trees=10, voting="hard")
    table = model.evaluate(rows, thresholds=True, cost_ratio=6)["thresholds"]
    assert 1 / 7 in [one["threshold"] for one in table]
    for one in table:
        flags = model.predict(rows, threshold=one["threshold"]) == "c1"
        assert one["flagged"] == pytest.approx(np.average(flags, weights=rows.w))
        assert one["recall"] == pytest.approx(metrics.recall_score(truth, flags, sample_weight=rows.w))
        assert one["cost"] == pytest.approx(np.average((flags & ~truth) + 6 * (~flags & truth), weights=rows.w))
        precision = pytest.approx(metrics.precision_score(truth, flags, sample_weight=rows.w)) if flags.any() else None
        assert one["precision"] == precision
    assert "cost" not in model.evaluate(rows, thresholds=True)["thresholds"][0]


@pytest.mark.parametrize("levels", [2, 7, 5000])
def test_the_few_points_of_the_roc_curve_lie_on_it_and_keep_its_area(levels):
    random = np.random.default_rng(levels)
    proba = random.integers(0, levels, 5000) / levels
    truth = random.random(5000) < proba / 3 + 0.01
    points = Ranking(truth, proba, np.ones(5000)).roc()
    whole = np.column_stack(metrics.roc_curve(truth, proba, drop_intermediate=False)[:2])
    assert len(points) <= 120
    assert all(np.isclose(whole, point).all(axis=1).any() for point in points)
    assert metrics.auc(*np.transpose(points)) == pytest.approx(metrics.roc_auc_score(truth, proba), abs=0.002)


def test_rows_with_no_positive_have_no_lift(cli):
    cli("fit -t y --max-depth 1", write(RARE))
    write("x,y / 0,ok / 1,ok", "new.csv")
    band = cli("evaluate model.joblib new.csv --json").json["lift"][0]
    assert band == {"predicted": pytest.approx(0.2), "actual": 0, "lift": None, "captured": None}
    for command in ("evaluate model.joblib new.csv", "evaluate model.joblib new.csv --thresholds"):
        assert "n/a" in cli(command).out


def test_mape_and_bias():
    frame = mixed_table(0, classes=0)
    model, rows = treecli.fit(frame[:200], "y", max_depth=3), frame[200:]
    found, guesses = model.evaluate(rows), model.predict(rows)
    assert found["mape"] == pytest.approx(metrics.mean_absolute_percentage_error(rows.y, guesses))
    assert found["bias"] == pytest.approx((guesses - rows.y).mean())
    assert model.evaluate(pd.concat([rows, rows[:1].assign(y=0)]))["mape"] is None


def test_only_the_training_rows_are_taken_for_them(cli):
    cli("fit -t y --max-depth 1", write(RARE))
    assert "trained on these rows" in cli("evaluate model.joblib data.csv --thresholds").out
    write(RARE.replace("1,bad", "0,bad"), "alike.csv")
    assert "trained on" not in cli("evaluate model.joblib alike.csv --thresholds").out
