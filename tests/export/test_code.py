"""On typed rows, SQL, Python and ONNX give the model's own answer, and keep users' text as text."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from engines import run_onnx, run_python, run_sql
from tables import (
    AWKWARD,
    FIXTURES,
    blend,
    booster,
    kinds,
    mixed_table,
    nodes_of,
    plain_tree,
    vector_booster,
    with_ensemble,
)

import treecli
from treecli.model.trees.leaves import ClassLeaves
from treecli.model.trees.tree_list import TreeList


def onnx_inputs(model, frame):
    def as_input(values, kind):
        if kind == "categorical":
            return values.astype(object).fillna("").map(str).to_numpy(object)
        since_1970 = (values - pd.Timestamp(0)) / pd.Timedelta(1, "us") if kind == "date" else values
        return since_1970.to_numpy(float)

    return {name: as_input(frame[name], kind) for name, kind in kinds(model).items()}


@pytest.fixture(params=["sqlite", "duckdb", "postgresql", "python", "onnx"])
def engine(request):
    """Gives a row for each of a frame's: the prediction, then any probabilities."""

    def run(model, frame, **options):
        proba = bool(model.classes)
        if request.param == "onnx":
            prediction, *shares = run_onnx(model.export("onnx", **options), onnx_inputs(model, frame))
            return list(zip(prediction.tolist(), *(shares[0].T if proba else ()), strict=True))
        if request.param == "python":
            return run_python(model.export("python", proba=proba, **options), frame.to_dict("records"))
        socket = request.getfixturevalue("postgresql") if request.param == "postgresql" else None
        return run_sql(request.param, model.export("sql", proba=proba, **options), frame, socket)

    return run


def assert_same_answers(engine, model, frame, **options):
    answers = engine(model, frame, **options)
    expected = model.predict(frame, **options).tolist()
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


@pytest.mark.parametrize("make", [booster, blend])
@pytest.mark.parametrize(("classes", "options"), [(0, {}), (0, {"criterion": "poisson"}), (2, {}), (3, {})], ids=str)
def test_code_exports_of_boosters_and_blends_answer_as_predict_does(engine, classes, options, make):
    model = make(mixed_table(classes, 600, classes), max_leaf_nodes=10, **options)
    decision = {"threshold": 0.3} if classes == 2 and make is blend else {}
    assert_same_answers(engine, model, hard_rows(model, classes, classes), **decision)


def test_code_exports_of_one_tree_for_all_classes_answer_as_predict_does(engine):
    model = vector_booster(mixed_table(0, 600, 5), max_leaf_nodes=10)
    assert_same_answers(engine, model, hard_rows(model, 0, 5))


@pytest.mark.parametrize("classes", [2, 3])
def test_log_odds_of_any_size_neither_overflow_nor_underflow(engine, classes):
    frame = mixed_table(0, classes=classes)
    model = booster(frame, n_trees=1)
    assert_same_answers(engine, with_ensemble(model, scales=[5000.0] * model.summary()["trees"]), frame)


def test_any_depth_is_exported(engine):
    frame = pd.DataFrame({"x": np.arange(1500), "y": list("ab") * 750})
    assert_same_answers(engine, plain_tree(frame), frame)


def test_the_most_deeply_nested_tree_allowed_runs(engine):
    """Tests of dates take the most of a parser's stack, and a forest's classes are summed in a subquery."""
    leaves = np.arange(2**12 + 1, dtype=np.int32)
    frame = pd.DataFrame({"x": pd.Timestamp("2024-01-01") + pd.to_timedelta(leaves[1:], unit="D"), "y": leaves[1:]})
    tree, ones = plain_tree(frame), np.ones(2**12)
    assert_same_answers(engine, tree, frame[::9])
    alternating = ClassLeaves(ones.astype(np.int32), ones, leaves, leaves[1:] % 2, ones)
    trees = TreeList([replace(tree._trained.ensemble.trees[0], leaves=alternating)])
    forest = plain_tree(frame.assign(y=leaves[1:] % 2), n_trees=1, max_depth=1)
    assert_same_answers(engine, with_ensemble(forest, trees=trees), frame[::9])


