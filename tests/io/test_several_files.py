import gzip
import os
from pathlib import Path

import pandas as pd
import pytest
from sheets import workbook
from tables import PENGUINS, plain_tree, read_for_training, saved_bytes, write

import treecli


def folder(**files):
    """A double underscore in a name parts its folders."""
    for name, text in files.items():
        path = Path("data", *name.split("__"))
        path.parent.mkdir(parents=True, exist_ok=True)
        write(text, path)
    return "data"


def test_parts_in_any_format_and_column_order_give_the_whole_files_model():
    frame = pd.read_csv(PENGUINS)
    frame[:100].to_csv("a.csv", index=False)
    frame[100:200].iloc[:, ::-1].to_excel("b.xlsx", index=False)
    frame[200:].to_csv("c.csv.gz", index=False, sep="\t")
    assert saved_bytes(plain_tree(["a.csv", "b.xlsx", "c.csv.gz"], "sex")) == saved_bytes(plain_tree(PENGUINS, "sex"))


def test_a_columns_kind_is_decided_on_all_the_files():
    paths = [write("c,d,y / 12,2024-01-02,a / 7,,b", "a.csv"), write("c,d,y / 007,2024-01-03,a", "b.csv")]
    paths.append(workbook([["c", "d", "y"], [12, pd.Timestamp("2024-01-04").date(), "b"]]))
    expected = {"c": ["12", "7", "007", "12"], "d": ["2024-01-02", None, "2024-01-03", "2024-01-04"]}
    assert read_for_training(paths)[0] == expected


def test_a_folders_files_are_read_in_the_order_of_their_numbers_and_others_are_named():
    files = {"p10.csv": "x,y / 10,a", "p2.csv.gz": gzip.compress(b"x,y\n2,b"), "p3.json": "{}"}
    columns, notes = read_for_training(folder(**files))
    assert columns == {"x": [2, 10]} and "p3.json', which is not named like a table" in notes


def test_keys_in_the_folders_names_are_columns(cli):
    parts = {
        "run=7__town=New%20York__y=a__part-0.csv": "x / 1 / 2",
        "run=7__town=Oslo__y=b__000000_0": "x / 3",
        "run=7__town=Oslo__y=b__empty.csv": "x",
        "run=7__town=%2F__y=b__part-0.csv": "x / 4",
    }
    folder(**parts, _SUCCESS=b"", **{"README.txt": "About", ".part-0.csv.crc": b"\0", "model.joblib": b"\0"})
    assert read_for_training("data")[0] == {"x": [4, 1, 2, 3], "town": ["/", "New York", "New York", "Oslo"]}
    cli("fit data -t y --features town")
    assert cli("predict model.joblib data --keep x").rows == ["4,b", "1,a", "2,a", "3,b"]
    assert cli("predict model.joblib data/run=7/town=Oslo/y=b/000000_0").rows == ["b"]
    assert cli("evaluate model.joblib data --json").json["accuracy"] == 1


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("z,y / 1,a", r"b\.csv has other columns than data.a\.csv: it lacks 'x' and adds 'z'"),
        ("x,z,y / 1,2,a", "it adds 'z'"),
        ("x,y / 1,a / soon,b", r"data, line 3 of data.b\.csv, column 'x': 'soon'"),
    ],
)
def test_a_fault_names_its_file(second, message):
    with pytest.raises(treecli.TreecliError, match=message):
        plain_tree(folder(**{"a.csv": "x,y" + " / 1,a" * 20, "b.csv": second}))


def test_what_cannot_be_one_table_is_refused(cli):
    os.mkdir("none")
    assert "has no CSV, Excel or Parquet file" in cli("fit none -t y", code=1).err
    assert "given twice" in cli("fit -t y", write("x,y / 1,a"), "./data.csv", code=1).err
    assert "A pipe" in cli("fit -t y data.csv -", code=2).err
    assert "Delta table" in cli("fit -t y", folder(**{"a.csv": "x,y / 1,a", "_delta_log__0.json": "{}"}), code=1).err


@pytest.mark.skipif(os.name == "nt", reason="modes are POSIX's")
def test_a_folders_files_are_inputs_that_are_neither_replaced_nor_exposed(cli):
    os.chmod(Path(folder(**{"a.csv": "x,y / 1,a", "b.csv": "x,y / 2,b"}), "b.csv"), 0o600)
    cli("fit data -t y")
    assert os.stat("model.joblib").st_mode & 0o077 == 0
    assert "is an input" in cli("predict model.joblib data -o data/a.csv", code=2).err
