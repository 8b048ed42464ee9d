"""What the commands and the exports say of rates, risks and shares left."""

import math
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from engines import module_of, run_onnx, run_sql
from lives import customers, policies
from tables import AWKWARD, use_in_every_way

import treecli

KINDS = {"tree": {"max_depth": 2}, "forest": {"n_trees": 4}, "boost": {"n_trees": 5}, "additive": {"max_steps": 3}}


@cache
def model_of(kind):
    return treecli.fit(customers(500), "months", event="left", model=kind, **KINDS[kind])


@pytest.fixture
def saved():
    model_of("tree").save("model.joblib")
    customers(500, 1).to_csv("new.csv", index=False)


def test_a_leaf_tells_its_events_and_the_share_left_that_predict_gives():
    model, rows = model_of("tree"), customers(500)
    told = re.findall(
        r"(\S+) times the usual rate  \((\d+) events in (\d+) rows, (\d+)% left after 4 months", str(model)
    )
    found = model.predict_frame(rows, leaf=True, within=4).assign(left=rows["left"]).groupby("leaf")
    counted = zip(found["prediction"].first(), found["left"].sum(), found.size(), found["risk_4"].first(), strict=True)
    assert told == [
        (f"{rate:#.2g}", f"{events}", f"{size}", f"{100 - 100 * risk:.0f}") for rate, events, size, risk in counted
    ]


def test_the_share_left_of_several_leaves_is_the_mean_over_their_rows():
    model, rows = model_of("tree"), customers(500)
    (whole,) = model.show(segments=True, depth=0, within=6)["segments"]
    assert whole["left"] == pytest.approx(1 - model.predict_frame(rows, within=6)["risk_6"].mean())
    assert (whole["events"], whole["within"]) == (rows["left"].sum(), 6)


def test_segments_on_given_rows_are_their_kaplan_meier_estimates():
    rows = pd.DataFrame({"plan": "basic", "age": 20, "months": [1, 2, 3, 4, 5], "left": [1, 0, 1, 1, 0]})
    first, second, *_ = model_of("tree").show(rows, segments=True, within=3)["segments"]
    assert (first["left"], first["median_time"], first["events"]) == (pytest.approx(4 / 5 * 2 / 3), 4, 3)
    assert (second["rows"], second["hazard"], second["left"], second["median_time"]) == (0, None, None, None)


@pytest.mark.parametrize(
    ("name", "words"),
    [("years", "after 4 years"), ("tenureDays", "after 4 days"), ("holiday", "at holiday 4"), ("t", "at t 4")],
)
def test_a_time_is_told_in_any_unit_that_the_targets_name_has(name, words):
    assert f"left {words})" in str(treecli.fit(customers(500).rename(columns={"months": name}), name, event="left"))


@pytest.mark.parametrize("as_text", [False, True])
def test_durations_are_told_in_seconds_whatever_the_columns_name(as_text):
    rows = customers(200).assign(days=lambda rows: pd.to_timedelta(rows.pop("months"), "D").dt.round("s"))
    rows = rows.astype({"days": str}) if as_text else rows
    assert ",000 seconds)" in str(treecli.fit(rows, "days", event="left", max_depth=1))
    assert "left per second of days" in str(treecli.fit(rows, "left", exposure="days", max_depth=1))


def test_the_commands_speak_in_plain_words(cli, saved):
    assert re.search(
        r"Row 1: \S+ times the usual rate  \(\d+% left after", cli("explain model.joblib new.csv --row 1").out
    )
    assert "Share with left = 1 after 6 months" in cli("evaluate model.joblib new.csv --within 6").out
    assert re.search(r"node +rate +left +median +events +rows +share +rule", cli("show --segments").out)
    assert "moves the relative rate of left = 1" in cli("effect model.joblib new.csv --column age").out
    printed = cli("predict model.joblib new.csv --within 6 --within 0.5 --within 6.0").out
    assert printed.startswith("prediction,risk_6,risk_0.5\n")


