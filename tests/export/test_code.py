"""SQL and Python give the model's own answer, and keep users' text as text."""

import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from tables import AWKWARD, mixed_table, nodes_of, plain_tree, with_ensemble

import treecli
from treecli.export import sql


def typed_rows(frame):
    def typed(value):
        return None if pd.isna(value) else value.to_pydatetime() if isinstance(value, pd.Timestamp) else value

    return [dict(zip(frame, map(typed, row), strict=True)) for row in frame.astype(object).itertuples(index=False)]


def run_sql(engine, query, frame):
    if engine == "duckdb":
        connection = duckdb.connect()
        connection.register("data", frame)
        return connection.execute(query).fetchall()
    connection = sqlite3.connect(":memory:")
    frame.to_sql("data", connection, index=False)
    return connection.execute(query).fetchall()


def exported_answers(engine, model, frame):
    """A row for each row: the prediction, then any probabilities."""
    proba = bool(model.classes)
    if engine != "python":
        return run_sql(engine, model.export("sql", proba=proba), frame)
    module = {}
    exec(model.export("python", proba=proba), module)
    return [
        (module["predict"](row), *(module["predict_proba"](row).values() if proba else ())) for row in typed_rows(frame)
    ]


def assert_same_answers(engine, model, frame):
    answers = exported_answers(engine, model, frame)
    expected = model.predict(frame).tolist()
    assert [answer[0] for answer in answers] == (expected if model.classes else pytest.approx(expected, rel=1e-12))
    if model.classes:
        assert np.array([answer[1:] for answer in answers]) == pytest.approx(model.predict_proba(frame))


def hard_rows(model, seed, classes):
    """With gaps, unseen and padded categories, and values exactly at thresholds."""
    rows = mixed_table(seed + 50, 400, classes).drop(columns="y")
    rows.loc[::11, "colour"], rows.loc[1::11, "colour"], rows.loc[::13, "count"] = "unseen", " teal ", np.nan
    for at, node in enumerate(node for node in nodes_of(model) if "threshold" in node):
        value = node["threshold"]
        rows.loc[at % 40 :: 40, node["feature"]] = pd.Timestamp(value) if isinstance(value, str) else value
    return rows


ENGINES = pytest.mark.parametrize("engine", ["sqlite", "duckdb", "python"])


@ENGINES
@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (0, {}),
        (3, {}),
        (0, {"n_trees": 60, "max_depth": 3}),
        (3, {"n_trees": 5}),
        (2, {"n_trees": 4, "voting": "hard"}),
    ],
    ids=str,
)
def test_code_exports_answer_as_predict_does(engine, classes, options):
    for seed in range(2):
        model = plain_tree(mixed_table(seed, 600, classes), **options)
        assert_same_answers(engine, model, hard_rows(model, seed, classes))


@ENGINES
def test_any_depth_is_exported(engine):
    frame = pd.DataFrame({"x": np.arange(1500), "y": list("ab") * 750})
    assert_same_answers(engine, plain_tree(frame), frame)


@ENGINES
def test_the_most_deeply_nested_tree_allowed_runs(engine):
    frame = pd.DataFrame({"x": np.arange(2**12), "y": np.arange(2.0**12)})
    assert_same_answers(engine, plain_tree(frame), frame[::9])


@ENGINES
def test_awkward_names_and_labels_stay_text(engine):
    frame = pd.DataFrame({name: np.roll(AWKWARD * 4, at * (at + 1) // 2) for at, name in enumerate(AWKWARD)})
    frame["y"] = frame[AWKWARD[0]].where(np.arange(16) % 3 > 0, AWKWARD[1])
    assert_same_answers(engine, plain_tree(frame, n_trees=6, max_features=1), frame)


@ENGINES
def test_categories_match_as_typed_values_and_in_every_spelling_seen(engine):
    frame = pd.DataFrame(
        {"flag": [True, False] * 6, "code": [1.0, 2.0, 30.0] * 4, "name": ["Al", "AL", "Bo", "Cy"] * 3}
    )
    assert_same_answers(engine, plain_tree(frame.assign(y=np.arange(12) * 1.5), categorical="code"), frame)


def test_sqlite_reads_every_threshold_as_the_same_float():
    values = [
        float(f"{value:.{digits}g}")
        for value in np.random.default_rng(0).lognormal(0, 8, 4000)
        for digits in (6, 9, 17)
    ]
    connection = sqlite3.connect(":memory:")
    assert [connection.execute(f"SELECT {sql._threshold(value)}").fetchone()[0] for value in values] == values


def test_sql_keeps_columns_and_quotes_its_table():
    frame = pd.DataFrame({"id": [7, 8], "x": [1, 2], "y": ["a", "b"]})
    model = plain_tree(frame, features="x", n_trees=1, seed=3)
    assert [row[0] for row in run_sql("sqlite", model.export("sql", keep=["id"], table="main.data"), frame)] == [7, 8]
    assert 'FROM "my ""t""" AS t' in model.export("sql", table='my "t"')


def test_a_model_too_large_for_sql_is_refused_with_the_flags_that_shrink_it(monkeypatch):
    monkeypatch.setattr(sql, "MOST_TESTS", 50)
    with pytest.raises(treecli.TreecliError, match=r"too large for SQL.*`max_depth`"):
        plain_tree(mixed_table(0)).export("sql")


@ENGINES
@pytest.mark.parametrize(("classes", "changes"), [(0, {"base": [1.5], "link": "log"}), (3, {"base": [0.5, 0.0, 0.25]})])
def test_code_exports_follow_the_ensembles_base_scales_divisor_and_link(engine, classes, changes):
    frame = mixed_table(0, classes=classes)
    forest = plain_tree(frame, n_trees=3, max_depth=3)
    assert_same_answers(engine, with_ensemble(forest, scales=[0.5, 0.75, 2.0], divisor=4, **changes), frame)
