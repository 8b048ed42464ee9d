"""Held-out scores are honest."""

import numpy as np
import pandas as pd
import pytest
from tables import lines, mixed_table, plain_tree, saved_bytes, write

import treecli


def test_too_few_rows_lower_the_folds(caplog):
    assert treecli.fit(write("x,y / 1,a / 2,b / 3,b"), "y").summary()["scores"]["cv"]["rows"] == 3
    assert "3 folds, not 5" in caplog.text
    assert list(treecli.fit(write("x,y / 1,a"), "y").summary()["scores"]) == ["train"]


@pytest.mark.parametrize(
    ("options", "kind"), [({}, "cv"), ({"prune": False}, "cv"), ({"n_trees": 40}, "oob"), ({"test_size": 0.5}, "test")]
)
def test_on_shuffled_labels_held_out_scores_stay_at_chance(options, kind):
    accuracies = []
    for seed in range(4):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {"x": random.normal(size=2000), "t": random.integers(0, 200, 2000), "y": random.permutation(2000) % 2}
        )
        accuracies.append(treecli.fit(frame, "y", categorical="t", **options).summary()["scores"][kind]["accuracy"])
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.025)


@pytest.mark.parametrize("options", [{}, {"n_trees": 10}], ids=str)
def test_a_many_valued_column_is_used_only_if_it_matters(options):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=20_000), "t": random.integers(0, 500, 20_000)})
    for effect, leader in ((0, "x"), (1, "t")):
        frame["y"] = 0.25 * frame.x + effect * random.normal(size=500)[frame.t] + random.normal(size=20_000) > 0
        assert next(iter(treecli.fit(frame, "y", categorical="t", **options).importance())) == leader


def test_balanced_weights_and_thresholds_find_a_rare_class():
    frame = pd.DataFrame({"x": [0] * 90 + [1] * 10, "y": ["ok"] * 96 + ["bad"] * 4})
    new, plain = pd.DataFrame({"x": [0, 1]}), treecli.fit(frame, "y", max_depth=1)
    assert plain.predict(new).tolist() == ["ok", "ok"]
    assert plain.predict(new, threshold=0.4).tolist() == ["ok", "bad"]
    assert plain.predict(new, threshold=0.7, positive="ok").tolist() == ["ok", "bad"]
    assert treecli.fit(frame, "y", max_depth=1, class_weight="balanced").predict(new).tolist() == ["ok", "bad"]


def test_test_rows_are_never_trained_on():
    frame = pd.DataFrame({"x": np.arange(201.0), "y": ["a", "b"] * 100 + ["alone"]})
    summary = treecli.fit(frame, "y", test_size=0.25, prune=False).summary()
    assert (summary["rows"], summary["scores"]["test"]["rows"], summary["scores"]["train"]["accuracy"]) == (151, 50, 1)
    assert summary["scores"]["test"]["accuracy"] < 0.5
    assert treecli.fit(frame, "y", test=frame[:7]).summary()["scores"]["test"]["rows"] == 7


@pytest.mark.parametrize(("noise", "warned"), [(0.01, True), (0.5, False)])
def test_a_leaking_column_gets_a_warning(noise, warned, caplog):
    frame = mixed_table(0, 1200, classes=0)
    plain_tree(frame.assign(refund=frame.y + np.random.default_rng(0).normal(0, noise, 1200)))
    assert ("'refund' alone predicts" in caplog.text) == warned


@pytest.mark.parametrize("options", [{}, {"max_depth": 3}, {"n_trees": 50}], ids=str)
@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("x,z / 1,0", "no column 'y'"),
        ("x,z,y / 1,0,c", "none of the labels"),
        (lines("x,z,y", ["1,0,a"] * 200 + ["1,0"]), "line 202 has 2 cells"),
        ("z,y / 0,a", "no column 'x'"),
        ("x,z,y / soon,0,a", "'soon' is not a number"),
    ],
    ids=lambda value: value[:12],
)
def test_a_faulty_test_file_fails_before_the_model_is_grown(test, message, options, monkeypatch):
    monkeypatch.setattr("treecli.learn.pipeline.score.find_leaks", lambda *_: pytest.fail("the model was grown"))
    train = write(lines("x,z,y", [f"{i % 7},0,{'ab'[i % 7 > 3]}" for i in range(140)]))
    with pytest.raises(treecli.TreecliError, match=message):
        treecli.fit(train, "y", test=write(test, "test.csv"), **options)


def test_a_test_file_may_lack_a_column_that_is_never_asked_about(caplog):
    model = treecli.fit(write("x,z,y / 1,0,a / 2,0,b"), "y", test=write("x,y / 1,a", "test.csv"))
    assert (model.summary()["scores"]["test"]["accuracy"], "no column 'z'" in caplog.text) == (1, True)


@pytest.mark.parametrize("options", [{}, {"max_depth": 4}, {"n_trees": 5}], ids=str)
def test_scores_and_answers_do_not_depend_on_how_many_outputs_are_held_at_once(options, monkeypatch):
    frame, found = mixed_table(0, 400, 5), []
    for most in (1 << 23, 150):
        monkeypatch.setattr("treecli.common.arrays.OUTPUTS_AT_A_TIME", most)
        model = treecli.fit(frame, "y", **options)
        found.append(
            (saved_bytes(model), model.evaluate(frame), model.importance(frame), model.predict(frame).tolist())
        )
    assert found[0] == found[1]
