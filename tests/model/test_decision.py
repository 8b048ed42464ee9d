"""One decision, kept in the model, which every command and export follows."""

import io
import pickle
import re
import sqlite3

import numpy as np
import pandas as pd
import pytest
from tables import IRIS, RARE, mixed_table, write

import treecli


def labels_from_everywhere(cli, flags):
    """By each way of asking, on data.csv."""
    onnxruntime = pytest.importorskip("onnxruntime")
    frame, found = pd.read_csv("data.csv"), {}
    table = pd.read_csv(io.StringIO(cli(f"predict model.joblib data.csv --proba {flags}").out))
    found["predict"] = table.prediction.tolist()
    numbers = " ".join(f"--row {number + 1}" for number in range(len(frame)))
    found["explain"] = [
        row["prediction"] for row in cli(f"explain model.joblib data.csv --json {numbers} {flags}").json["rows"]
    ]
    module = {}
    exec(cli(f"export model.joblib --format python {flags}").out, module)
    found["python"] = list(map(module["predict"], frame.to_dict("records")))
    database = sqlite3.connect(":memory:")
    frame.to_sql("data", database)
    found["sql"] = [label for (label,) in database.execute(cli(f"export model.joblib --format sql {flags}").out)]
    database.close()
    cli(f"export model.joblib -o model.onnx {flags}")
    session = onnxruntime.InferenceSession("model.onnx")
    inputs = {
        one.name: frame[one.name].fillna("").to_numpy(object)
        if "string" in one.type
        else frame[one.name].to_numpy(float)
        for one in session.get_inputs()
    }
    found["onnx"] = session.run(["prediction"], inputs)[0].tolist()
    return table, found


@pytest.mark.parametrize(
    "kind", ["--max-depth 4", "--n-trees 5 --max-depth 3", "--n-trees 5 --max-depth 3 --voting hard"]
)
@pytest.mark.parametrize(
    ("stored", "later"),
    [("--threshold 0.2", ""), ("--cost-ratio 4", ""), ("--threshold 0.9", "--cost-ratio 4")],
)
def test_one_threshold_gives_the_same_labels_from_every_command_and_export(cli, kind, stored, later):
    frame = mixed_table(1, 120, classes=2, dates=False)
    frame.to_csv("data.csv", index=False)
    summary = cli(f"fit data.csv -t y --json --positive c1 {kind} {stored}").json
    table, found = labels_from_everywhere(cli, later)
    expected = np.where(table.proba_c1 >= 0.2 - 1e-12, "c1", "c0").tolist()
    assert expected != np.where(table.proba_c1 > 0.5, "c1", "c0").tolist()
    assert found == dict.fromkeys(found, expected)
    confusion = pd.crosstab(frame.y, np.array(expected)).to_numpy().tolist()
    assert cli(f"evaluate model.joblib data.csv --json {later}").json["confusion"] == confusion
    assert later or summary["scores"]["train"]["confusion"] == confusion
    if summary["model"] == "tree":
        leaves = pd.read_csv(io.StringIO(cli("predict model.joblib data.csv --leaf").out)).leaf
        nodes = cli(f"show --json {later}").json["nodes"]
        assert [nodes[leaf]["prediction"] for leaf in leaves] == expected
        answers = [node["prediction"] for node in nodes if "feature" not in node]
        assert re.findall(r": (c\d)  ", cli(f"show {later}").out) == answers
        assert re.findall(r">(c\d)</text>", cli(f"export model.joblib --format svg {later}").out) == answers
        assert re.findall(r'label="(c\d)\\n', cli(f"export model.joblib --format dot {later}").out) == answers
        assert (
            re.findall(r'class="leaf">.*?>(c\d)</mark>', cli(f"export model.joblib --format html {later}").out)
            == answers
        )


def test_the_decision_is_kept_in_files_and_pickles():
    model = treecli.fit(write(RARE), "y", max_depth=1, cost_ratio=9)
    model.save("model.joblib")
    for opened in (treecli.load("model.joblib"), pickle.loads(pickle.dumps(model))):
        assert opened.summary()["decision"] == {"positive": "bad", "threshold": 0.1, "cost_ratio": 9}
        assert opened.predict(pd.DataFrame({"x": [0, 1]})).tolist() == ["ok", "bad"]


@pytest.mark.parametrize(
    ("later", "answer"),
    [
        ({}, "bad"),
        ({"positive": "bad"}, "bad"),
        ({"positive": "ok"}, "ok"),
        ({"threshold": 0.5}, "ok"),
        ({"positive": "ok", "threshold": 0.9}, "bad"),
    ],
)
def test_a_later_option_overrides_it_and_the_other_class_drops_its_threshold(later, answer):
    model = treecli.fit(write(RARE), "y", max_depth=1, threshold=0.15)
    assert model.predict(pd.DataFrame({"x": [1]}), **later).tolist() == [answer]


def test_a_stored_positive_class_is_the_one_that_a_later_threshold_means():
    model = treecli.fit(write(RARE), "y", max_depth=1, positive="ok")
    assert model.summary()["scores"]["cv"]["positive"] == "ok"
    assert model.predict(pd.DataFrame({"x": [0, 1]}), threshold=0.9).tolist() == ["ok", "bad"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--threshold 0.1 --cost-ratio 9", "not both"),
        ("--cost-ratio 9 --class-weight balanced --voting hard", "tilted by --class-weight"),
        ("--cost-ratio 0", "above 0"),
        ("--cost-ratio inf", "above 0"),
        ("--threshold nan", "from 0 to 1"),
        ("--positive worse", "'worse' is not a class"),
    ],
)
def test_a_decision_that_makes_no_sense_is_refused(cli, flags, message):
    assert message in cli(f"fit -t y {flags}", write(RARE), code=2).err


def test_only_two_classes_have_a_decision(cli):
    assert "need two classes" in cli("fit -t species --positive setosa", IRIS, code=2).err
    assert "need two classes" in cli("fit -t petal_width --cost-ratio 2", IRIS, code=2).err
    assert cli("fit -t species --json", IRIS).json["decision"] is None


def test_a_ratio_only_prices_the_thresholds_of_a_reweighted_model(cli):
    cli("fit -t y --max-depth 1 --class-weight balanced --voting hard", write(RARE))
    assert "--class-weight" in cli("predict model.joblib data.csv --cost-ratio 9", code=2).err
    found = cli("evaluate model.joblib data.csv --thresholds --cost-ratio 9 --json").json
    assert (found["threshold"], found["thresholds"][0]["cost"]) == (None, pytest.approx(0.08))


def test_a_class_that_is_a_number_or_a_boolean_can_be_named():
    for labels, positive in (([0, 1], 0), ([False, True], False)):
        model = treecli.fit(pd.DataFrame({"x": [0, 0, 0, 1], "y": labels * 2}), "y", positive=positive, threshold=0.9)
        assert model.summary()["decision"]["positive"] == str(positive)
        assert model.predict(pd.DataFrame({"x": [0]})).tolist() == [labels[1]]


def test_an_export_that_would_be_a_constant_says_so(cli):
    cli("fit -t y --max-depth 1", write(RARE))
    assert "answers 'ok' for every row" in cli("export model.joblib --format sql").err
    assert not cli("export model.joblib --format sql --cost-ratio 9").err


def test_a_page_does_not_warn_by_a_decision_that_was_overridden(cli):
    cli("fit -t y --n-trees 20", write(RARE))
    assert "never predicts" in cli("export model.joblib --format html").out
    assert "never predicts" not in cli("export model.joblib --format html --threshold 0.1").out
