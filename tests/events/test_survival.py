"""Learning a time to an event: what each kind of model finds, and how well its risks hold."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from lives import customers, hazards_of
from tables import saved_bytes, write

import treecli

KINDS = {"tree": {}, "forest": {"n_trees": 30}, "boost": {}, "additive": {}, "best": {}}


def fitted(frame, **options):
    return treecli.fit(frame, "months", event="left", **options)


@cache
def model_of(kind):
    return fitted(customers(), model=kind, **KINDS[kind])


def effect_of(model, column):
    return [point["prediction"] for point in model.effect(customers(300, 1), column)["points"]]


@pytest.mark.parametrize("kind", KINDS)
def test_it_finds_the_true_ratio_and_takes_a_shorter_watch_for_no_risk(kind):
    model = model_of(kind)
    (basic, plus), cohorts = effect_of(model, "plan"), effect_of(model, "cohort")
    assert basic / plus == pytest.approx(3, rel=0.2)
    assert max(cohorts) / min(cohorts) < 1.4  # the first cohort has about twice the events of the last
    assert np.log(model.predict(customers())).mean() == pytest.approx(0, abs=1e-3)
    assert (model.summary()["task"], model.features) == ("survival", ["plan", "age", "cohort", "noise"])


@pytest.mark.parametrize("kind", KINDS)
def test_importance_goes_to_the_columns_that_move_the_hazard(kind):
    shares, rises = model_of(kind).importance(), model_of(kind).importance(customers(1000, 1), repeats=1)
    assert shares["plan"] + shares["age"] > 0.9
    assert set(list(rises)[:2]) == {"plan", "age"}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("time", [1, 4, 8])
def test_in_each_fifth_of_new_rows_the_risk_is_near_the_kaplan_meier_estimate(kind, time):
    scores = model_of(kind).evaluate(customers(10_000, 1), within=time)
    assert (scores["within"], sum(group["rows"] for group in scores["calibration"])) == (time, 10_000)
    # A fifth of training is 400 rows, whose own estimate has a standard error of 0.025.
    assert max(abs(group["predicted"] - group["actual"]) for group in scores["calibration"]) < 0.06


@pytest.mark.parametrize(("strength", "step"), [(3, 0), (1, 4)], ids=["strong effects", "half end at once"])
@pytest.mark.parametrize("kind", ["tree", "boost"])
def test_risks_hold_where_the_curve_of_all_rows_would_flatten_them(kind, strength, step):
    model, new = fitted(customers(3000, 0, strength, step), model=kind), customers(3000, 1)
    risks = model.predict_frame(new, within=4)["risk_4"]
    errors = risks - (1 - np.exp(-4 * hazards_of(new, strength)))
    assert errors.groupby(pd.qcut(risks, 5, duplicates="drop")).mean().abs().max() < 0.06


def test_with_one_leaf_the_risk_is_the_kaplan_meier_estimate():
    rows = write("x,months,left / 0,1,1 / 0,2,0 / 0,3,1 / 0,3,1 / 0,3,0 / 0,5,1 / 0,7,1 / 0,9,0")
    found = fitted(rows).predict_frame(rows, within=[0.5, 3, 9]).iloc[0]
    assert found.to_dict() == pytest.approx({"prediction": 1, "risk_0.5": 0, "risk_3": 5 / 12, "risk_9": 29 / 36})


@pytest.mark.parametrize("options", [{}, {"n_trees": 10}], ids=str)
def test_rows_that_never_have_the_event_are_parted_off_with_a_low_hazard_above_0(options):
    frame = customers(600)
    frame.loc[frame["plan"] == "plus", "left"] = 0
    hazards = frame.assign(hazard=fitted(frame, **options).predict(frame)).groupby("plan")["hazard"]
    assert 0 < hazards.max()["plus"] < hazards.min()["basic"] / 5


def test_on_noise_the_tree_is_one_leaf_and_says_so():
    summary = fitted(customers(600, strength=0)).summary()
    assert (summary["leaves"], {one["kind"] for one in summary["warnings"]}) == (1, {"one_leaf", "baseline"})


@pytest.mark.parametrize("options", [{"max_depth": 4}, {"n_trees": 10}, {"model": "boost"}, {"max_steps": 4}], ids=str)
def test_a_direction_is_kept_against_the_data(options):
    frame = customers(500)
    model = fitted(frame, increasing="noise", decreasing="age", **options)
    assert (model.predict(frame.assign(noise=frame["noise"] + 0.5, age=frame["age"] - 3)) >= model.predict(frame)).all()


def test_counts_as_weights_give_the_risks_of_the_rows_that_they_count():
    rows = customers(4000, step=2)[["plan", "months", "left"]]
    counts = rows.value_counts().reset_index()
    plain, weighted = fitted(rows, max_depth=1), fitted(counts, weight="count", max_depth=1)
    risks = [model.predict_frame(counts, within=4)["risk_4"] for model in (plain, weighted)]
    assert risks[1].tolist() == pytest.approx(risks[0].tolist(), abs=0.05)
    assert weighted.evaluate(counts)["concordance"] == pytest.approx(weighted.evaluate(rows)["concordance"])


def test_the_rows_of_one_person_are_found_and_held_out_together():
    people = customers(150).assign(patient_id=range(150))
    summary = fitted(people.loc[people.index.repeat(6)], n_trees=20).summary()
    assert summary["held_out"] == {"by": "group", "column": "patient_id", "found": True}
    assert summary["scores"]["cv"]["concordance"] < 0.72 < 0.85 < summary["scores"]["shuffled"]["concordance"]


@pytest.mark.parametrize(
    ("options", "by"),
    [({"group": "age"}, "group"), ({"time": "cohort"}, "time"), ({"test_size": 0.3}, "random")],
    ids=str,
)
def test_every_way_to_hold_rows_out_gives_a_concordance(options, by):
    summary = fitted(customers(800), **options).summary()
    scores = summary["scores"].get("cv") or summary["scores"]["test"]
    assert (summary["held_out"]["by"], scores["concordance"]) == (by, pytest.approx(0.64, abs=0.06))


def test_the_model_is_the_same_with_no_scores_on_any_threads_and_in_any_order_of_the_rows():
    frame = customers(500)
    models = [fitted(frame, max_depth=3, **options) for options in ({}, {"cv": 0}, {"jobs": 1})]
    models.append(fitted(frame[::-1], max_depth=3))
    for model in models[1:]:
        assert model.predict(frame) == pytest.approx(models[0].predict(frame))
    assert models[1].summary()["scores"] == {}


@pytest.mark.parametrize(
    "leak",
    [
        lambda frame: np.where(frame["left"], "moved", None),
        lambda frame: np.where(frame["left"], frame["months"] * 30, 400),
        lambda frame: frame["months"] * 30,
    ],
    ids=["a reason for leaving", "the day of leaving", "the days watched"],
)
def test_a_column_that_gives_away_the_event_or_its_time_is_a_leak(leak):
    frame = customers(600)
    warnings = fitted(frame.assign(told=leak(frame))).summary()["warnings"]
    assert [(one["kind"], one["column"]) for one in warnings] == [("leak", "told")]


def test_the_starting_date_is_no_leak_though_it_tells_how_long_most_rows_were_watched():
    frame = customers(1500, strength=0)
    frame["left"] *= frame.index < 8
    frame["months"] = frame["months"].where(frame["left"] == 1, 12 - 2 * frame["cohort"])
    assert "leak" not in [one["kind"] for one in fitted(frame, max_depth=2).summary()["warnings"]]


def test_a_models_size_does_not_grow_with_the_distinct_times():
    frame = customers(20_000)
    frame["months"] += np.random.default_rng(0).random(len(frame)) / 1000
    model = fitted(frame, max_depth=1)
    assert len(model._trained.survival.times) == 1000
    assert max(abs(one["predicted"] - one["actual"]) for one in model.evaluate(frame)["calibration"]) < 0.02


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_gives_the_same_risks_and_knows_its_training_rows(kind):
    model, rows = model_of(kind), customers()
    saved_bytes(model)
    for opened in (treecli.load("saved.joblib"), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(opened.predict_frame(rows, within=5), model.predict_frame(rows, within=5))
        assert opened.summary() == model.summary()
    assert (model.evaluate(rows[:900])["seen"] > 0.9, model.evaluate(customers(900, 1))["seen"]) == (True, 0)


@pytest.mark.parametrize("kind", KINDS)
def test_reasons_add_up_and_the_top_rows_are_the_riskiest(kind):
    model, rows = model_of(kind), customers(50, 1)
    found = model.explain(rows, 1)
    total = found["base"] + sum(found["contributions"].values())
    assert (total if kind == "tree" else np.exp(total)) == pytest.approx(found["prediction"])
    top = model.predict_frame(rows, top=5, reasons=1, within=3)
    assert top["risk_3"].tolist() == sorted(model.predict_frame(rows, within=3)["risk_3"])[:-6:-1]
    assert top["reason_1"].str.match("plan = basic|age = [23]").all()
