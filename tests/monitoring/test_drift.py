"""`drift` and the notes of `predict` find real faults, and never chance."""

import json
import pickle
import re
import tracemalloc
from functools import cache

import joblib
import numpy as np
import pandas as pd
import pytest
from tables import AWKWARD, FIXTURES, plain_tree, saved_bytes, use_blocks_of, write
from tickets import tickets

import treecli


def shoppers(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": random.lognormal(10, 0.6, rows).round(2),
            "visits": random.poisson(3, rows),
            "refund": random.lognormal(3, 0.3, rows) * (random.random(rows) < 0.03),
            "plan": random.choice(["basic", "plus", "max"], rows, p=[0.6, 0.3, 0.1]),
            "town": [f"town {at}" for at in random.integers(0, 500, rows)],
            "age": np.where(random.random(rows) < 0.3, np.nan, random.integers(18, 80, rows)),
        }
    )
    return frame.assign(y=np.log(frame["income"]) + (frame["plan"] == "max") + random.normal(0, 0.3, rows))


def forest(frame, **options):
    """It asks about every column."""
    return plain_tree(frame, n_trees=4, max_features=2, min_samples_leaf=1, **options)


@cache
def model_of(rows=2000):
    return forest(shoppers(rows, 0), include="town")


def column_of(found, name):
    return next(one for one in found["columns"] if one["name"] == name)


@pytest.mark.parametrize("training", [20, 300, 2000])
def test_chance_is_no_drift_at_any_size(training, caplog):
    model = model_of(training)
    samples = [shoppers(rows, seed) for seed, rows in enumerate([1, 5, 20, 20, 20, 200, 200, 20_000], 1)]
    assert [model.drift(rows)["drifted"] for rows in samples] == [False] * len(samples)
    for rows in samples:
        model.predict(rows)
    assert "far off" not in caplog.text


def test_the_training_rows_themselves_have_not_moved():
    frame = shoppers(2000, 0)
    found = model_of().drift(frame.drop(columns="y"))
    assert [one["psi"] for one in found["columns"]] == pytest.approx([0] * 6, abs=1e-6)
    assert column_of(found, "age")["missing_before"] == column_of(found, "age")["missing"] == frame["age"].isna().mean()
    assert column_of(found, "income")["outside"] == 0
    assert found["prediction"] == pytest.approx(dict.fromkeys(["before", "now"], model_of().predict(frame).mean()))


@pytest.mark.parametrize("rows", [20, 5000])
@pytest.mark.parametrize(
    ("name", "spoil", "part"),
    [
        ("income", lambda cells: cells * 100, "outside"),
        ("income", lambda cells: cells / 1000, "outside"),
        ("visits", lambda cells: cells * np.nan, "blank"),
        ("age", lambda cells: cells * np.nan, "blank"),
        ("plan", lambda cells: cells.mask(cells.index % 3 == 0, "trial"), "'trial'"),
        ("town", lambda cells: cells.mask(cells.index % 2 == 0, "online"), "'online'"),
    ],
)
def test_a_fault_is_found_named_and_listed_first(rows, name, spoil, part):
    new = shoppers(rows, 1)
    first, second, *_ = model_of().drift(new.assign(**{name: spoil(new[name])}))["columns"]
    assert (first["name"], first["drifted"], second["drifted"]) == (name, True, False)
    assert first["shift"]["part"].startswith(part)


def test_psi_is_the_textbook_sum_over_the_bins():
    model = plain_tree(pd.DataFrame({"k": ["a"] * 500 + ["b"] * 500, "y": [0] * 500 + [1] * 500}))
    (found,) = model.drift(pd.DataFrame({"k": ["a"] * 800 + ["b"] * 200}))["columns"]
    assert found["psi"] == pytest.approx(0.3 * np.log(0.8 / 0.5) - 0.3 * np.log(0.2 / 0.5))


def test_a_change_must_be_large_as_well_as_real():
    new = shoppers(20_000, 1)
    found = [model_of().drift(new.assign(income=new["income"] * factor))["drifted"] for factor in (1.1, 1.3)]
    assert found == [False, True]


