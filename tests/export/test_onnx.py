"""What is particular to ONNX: its inputs and outputs, and the faults of onnxruntime."""

import os
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from engines import run_onnx
from onnx.reference import ReferenceEvaluator
from tables import mixed_table, plain_tree, write

import treecli
from treecli.export.onnx import trees


def signature(model):
    session = onnxruntime.InferenceSession(model.export("onnx"))
    return [[(one.name, one.type, one.shape) for one in side] for side in (session.get_inputs(), session.get_outputs())]


def test_there_is_an_input_for_each_column_used():
    frame = mixed_table(0).drop(columns=["count", "town"]).assign(constant=1)
    assert signature(plain_tree(frame)) == [
        [("size", "tensor(double)", ["N"]), ("colour", "tensor(string)", ["N"]), ("day", "tensor(double)", ["N"])],
        [("prediction", "tensor(string)", ["N"]), ("probabilities", "tensor(double)", ["N", 3])],
    ]
    assert signature(plain_tree(mixed_table(0, classes=0)))[1] == [("prediction", "tensor(double)", ["N"])]


def test_an_input_never_takes_the_name_of_an_output_or_of_an_inner_value():
    names = ["prediction", "prediction_", "probabilities", "constant_0", "Unsqueeze_0"]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 6)), columns=[*names, "y"])
    model, inputs = plain_tree(frame), ["prediction__", "prediction_", "probabilities_", *names[3:]]
    (answers,) = run_onnx(model.export("onnx"), dict(zip(inputs, frame[names].to_numpy().T, strict=True)))
    assert answers.tolist() == model.predict(frame).tolist()


@pytest.mark.parametrize("cells", [["", " "], [" red ", "RED", "plum", ""], []], ids=str)
def test_a_batch_may_be_blank_or_empty(cells):
    model = plain_tree(write("x,y / red,a / teal,b / teal,b / NA,c"))
    expected = [{"": "c", "red": "a", "plum": "b"}[cell.strip().lower()] for cell in cells]
    assert run_onnx(model.export("onnx"), {"x": np.array(cells, object)})[0].tolist() == expected


def test_neighbouring_sets_with_pure_leaves_keep_their_own_classes():
    frame = pd.DataFrame({"x": list("pqqrrrssss"), "y": list("abbcccdddd")})
    answers = run_onnx(plain_tree(frame).export("onnx"), {"x": frame["x"].to_numpy(object)})[0]
    assert answers.tolist() == frame["y"].tolist()


def test_the_standards_own_evaluator_agrees():
    frame = mixed_table(0, 80, dates=False)
    model = plain_tree(frame, n_trees=3)
    columns = {name: frame[name].to_numpy(float) for name in ("size", "count")}
    columns |= {name: frame[name].fillna("").to_numpy(object) for name in ("colour", "town")}
    prediction, proba = ReferenceEvaluator(model.export("onnx")).run(None, columns)
    assert prediction.tolist() == model.predict(frame).tolist()
    assert proba == pytest.approx(model.predict_proba(frame))


@pytest.mark.parametrize(("limit", "message"), [("DEEPEST", "levels deep.*`max_depth`"), ("MOST_TESTS", "too large")])
def test_a_model_past_a_limit_is_refused(monkeypatch, limit, message):
    monkeypatch.setattr(trees, limit, 3)
    with pytest.raises(treecli.TreecliError, match=message):
        plain_tree(mixed_table(0)).export("onnx")


def test_without_the_extra_the_error_gives_the_command(cli, iris, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "treecli.export.onnx.model", raising=False)
    assert 'pip install "onnx"' in cli("export model.joblib -o model.onnx", code=1).err


def test_labels_keep_their_type():
    model = plain_tree(pd.DataFrame({"x": [1, 2], "y": [True, False]}))
    prediction = run_onnx(model.export("onnx"), {"x": np.array([1.0, 2.0])})[0]
    assert (prediction.dtype, prediction.tolist()) == (bool, [True, False])


def test_the_command_writes_the_same_bytes_to_a_file_or_a_pipe_but_none_to_a_terminal(cli, iris, program):
    cli("export model.joblib -o model.onnx")
    piped = program("export", "model.joblib", "--format", "onnx").communicate()[0]
    assert piped == Path("model.onnx").read_bytes() == treecli.load("model.joblib").export("onnx")
    ours, theirs = os.openpty()
    refused = program("export", "model.joblib", "--format", "onnx", stdout=theirs)
    assert (b"Give -o FILE" in refused.communicate()[1], refused.returncode) == (True, 2)
    os.close(ours), os.close(theirs)


def test_a_tiny_base_value_is_added():
    frame = pd.DataFrame({"x": np.arange(20.0), "y": np.arange(1, 21) * 1e-60})
    model = plain_tree(frame, learning_rate=0.5, n_trees=3, min_samples_leaf=2)
    (answers,) = run_onnx(model.export("onnx"), {"x": frame["x"].to_numpy()})
    assert answers == pytest.approx(model.predict(frame), rel=1e-12, abs=0)


@pytest.mark.parametrize("pattern", ["%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M%S", "s", "ms"])
def test_dates_that_were_numbers_are_taken_as_those_or_as_microseconds(pattern):
    moments = pd.date_range("1999-12-30", periods=200, freq="4400h").as_unit("s")
    moments += pd.to_timedelta(np.arange(200) * 61, unit="s")
    numbers = moments.strftime(pattern).astype(int) if "%" in pattern else moments.as_unit(pattern).astype(int)
    frame = pd.DataFrame({"date": [*numbers, None], "y": np.arange(201.0)})
    exported = plain_tree(frame, date_parts=True).export("onnx")
    exact = pd.to_datetime(numbers.astype(str), format=pattern) if "%" in pattern else moments
    for given in (numbers, exact.as_unit("us").astype(int)):
        assert run_onnx(exported, {"date": np.r_[given, np.nan]})[0].tolist() == frame["y"].tolist()
