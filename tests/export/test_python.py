"""What is particular to the Python module: typed cells, errors, and standing alone."""

import ast
import datetime
import decimal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from engines import module_of
from tables import mixed_table, plain_tree, write


def predictor(text, **options):
    return module_of(plain_tree(write(text), **options).export("python"))["predict"]


@pytest.mark.parametrize(
    "gap", [None, "", " NA ", float("nan"), np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT")]
)
@pytest.mark.parametrize("cell", ["5", "red", "2024-01-05"])
def test_every_way_of_saying_missing_is_missing(cell, gap):
    predict = predictor(f"x,y / {cell},there / {cell},there / NA,missing")
    assert (predict({"x": cell}), predict({"x": gap})) == ("there", "missing")


@pytest.mark.parametrize(
    ("first", "second", "cells"),
    [
        ("7", "9", [7, np.int64(7), np.float32(7), decimal.Decimal(7), "$7", datetime.timedelta(seconds=7)]),
        ("007", "009", [7, 7.0, np.int64(7), np.float32(7), decimal.Decimal("7.00")]),
        ("no", "yes", [False, np.False_, "NO"]),
        ("09:30", "10:00", [datetime.time(9, 30)]),
        (
            "31/01/2024",
            "02/02/2024",
            [
                datetime.date(2024, 1, 31),
                np.datetime64("2024-01-31T00:00:00.000000001"),
                pd.Timestamp("2024-02-01 08:00", tz="Asia/Tokyo"),
                "2024-01-31",
            ],
        ),
    ],
)
def test_a_typed_cell_answers_as_its_text_does(first, second, cells):
    predict = predictor(f"x,y / {first},first / {second},second / {second},second")
    assert [predict({"x": cell}) for cell in cells] == ["first"] * len(cells)


def test_text_is_never_taken_for_what_a_loader_makes():
    predict = predictor("x,y / 007,a / 009,b / 009,b")
    assert (predict({"x": 7}), predict({"x": "7"})) == ("a", "b")


@pytest.mark.parametrize(
    ("first", "second", "cell"),
    [("1", "2", "few"), ("1", "2", "1_0"), ("1", "2", [1]), ("2024-01-05", "2024-02-05", "05/01/2024")],
)
def test_a_cell_that_predict_refuses_raises_an_error_that_names_it(first, second, cell):
    with pytest.raises(ValueError, match="column 'x'") as raised:
        predictor(f"x,y / {first},a / {second},b")({"x": cell})
    assert repr(cell) in str(raised.value)


def test_a_column_is_found_as_a_header_may_spell_it():
    predict = predictor("size,y / 1,a / 2,b")
    assert [predict({name: 2}) for name in ("\ufeffsize", '\ufeff"size"', " size ", "SIZE")] == ["b"] * 4
    with pytest.raises(KeyError, match="size"):
        predict({"Size": 1, "SIZE": 2})


def test_the_module_runs_on_the_standard_library_alone():
    frame = mixed_table(0).rename(columns={"y": "coding: rot13"})
    model = plain_tree(frame, "coding: rot13")
    Path("model.py").write_text(model.export("python"), "utf-8")
    ast.parse(Path("model.py").read_text("utf-8"), feature_version=(3, 9))
    frame.to_csv("rows.csv")
    script = "import csv, model; print(*map(model.predict, csv.DictReader(open('rows.csv'))))"
    printed = subprocess.run([sys.executable, "-S", "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.split() == model.predict("rows.csv").tolist()