def test_other_units_are_found_in_a_column_that_is_mostly_zero(caplog):
    new = shoppers(2000, 1).eval("refund = refund * 100")
    assert model_of().drift(new)["columns"][0]["name"] == "refund"
    model_of().predict(new)
    assert "'refund' is outside training's range of 0 to " in caplog.text


def test_a_groups_rows_are_not_taken_for_independent_ones():
    def visits(seed):
        people = shoppers(40, seed)[["income", "plan", "y"]].assign(person=np.arange(40) + 100 * seed)
        return people.loc[people.index.repeat(25)].reset_index(drop=True)

    grouped, naive = forest(visits(0), group="person"), forest(visits(0), ignore="person")
    alarms = [sum(model.drift(visits(seed))["drifted"] for seed in range(1, 9)) for model in (grouped, naive)]
    assert alarms == [0, 8]
    assert grouped.drift(visits(1).assign(income=np.nan))["drifted"]


@pytest.mark.parametrize(
    ("days", "outside", "drifted"), [(0, 0, False), (400, 1, False), (-900, 1, True), (40_000, 1, True)]
)
def test_time_that_has_only_passed_is_no_drift(days, outside, drifted):
    dates = pd.date_range("2024-01-01", periods=300)
    model = plain_tree(pd.DataFrame({"day": dates, "y": np.arange(300) / 7}), max_depth=2)
    (found,) = model.drift(pd.DataFrame({"day": dates + pd.Timedelta(days=days)}))["columns"]
    assert (found["outside"], found["drifted"]) == (outside, drifted)


def test_a_text_drifts_when_its_words_do():
    model, new = plain_tree(tickets(), max_depth=6), tickets(seed=1)
    assert not model.drift(new)["drifted"]
    first = model.drift(new.assign(note=new["note"].str[::-1]))["columns"][0]
    assert (first["name"], first["drifted"], first["outside"]) == ("note", True, 0)


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("two classes", "the probability of y = c"),
        ("three classes", "The answer that moved most is c"),
        ("rate", "claims per unit of years was"),
        ("time", "relative rate of left = 1 was"),
    ],
    indirect=["task"],
)
def test_every_task_is_checked_and_tells_how_its_answers_moved(cli, task, words):
    plain_tree(task[0], **task[1], max_depth=3).save("model.joblib")
    printed = cli("drift model.joblib new.csv --check").out
    assert (printed.startswith("No column has drifted"), words in printed) == (True, True)


def test_check_exits_with_3_after_printing_and_in_python_raises(cli):
    model_of().save("model.joblib")
    shoppers(300, 1).eval("income = income * 100").to_csv("new.csv", index=False)
    printed = cli("drift model.joblib new.csv --check", code=3).out
    assert re.search(r"^1 of 6 columns has drifted.*\nincome +\d+\.\d\d  drifted +0% +100%  outside", printed, re.S)
    assert not re.search(r"\d\.\d{5}", printed)
    assert cli("drift model.joblib new.csv --json").json == model_of().drift("new.csv")
    with pytest.raises(treecli.TreecliError, match="drifted from training's, in 'income'"):
        model_of().drift("new.csv", check=True)


def test_a_closed_pipe_does_not_pass_the_check(program):
    model_of().save("model.joblib")
    shoppers(50, 1).assign(income=None).to_csv("new.csv", index=False)
    process = program("drift", "model.joblib", "new.csv", "--check", "-q")
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (3, b"")


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
def test_a_spreadsheets_empty_rows_are_no_gaps(name):
    new = shoppers(40, 1)
    spaced = new.set_axis(range(0, 120, 3)).reindex(range(130))
    (spaced.to_csv if name.endswith("csv") else spaced.to_excel)(name, index=False)
    found, clean = model_of().drift(name), model_of().drift(new)
    assert (found["rows"], column_of(found, "age"), found["drifted"]) == (40, column_of(clean, "age"), False)


def test_an_empty_row_of_a_single_column_is_a_gap():
    model = plain_tree(write("x,y / 1,a / 2,b"))
    assert model.drift(write("x / 1 /  /  / 2"))["columns"][0]["missing"] == 0.5


