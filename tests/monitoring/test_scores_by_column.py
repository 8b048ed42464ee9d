"""`evaluate --by` gives each group of rows the scores that a file of just those rows would get."""

import re

import numpy as np
import pandas as pd
import pytest
from lives import customers, policies
from tables import lines, mixed_table, plain_tree, write

import treecli


def values_and_rows(model, data, column, **reading):
    return [(one["value"], one["scores"]["rows"]) for one in model.evaluate(data, by=column, **reading)["groups"]]


@pytest.fixture
def model():
    return plain_tree(write("x,y / 0,1.5 / 1,3.5"), task="regression")


@pytest.mark.parametrize(
    ("rows", "options", "heading"),
    [
        (mixed_table(0, classes=0), {"target": "y"}, "RMSE +MAE +R2 +bias"),
        (
            mixed_table(0, classes=2),
            {"target": "y", "threshold": 0.3},
            "accuracy +AUC +rate +flagged +precision +recall",
        ),
        (mixed_table(0, classes=3), {"target": "y"}, "accuracy +balanced"),
        (policies(300), {"target": "claims", "exposure": "years"}, "deviance +predicted +actual"),
        (customers(300), {"target": "months", "event": "left"}, "events +concordance"),
    ],
)
def test_each_group_has_its_own_rows_scores(cli, rows, options, heading):
    model, rows = plain_tree(rows, **options, max_depth=3), rows.assign(side=["lone", *"ab" * 149, "a"])
    found = model.evaluate(rows, by="side")
    for group in found.pop("groups"):
        alone = model.evaluate(rows[rows["side"] == group["value"]])
        assert group["scores"] | {"seen": alone["seen"]} == alone
    assert found == model.evaluate(rows)
    model.save("model.joblib"), rows.to_csv("rows.csv", index=False)
    printed = cli("evaluate model.joblib rows.csv --by side").out
    assert re.search(rf"side +rows +{heading}\na +150 .*\nb +149 .*\nlone +1 .*\n\(all\) +300 ", printed)
    assert "1 group may differ by chance" in printed


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        (["South", "north", " North ", "", "north"], [("South", 1), ("north", 3), (None, 1)]),
        (["10", "9", "9", "100"], [("9", 2), ("10", 1), ("100", 1)]),
        (["2024-02-29", "2023-12-31", "2024-02-01 10:00", "N/A"], [("2023-12", 1), ("2024-02", 2), (None, 1)]),
        (["31/01/2024", "01/02/2024"], [("2024-01", 1), ("2024-02", 1)]),
        (["2024-01-31T23:30:00-05:00", "2024-02-01T00:30:00+09:00"], [("2024-01", 1), ("2024-02", 1)]),
        ([f"20240{month}{day}" for month in (1, 2) for day in range(10, 28)], [("2024-01", 18), ("2024-02", 18)]),
        (["", ""], [(None, 2)]),
    ],
)
def test_cells_match_as_categories_do_and_dates_go_by_month(model, cells, groups):
    assert values_and_rows(model, write(lines("g,x,y", [f"{cell},0,1" for cell in cells])), "G") == groups


def test_typed_dates_features_and_the_target_serve_too():
    rows = pd.DataFrame({"day": pd.date_range("1969-12-30", periods=4), "x": [0, 0, 1, 1], "y": [1.5, 1.5, 3.5, None]})
    for features in (["day"], ["x"]):
        model = plain_tree(rows, features=features, task="regression")
        assert values_and_rows(model, rows, "day") == [("1969-12", 2), ("1970-01", 1)]
        assert values_and_rows(model, rows, "x") == [("0", 2), ("1", 1)]
        assert values_and_rows(model, rows, "y") == [("1.5", 2), ("3.5", 1)]


def test_what_has_no_groups_to_show_is_refused(model):
    with pytest.raises(treecli.TreecliError, match="has 1,001 values"):
        model.evaluate(pd.DataFrame({"x": np.arange(1001), "y": 1.5}), by="x")
    with pytest.raises(treecli.TreecliError, match=r"no column 'regoin'.*Did you mean 'region'"):
        model.evaluate(write("region,x,y / a,0,1"), by="regoin")
    with pytest.raises(treecli.TreecliError, match="day or the month first"):
        model.evaluate(write("d,x,y / 01/02/2024,0,1"), by="d")
    assert values_and_rows(model, "data.csv", "d", date_format="%d/%m/%Y") == [("2024-02", 1)]