def test_awkward_names_and_labels_stay_text(engine):
    frame = pd.DataFrame({name: np.roll(AWKWARD * 4, at * (at + 1) // 2) for at, name in enumerate(AWKWARD)})
    frame["y"] = frame[AWKWARD[0]].where(np.arange(16) % 3 > 0, AWKWARD[1])
    assert_same_answers(engine, plain_tree(frame, n_trees=6, max_features=1), frame)


def test_categories_match_as_typed_values_and_in_every_spelling_seen(engine):
    frame = pd.DataFrame(
        {"flag": [True, False] * 6, "code": [1.0, 2.0, 30.0] * 4, "name": ["Al", "AL", "Bo", "Cy"] * 3}
    )
    assert_same_answers(engine, plain_tree(frame.assign(y=np.arange(12) * 1.5), categorical="code"), frame)


@pytest.mark.parametrize(("classes", "changes"), [(0, {"base": [1.5], "link": "log"}), (3, {"base": [0.5, 0.0, 0.25]})])
def test_code_exports_follow_the_ensembles_base_scales_divisor_and_link(engine, classes, changes):
    frame = mixed_table(0, classes=classes)
    forest = plain_tree(frame, n_trees=3, max_depth=3)
    assert_same_answers(engine, with_ensemble(forest, scales=[0.5, 0.75, 2.0], divisor=4, **changes), frame)


@pytest.mark.parametrize("options", [{}, {"n_trees": 10, "voting": "hard"}], ids=str)
@pytest.mark.parametrize(
    "decision", [{"threshold": 0.3}, {"threshold": 0.0}, {"threshold": 0.8, "positive": "c0"}], ids=str
)
def test_code_exports_follow_a_threshold(engine, options, decision):
    frame = mixed_table(0, classes=2)
    model = plain_tree(frame, min_samples_leaf=20, **options)
    assert (model.predict(frame, **decision) != model.predict(frame)).any()
    assert_same_answers(engine, model, frame, **decision)


@pytest.mark.parametrize("labels", [[3, 10], [0.5, 2.5]], ids=str)
def test_labels_that_are_numbers_stay_numbers(engine, labels):
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "y": np.repeat(labels, 2)})
    assert_same_answers(engine, plain_tree(frame), frame)


@pytest.mark.parametrize("options", [{}, {"n_trees": 3}], ids=str)
@pytest.mark.parametrize("target", [list("aab"), [1.5, 2.5, 9.0]], ids=str)
def test_a_model_that_asks_nothing_still_answers_every_row(engine, options, target):
    frame = pd.DataFrame({"x": [1, 1, 1], "y": target})
    assert_same_answers(engine, plain_tree(frame, **options), frame)


def test_a_model_of_version_1_is_exported(engine):
    model, frame = treecli.load(FIXTURES / "v1_forest.joblib"), pd.read_csv(FIXTURES / "v1_rows.csv")
    dates = {name: pd.to_datetime(frame[name]) for name, kind in kinds(model).items() if kind == "date"}
    assert_same_answers(engine, model, frame.assign(**dates))


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"], indirect=True)
def test_a_table_nearly_as_wide_as_a_database_allows_is_exported(engine):
    frame = pd.DataFrame(np.eye(900) * 2).add_prefix("x").assign(y=np.arange(900.0))
    assert_same_answers(engine, plain_tree(frame), frame[::100])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("options", [{"max_depth": 4}, {"n_trees": 4}, {"n_trees": 4, "learning_rate": 0.3}], ids=str)
def test_code_exports_tilt_answers_and_keep_probabilities_true(engine, classes, options):
    frame = mixed_table(0, 600, classes)
    model = plain_tree(frame[(frame.y != "c0") | (frame.index % 5 == 0)], class_weight="balanced", **options)
    assert (model.predict(frame) != np.take(model.classes, model.predict_proba(frame).argmax(axis=1))).any()
    assert_same_answers(engine, model, frame.drop(columns="y"))


@pytest.mark.parametrize(
    ("classes", "options"), [(0, {}), (0, {"criterion": "poisson"}), (2, {"max_steps": 4})], ids=str
)
def test_an_additive_model_answers_as_predict_does(engine, classes, options):
    frame = mixed_table(3, 500, classes)
    if not classes:
        frame["y"] = abs(frame["y"] + 2 * frame["count"] * (frame["colour"] == "red") - 1)
    model, rows = treecli.fit(frame, "y", model="additive", date_parts=False, **options), mixed_table(53, 400, classes)
    rows.loc[::11, "colour"], rows.loc[::13, "count"] = "unseen", np.nan
    assert classes or any(len(term["features"]) == 2 for term in model.show()["terms"])
    assert_same_answers(engine, model, rows.drop(columns="y"))