def test_names_stay_text(cli):
    name = "\x1b[31m[bold]" + AWKWARD[0]
    plain_tree(pd.DataFrame({name: ["a", "b"] * 50, "y": [0, 1] * 50})).save("model.joblib")
    pd.DataFrame({name: ["\x1b[2J"] * 50}).to_csv("new.csv", index=False)
    printed = cli("drift model.joblib new.csv").out
    assert ("\x1b" in printed, "\\x1b[31m[bold]" in printed, "'\\x1b[2J'" in printed) == (False, True, True)


def test_what_cannot_be_checked_is_refused(cli):
    assert "Fit it again" in cli("drift", FIXTURES / "v2_boost.joblib", FIXTURES / "v2_boosted.csv", code=1).err
    plain_tree(write("x,y / 1,a / 2,b")).save("model.joblib")
    assert "no data rows" in cli("drift model.joblib", write("x"), code=1).err
    assert "no column 'x'" in cli("drift model.joblib", write("z / 1"), code=1).err


def test_blocks_change_no_figure_and_memory_does_not_grow_with_the_file(monkeypatch):
    model, peaks = model_of(), []
    shoppers(500, 1).to_csv("short.csv", index=False)
    pd.concat([shoppers(500, 1)] * 12).to_csv("long.csv", index=False)
    whole = model.drift("short.csv")
    use_blocks_of(8000, monkeypatch)
    for name in ("long.csv", "short.csv"):
        tracemalloc.start()
        found = model.drift(name)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[0] < 1.5 * peaks[1]
    assert [one["outside"] for one in found["columns"]] == [one["outside"] for one in whole["columns"]]
    assert found["prediction"] == pytest.approx(whole["prediction"])


@pytest.mark.parametrize("rows", [3, 12, 400])
def test_the_profile_holds_no_single_rows_value(rows):
    pay = [*np.random.default_rng(0).lognormal(10, 0.5, rows - 2).round(2), 1000, 2_500_000]
    saved_bytes(plain_tree(pd.DataFrame({"pay": pay, "y": np.array(pay) > np.median(pay)})))
    kept = json.loads(joblib.load("saved.joblib")["meta"])["report"]["profile"]["columns"]["pay"]
    assert not {kept["low"], kept["high"], *kept.get("edges", ())} & set(pay)
    assert 500 < kept["low"] < 1000 < 2_500_000 < kept["high"] <= 3_000_000
    assert min(filter(None, kept["shares"])) * rows > min(rows, 5) - 0.01


def test_extreme_values_are_profiled_and_saved():
    values = [-np.inf, np.inf, 1.7e308, -1.7e308, 5e-324, 0.0] * 10
    model = pickle.loads(pickle.dumps(plain_tree(frame := pd.DataFrame({"x": values, "y": np.arange(60) % 6 / 7}))))
    (found,) = model.drift(frame)["columns"]
    assert (found["psi"], found["outside"]) == (pytest.approx(0, abs=1e-6), 0)


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"income": 4e6}, "'income' is outside training's range of 2,000 to 140,000 in 100% of rows, as if its units"),
        ({"age": None}, "'age' is blank in 100% of rows, against 28% in training"),
        ({"plan": "gold"}, "'plan' has a category that training seldom or never saw in 100% of rows"),
    ],
)
def test_predict_says_when_a_column_is_mostly_lost(cli, caplog, change, note):
    model_of().save("model.joblib")
    shoppers(30, 1).assign(**change).to_csv("new.csv", index=False)
    for flags in ("", "--top 2"):
        assert cli(f"predict model.joblib new.csv {flags}").err.count(note) == 1
    assert cli("predict model.joblib new.csv -q").err == ""
    model_of().predict("new.csv")
    assert note in caplog.text


def test_predict_is_silent_on_one_odd_row_and_on_a_minority(caplog):
    new = shoppers(100, 1)
    model_of().predict(new[:1].assign(income=1e9, visits=None))
    model_of().predict(new.assign(income=new["income"].mask(new.index < 30, 1e9)))
    assert "far off" not in caplog.text


def test_predict_samples_a_long_block_whatever_period_its_rows_have(caplog):
    new = pd.concat([shoppers(1000, 1)] * 60, ignore_index=True)
    model_of().predict(new.assign(visits=new["visits"].mask(new.index % 4 > 0)))
    assert "'visits' is blank in 75% of rows" in caplog.text
