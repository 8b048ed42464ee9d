"""Learning a count for each unit of exposure."""

import numpy as np
import pandas as pd
import pytest
from lives import policies
from tables import plain_tree, write

import treecli


def fitted(frame, **options):
    return treecli.fit(frame, "claims", exposure="years", **options)


@pytest.mark.parametrize(
    "options", [{}, {"n_trees": 20}, {"model": "boost"}, {"model": "additive"}, {"model": "best"}], ids=str
)
def test_rows_with_fewer_claims_but_far_less_exposure_get_the_higher_rate(options):
    frame = policies(1500)
    model = fitted(frame, **options)
    found = model.predict_frame(frame)
    assert found["prediction"].groupby(frame["young"]).mean().tolist() == pytest.approx([0.2, 0.6], rel=0.12)
    assert found["expected"].sum() == pytest.approx(frame["claims"].sum(), rel=0.02)
    assert (model.features, model.importance()["young"] > 0.9) == (["young", "noise"], True)


def test_a_leaf_is_its_total_over_its_exposure_and_scores_are_by_exposure():
    rows = write("x,years,claims / 0,10,5 / 0,30,3 / 1,1,1 / 1,3,1")
    model = plain_tree(rows, "claims", exposure="years", max_depth=1)
    assert model.predict_frame(rows).to_numpy() == pytest.approx(np.array([[0.2, 2], [0.2, 6], [0.5, 0.5], [0.5, 1.5]]))
    counts, scores = np.array([5, 3, 1, 1]), model.evaluate(rows)
    assert scores["deviance"] == pytest.approx(2 * counts @ np.log(counts / [2, 6, 0.5, 1.5]) / 44)
    assert scores["lift"][0] == pytest.approx(
        {"predicted": 2.08 / 4.4, "actual": 2.08 / 4.4, "lift": 2.08, "captured": 0.208}
    )
    options = model.summary()["options"]
    assert (model.summary()["task"], options["criterion"], options["exposure"]) == ("regression", "poisson", "years")


def test_expected_is_there_only_for_rows_that_have_an_exposure():
    model = fitted(policies(300), max_depth=1)
    assert list(model.predict_frame(write("young / 1"))) == ["prediction"]
    found = model.predict_frame(write("young,years / 1,2 / 1, / 1,0"), keep="years")
    assert (found["expected"] / found["prediction"]).tolist() == pytest.approx([2, np.nan, 0], nan_ok=True)


def test_a_large_group_with_no_claims_is_parted_off_with_a_rate_above_0():
    rows = write("x,years,claims / 0,50,0 / 0,40,0 / 1,5,4 / 1,5,6")
    rates = plain_tree(rows, "claims", exposure="years", max_depth=1).predict(rows)
    assert rates.tolist() == pytest.approx([5 / (90 + 5 / 0.1)] * 2 + [1, 1])


def test_one_claim_on_a_policy_of_one_day_gives_no_wild_rate():
    frame = policies(1000)
    frame.loc[0, ["years", "claims"]] = 0.003, 1
    for options in ({}, {"n_trees": 20}, {"model": "boost"}):
        assert fitted(frame, **options).predict(frame).max() < 2


@pytest.mark.parametrize("options", [{}, {"n_trees": 10}], ids=str)
def test_the_units_of_the_exposure_and_of_the_amount_change_only_the_units_of_the_rate(options):
    frame = policies(500)
    scaled = fitted(frame.assign(years=frame["years"] * 256, claims=frame["claims"] * 1024), **options)
    assert scaled.predict(frame) == pytest.approx(4 * fitted(frame, **options).predict(frame))


def test_a_weight_multiplies_both_the_count_and_the_exposure():
    rows = write("x,years,claims,w / 0,10,5,3 / 0,30,3,1 / 1,1,1,1")
    assert plain_tree(rows, "claims", exposure="years", weight="w").predict(rows)[0] == pytest.approx(18 / 60)


def test_many_categories_of_noise_do_not_beat_a_true_effect_however_uneven_the_exposures():
    frame = policies(1500).assign(shop=[f"s{at % 60}" for at in range(1500)])
    assert [node.get("feature") for node in fitted(frame).show()["nodes"]] == ["young", None, None]


def test_segments_effects_and_competitors_count_by_exposure():
    model, new = fitted(policies(500), max_depth=1), policies(500, 1)
    totals = new.groupby("young")[["claims", "years"]].sum()[::-1]
    found = pd.DataFrame(model.show(new, segments=True)["segments"])
    assert found["rate"].tolist() == pytest.approx((totals["claims"] / totals["years"]).tolist())
    assert found["exposure"].tolist() == pytest.approx(totals["years"].tolist())
    mean = np.average(model.predict(new), weights=new["years"])
    assert model.effect(new, "noise")["points"][0]["prediction"] == pytest.approx(mean)
    assert model.show(new, competitors=True)["competitors"][0]["feature"] == "young"


def test_the_amount_paid_is_a_leak():
    frame = policies(600)
    warnings = fitted(frame.assign(paid=frame["claims"] * (500 + frame.index))).summary()["warnings"]
    assert [(one["kind"], one["column"]) for one in warnings] == [("leak", "paid")]
