"""Reading a booster or a blend, whose trees add to a sum and give no answers."""

import numpy as np
import pandas as pd
import pytest
from tables import blend, booster, mixed_table, nodes_of, saved_bytes, write

import treecli
from treecli.model import ensemble

KINDS = [(0, {}), (0, {"criterion": "poisson"}), (2, {}), (3, {})]


@pytest.mark.parametrize("make", [booster, blend])
@pytest.mark.parametrize(("classes", "options"), KINDS, ids=str)
def test_explanations_add_up_to_the_raw_output_of_any_class(classes, options, make):
    frame = mixed_table(0, classes=classes)
    model = make(frame, **options)
    found = [model.explain(frame, 5, **({"positive": label} if classes else {})) for label in model.classes or [None]]
    raw = np.array([one["base"] + sum(one["contributions"].values()) for one in found])
    assert raw == pytest.approx([one["output"] for one in found])
    assert found[0]["scale"] == ("log_odds" if classes else "log" if options else "value")
    if classes:
        shares = 1 / (1 + np.exp(-raw)) if classes == 2 else np.exp(raw) / np.exp(raw).sum()
        assert model.predict_proba(frame)[4] == pytest.approx(shares)
        assert [one["probability"] for one in found] == pytest.approx(shares)
    else:
        assert model.predict(frame)[4] == pytest.approx(np.exp(raw[0]) if options else raw[0])


@pytest.mark.parametrize(("classes", "options"), KINDS, ids=str)
def test_adding_trees_together_gives_the_bits_that_walking_each_does(classes, options, monkeypatch):
    frame, rows = mixed_table(0, 1500, classes), mixed_table(1, 1100, classes)
    rows.loc[::7, "town"], rows.loc[::9, "size"], rows.loc[1::9, "size"] = "new", np.inf, -np.inf
    saved_bytes(blend(frame, max_leaf_nodes=200, **options))

    def outputs():
        model = treecli.load("saved.joblib")
        return (model.predict_proba if classes else model.predict)(rows).tolist()

    together = outputs()
    monkeypatch.setattr(ensemble, "MOST_LEAVES", 0)
    assert outputs() == together


@pytest.mark.parametrize("make", [booster, blend])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_it_opens_as_it_was_saved(classes, make):
    frame = mixed_table(0, 900, classes)
    model = make(frame)
    content, opened = saved_bytes(model), treecli.load("saved.joblib")
    assert (saved_bytes(opened), opened.predict(frame).tolist()) == (content, model.predict(frame).tolist())
    assert [nodes_of(opened, number) for number in (2, 9)] == [nodes_of(model, number) for number in (2, 9)]


def test_a_listing_shows_what_each_leaf_adds_to_the_positive_class(cli):
    write("x,y / 0,a / 0,a / 1,b / 1,b")
    cli("fit data.csv -t y --learning-rate 0.5 --n-trees 1 --min-samples-leaf 1 --positive b")
    assert "├─ Yes: -1  (2 rows)\n└─ No: +1  (2 rows)" in cli("show").out
    assert "added to the log-odds of y = b" in cli("show").out
    shown = cli("show --json --positive a").json
    assert (shown["adds_to"], shown["scale"], shown["nodes"][1]["prediction"]) == ("a", "log_odds", 1)
    assert cli("predict model.joblib data.csv --reasons 1").rows[2] == "b,x = 1,1.0"


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_every_command_works_or_says_why_not(cli, classes):
    frame = mixed_table(0, classes=classes)
    frame.to_csv("data.csv", index=False)
    cli("fit data.csv -t y --model best --max-depth 3 --no-date-parts")
    assert treecli.load("model.joblib").summary()["model"] in ("boost", "blend")
    for command in (
        "show --details --tree 2",
        "show --rules --segments --data data.csv",
        "importance --data data.csv",
        "evaluate model.joblib data.csv" + " --thresholds" * (classes == 2),
        "explain model.joblib data.csv --row 1",
        "effect model.joblib data.csv --column size",
        "predict model.joblib data.csv --reasons 2" + (" --proba" if classes else " --interval 0.9"),
        *(f"export model.joblib --format {name}" for name in ("svg", "dot", "html --data data.csv")),
    ):
        assert "nan" not in cli(command).out.split()
    for command in ("show --segments", "show --competitors --data data.csv"):
        assert "only add to a sum" in cli(command, code=2).err
    assert "single tree" in cli("predict model.joblib data.csv --leaf", code=2).err


def test_a_boosted_trees_segments_are_true_rates_of_its_own_class():
    frame = pd.DataFrame({"x": [0] * 30 + [1] * 30, "y": list("aab" * 10 + "bcc" * 10)})
    segments = booster(frame).show(frame, tree=3, segments=True)["segments"]
    assert [(one["rule"], one["rate"]) for one in segments] == [("x > 0.5", pytest.approx(2 / 3)), ("x <= 0.5", 0)]