@pytest.mark.parametrize(
    ("command", "code", "words"),
    [
        ("predict model.joblib new.csv --within 12.5", 1, "past the longest time that training watched, 12,"),
        ("export model.joblib --format sql --within 99", 1, "past the longest time"),
        ("predict model.joblib new.csv --within -1", 2, "a number from 0 up"),
        ("predict model.joblib new.csv --within nan", 2, "a number from 0 up"),
        ("export model.joblib --format html --within 1 --within 2", 2, "takes one time here"),
        ("predict model.joblib new.csv --proba", 2, "give --within T"),
        ("predict model.joblib new.csv --interval 0.9", 2, "--within T gives the chance"),
    ],
)
def test_what_cannot_be_told_is_refused(cli, saved, command, code, words):
    failed = cli(command, code=code)
    assert (words in " ".join(failed.err.split()), failed.out) == (True, "")


def test_within_needs_a_time_to_an_event_and_numbers():
    with pytest.raises(treecli.TreecliError, match="`within` is for a time to an event"):
        treecli.fit(policies(50), "claims", exposure="years").predict_frame(policies(5), within=1)
    with pytest.raises(treecli.TreecliError, match="a number or a list of numbers"):
        model_of("tree").predict_frame(customers(5), within=["soon"])


@pytest.mark.parametrize("kind", KINDS)
def test_every_export_gives_the_risks_that_predict_does(kind, postgresql):
    model, rows, times = model_of(kind), customers(60, 1), [0, 2.5, 12]
    expected = pytest.approx(model.predict_frame(rows, within=times).to_numpy(), abs=1e-9)
    for engine in ("sqlite", "duckdb", "postgresql"):
        assert np.array(run_sql(engine, model.export("sql", within=times), rows, postgresql)) == expected
    module = module_of(model.export("python", within=times))
    answers = [{"prediction": module["predict"](row), **module["predict_risk"](row)} for row in rows.to_dict("records")]
    assert (list(answers[0])[2], pd.DataFrame(answers).to_numpy()) == ("risk_2.5", expected)
    columns = {name: rows[name].to_numpy(object if name == "plan" else float) for name in rows}
    assert np.transpose(run_onnx(model.export("onnx", within=times), columns)) == expected


def test_a_rates_query_gives_the_rate_and_can_keep_the_exposure():
    rows = policies(200)
    model = treecli.fit(rows, "claims", exposure="years", n_trees=3)
    found = np.array(run_sql("sqlite", model.export("sql", keep=["years"]), rows))
    assert found.prod(axis=1) == pytest.approx(model.predict_frame(rows)["expected"].to_numpy())


def test_a_card_tells_how_to_get_the_share_left_from_its_sum():
    model, rows = model_of("additive"), customers(5, 1)
    baseline = float(re.search(r"after 4 months is exp\(-(\S+) × exp\(sum\)\)", str(model))[1])
    card, found = model.show(), model.predict_frame(rows, within=4)
    assert all(step["effect"] == round(step["effect"], 4) for term in card["terms"] for step in term["steps"])
    assert [1 - math.exp(-baseline * one) for one in found["prediction"]] == pytest.approx(
        found["risk_4"].tolist(), abs=1e-3
    )


@pytest.mark.parametrize("data", [None, customers(300, 1)], ids=["as expected", "as counted"])
def test_the_page_draws_a_curve_for_each_segment(data):
    page = model_of("tree").export("html", data=data)
    chart = page[page.index("How many of each segment are left") :].partition("</section>")[0]
    assert (re.findall(r">segment (\d)<", chart), chart.count('stroke-width="2"')) == (list("1234"), 4)
    assert ("Kaplan-Meier" in chart) == (data is not None)


@pytest.mark.parametrize("flag", ["event", "exposure"])
def test_awkward_names_stay_text(flag):
    rows = customers(200).rename(columns={"months": AWKWARD[1], "left": AWKWARD[2]})
    rows[AWKWARD[2]] = rows[AWKWARD[2]] if flag == "event" else 2
    model = treecli.fit(rows, AWKWARD[1], max_depth=2, **{flag: AWKWARD[2]})
    use_in_every_way(model, rows)
    assert "</script><b>" not in model.export("html", data=rows)
    assert len(run_sql("sqlite", model.export("sql"), rows)) == 200
