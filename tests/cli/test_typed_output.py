"""`predict -o` writes the format that the file's name says."""

import os
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from tables import plain_tree, write

from treecli.io import typed_writers as typed_out

NEW = (
    "id,code,day,remark,x / 9007199254740993,007,2024-01-31,=1+1,1 / "
    '2,10,,"<r>\x01_x0041_</r>",2.5 / 3,3.10,2024-02-01,#N/A,NA'
)
EXPECTED = {
    "id": ["9007199254740993", "2", "3"],
    "code": ["007", "10", "3.10"],
    "remark": ["=1+1", "<r>\x01_x0041_</r>", "#N/A"],
    "x": [1, 2.5, None],
    "prediction": ["@a", "b", "b"],
    "proba_b": [0, 1, 1],
}


@pytest.fixture(autouse=True)
def model():
    plain_tree(write("x,y / 1,@a / 2,b / ,b")).save("model.joblib")
    write(NEW, "new.csv")


def test_a_workbook_has_numbers_dates_and_text_that_is_never_a_formula(cli):
    cli("predict model.joblib new.csv --keep-all --proba -o out.XLSX")
    sheet = openpyxl.load_workbook("out.XLSX").active
    columns = {title: values for title, *values in sheet.iter_cols(values_only=True)}
    assert columns | {"remark": EXPECTED["remark"]} == columns | EXPECTED
    assert columns["day"] == [datetime(2024, 1, 31), None, datetime(2024, 2, 1)]
    assert {cell.data_type for cell in sheet["D"]} == {"s"}
    assert cli("predict model.joblib out.XLSX --keep remark --raw").rows[:2] == ["=1+1,@a", "<r>\x01_x0041_</r>,b"]


def test_a_parquet_file_has_the_same(cli):
    pq = pytest.importorskip("pyarrow.parquet")
    cli("predict model.joblib new.csv --keep-all --proba -o out.parquet")
    columns = pq.read_table("out.parquet").to_pydict()
    assert columns == columns | EXPECTED and pd.Timestamp(columns["day"][0]) == datetime(2024, 1, 31)


@pytest.mark.parametrize("name", ["out.xls", "out.ods", "out.json", "out.tsv", "out.csv.gz", "out.feather"])
def test_another_formats_name_is_refused(cli, name):
    assert ".csv, .xlsx or .parquet" in cli("predict model.joblib new.csv -o", name, code=2).err
    assert not os.path.exists(name)


@pytest.mark.parametrize("limit", ["_MOST_ROWS", "_LONGEST_CELL"])
def test_what_a_sheet_cannot_hold_is_refused_and_not_cut(cli, monkeypatch, limit):
    monkeypatch.setattr(typed_out, limit, 2)
    assert "A sheet holds at most 2" in cli("predict model.joblib new.csv -o out.xlsx", code=1).err
    assert not os.path.exists("out.xlsx")
