"""Partial dependence, against scikit-learn and a plain loop."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from tables import CONCRETE, IRIS, mixed_table, plain_tree, write


@pytest.mark.parametrize("column", ["size", "count", "colour", "town", "day"])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_each_point_is_the_mean_prediction_with_the_column_set_to_it(classes, column):
    frame = mixed_table(0, 200, classes).assign(w=np.arange(200) % 3)
    model = plain_tree(frame, n_trees=3, date_parts=True, weight="w")
    found = model.effect(frame, column)
    counts = frame[column][frame.w > 0].value_counts()
    assert len(found["points"]) == {"size": 20, "day": 20, "town": (counts >= 5).sum()}.get(column, len(counts))
    for point in found["points"][::3]:
        changed = frame.assign(**{column: point["value"]})
        means = np.average(model.predict_proba(changed) if classes else model.predict(changed), 0, frame.w)
        if classes == 3:
            assert (point["proba"], point["prediction"]) == (pytest.approx(means), model.classes[means.argmax()])
        else:
            assert point["prediction"] == pytest.approx(
                means[model.classes.index(found["positive"])] if classes else means
            )


def test_it_agrees_with_scikit_learn():
    inspection = pytest.importorskip("sklearn.inspection")
    from treecli.estimators import RandomForestRegressor

    rows = pd.read_csv(CONCRETE).astype(float)
    target = rows.pop("compressive_strength")
    forest = RandomForestRegressor(5, random_state=0).fit(rows, target)
    expected = inspection.partial_dependence(forest, rows, ["age"], method="brute")
    found = pd.DataFrame(forest.model_.effect(rows, "age")["points"])
    assert found.value.tolist() == expected["grid_values"][0].tolist()
    assert found.prediction.tolist() == pytest.approx(expected["average"][0])


def test_a_date_part_can_be_set_by_itself():
    days = pd.date_range("2024-01-01", periods=70)
    frame = pd.DataFrame({"d": days, "y": 1.5 + (days.day_of_week >= 5)})
    found = plain_tree(frame, task="regression", date_parts=True).effect(frame, "weekday(d)")["points"]
    assert [(one["value"], round(one["prediction"], 9)) for one in found[4:6]] == [("Fri", 1.5), ("Sat", 2.5)]


def test_the_command_prints_a_chart_a_table_or_a_picture(cli, iris):
    command = f"effect model.joblib {IRIS} --column petal_width"
    assert "█" in cli(f"{command} --positive virginica").out
    assert cli(f"{command} --csv").out.startswith(
        "value,prediction,proba_setosa,proba_versicolor,proba_virginica\n0.1,"
    )
    assert not cli(f"{command} -o chart.svg").out
    assert "How petal_width moves" in "".join(ElementTree.parse("chart.svg").getroot().itertext())
    assert ".svg" in cli(f"{command} -o chart.png", code=2).err
    assert not Path("chart.png").exists()


def test_a_column_with_no_effect_or_none_of_the_models_is_named(cli):
    cli("fit -t species --max-depth 1 --ignore sepal_length", IRIS)
    command = f"effect model.joblib {IRIS} --column"
    assert "asks nothing about 'sepal_width'" in cli(command, "sepal_width").err
    assert "left out" in cli(command, "sepal_length", code=2).err
    assert "what the model predicts" in cli(command, "species", code=2).err
    assert "Did you mean 'petal_length'" in cli(command, "petal_lenght", code=1).err
    for text, message in (("petal_length", "no data rows"), ("petal_length,x / ,1", "no value")):
        assert message in cli("effect model.joblib --column petal_length", write(text), code=1).err
