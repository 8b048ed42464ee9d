"""Exported intervals are `predict`'s, on the real databases and in Python."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from engines import module_of, run_sql
from tables import FIXTURES, IRIS, mixed_table
from tickets import tickets

import treecli


@pytest.fixture(params=["sqlite", "duckdb", "postgresql", "python"])
def assert_same_intervals(request):
    def check(model, frame, level=0.9, needs_dialect=False):
        if request.param == "python":
            module = module_of(model.export("python", interval=level))
            found = [
                (module["predict"](row), *module["predict_interval"](row).values()) for row in frame.to_dict("records")
            ]
        else:
            socket = request.getfixturevalue("postgresql") if request.param == "postgresql" else None
            query = model.export("sql", interval=level, dialect=request.param if needs_dialect else None)
            found = run_sql(request.param, query, frame, socket)
        np.testing.assert_allclose(found, model.predict_frame(frame, interval=level), rtol=1e-10, atol=1e-13)

    return check


@cache
def model_of(kind):
    frame = mixed_table(0, 120, classes=0).rename(columns={"size": "prediction", "count": "treecli_1"})
    if kind == "counts":
        return treecli.fit(frame.assign(y=frame["y"].clip(0)), "y", criterion="poisson", n_trees=5, learning_rate=0.5)
    return treecli.fit(frame, "y", max_depth=3)


@pytest.mark.parametrize("kind", ["tree", "counts"])
def test_on_every_kind_of_column_and_with_names_that_the_export_uses(assert_same_intervals, kind):
    rows = mixed_table(0, 200, classes=0).rename(columns={"size": "prediction", "count": "treecli_1"})
    assert_same_intervals(model_of(kind), rows.replace({"colour": {"red": "unseen"}}), 0.8, needs_dialect=True)


@pytest.mark.parametrize("assert_same_intervals", ["postgresql", "python"], indirect=True)
def test_on_free_text(assert_same_intervals):
    assert_same_intervals(treecli.fit(tickets(150), "y", max_depth=3), tickets(60, seed=1), needs_dialect=True)


@pytest.mark.parametrize("assert_same_intervals", ["sqlite"], indirect=True)
def test_where_a_forests_prediction_can_land_on_a_round_threshold(assert_same_intervals):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.random(3300)})
    frame["y"] = (frame["x"] * 2 + random.normal(0, 0.4, 3300)).round() / 10
    model = treecli.fit(frame[:300], "y", task="regression", n_trees=60, min_samples_leaf=1, max_features=1)
    assert_same_intervals(model, frame[300:])


@pytest.mark.parametrize("assert_same_intervals", ["sqlite", "python"], indirect=True)
def test_for_a_model_of_the_last_release(assert_same_intervals):
    assert_same_intervals(treecli.load(FIXTURES / "v2_intervals.joblib"), pd.read_csv(FIXTURES / "v2_decisions.csv"))


def test_an_unreadable_row_has_no_interval_and_kept_columns_come_first():
    model = treecli.fit(pd.DataFrame({"x": range(60), "y": np.arange(60) % 7 + np.arange(60) / 3}), "y", include="x")
    query = model.export("sql", interval=0.5, keep="id")
    unread, read = run_sql("sqlite", query, pd.DataFrame({"id": [7, 8], "x": ["many", "3"]}))
    assert (unread, read[0], read[2] <= read[1] <= read[3]) == ((7, None, None, None), 8, True)


@pytest.mark.parametrize(
    ("fit", "export", "code", "words"),
    [
        ("-t species", "sql --interval 0.9", 2, "is for numbers"),
        ("-t petal_width --cv 0", "python --interval 0.9", 1, "keeps none"),
        ("-t petal_width --cv 0", "sql --interval 90", 2, "from 0.5 to 0.99"),
        ("-t petal_width --cv 0", "onnx --interval 0.9", 2, "only for sql, python"),
    ],
)
def test_what_has_no_intervals_says_why(cli, fit, export, code, words):
    cli(f"fit {fit} --max-depth 1", IRIS)
    assert words in cli(f"export model.joblib --format {export}", code=code).err
