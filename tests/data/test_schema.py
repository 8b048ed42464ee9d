"""What training decides about each column, and what it doubts."""

import pandas as pd
import pytest
from tables import kinds, lines, plain_tree, root, use_blocks_of, write

import treecli


def left_out(text, **options):
    return [column["name"] for column in plain_tree(write(text), **options).summary()["left_out"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Report / x,y / 1,a / 2,b", "title above line 2"),
        ("x,y / 1,a / 2,NA / 3,b", "1 row with no 'y', from line 3. If NA is a real label, give `not_na='NA'`"),
        ("x,y / 1,a / 2,a / 3,b / few,b", "line 5, column 'x': 'few' is not a number.*read as text"),
        ("x,y / Red,a / red,a / Red,b / blue,b", "'red' is read as 'Red'"),
        ("x,y / 9007199254740993,a / 5,b", "last digits are lost"),
        (lines("x,y", [f"{i} kg,a" for i in range(12)]), "number with a unit"),
        ("n,x,y / p,1,a / q,2,b / Total,3,a", "line 4 looks like a row of totals"),
        (lines("x,y", [*(f"{i},{i * i}.5" for i in range(1, 7)), "21,94"]), "line 8 looks like a row of totals"),
        ("x,y / p,a / q,b / x,y / p,a", "line 4 looks like a second header"),
        (lines("x,y", ["colour,kind", *["p,a", "q,b"] * 10]), "line 2 looks like a second header"),
        ('t,y / ",a / p,a / ",b / q,a / r,b', "line 2.*stray quote"),
    ],
    ids=lambda value: value[:30],
)
def test_a_doubt_gets_a_note(text, message, caplog):
    plain_tree(write(text))
    assert pd.Series([caplog.text]).str.contains(message).item(), caplog.text


def test_one_column_settles_anothers_decimal_mark_and_date_order():
    assert root("x;z;y / 1,250;0,5;a / 2,750;0,5;b") == ("x", 2.0)
    assert root("x;z;y / 1.250;0,5;a / 2.750;0,5;b") == ("x", 2000.0)
    assert root('x,y / "1,250",a / "2,750",b') == ("x", 2000.0)
    assert root("x,z,y / 01/02/2024,20/01/2024,a / 03/02/2024,20/01/2024,b") == ("x", "2024-02-02")


@pytest.mark.parametrize("marker", ["", "NA", "n/a", "NaN", "NULL", "none", "?", "-", "#N/A", " nA "])
def test_the_usual_markers_are_missing_among_numbers(marker):
    assert str(plain_tree(write(f"x,y / 1,a / 2,a / {marker},b"))).startswith("x is missing?")


def test_options_change_which_texts_are_missing_or_merged():
    assert root("x,y / None,a / Mild,b / Mild,b") == ("x", ["None"])
    assert root("x,y / NA,a / EU,b / EU,b", not_na="NA") == ("x", ["NA"])
    assert root("x,y / -999.0,b / 1,a / 2,a", na="-999") == ("x", None)
    assert root("x,y / Red,a / red,b / red,b", case_sensitive=True) == ("x", ["Red"])
    assert root("x,y / A,a / a,b / a,b") == ("x", ["A"])


@pytest.mark.parametrize(
    ("late", "kind"), [("007", "categorical"), ('" 007"', "categorical"), ("$7", "numeric"), ("nUll", "numeric")]
)
def test_a_cell_far_down_the_file_still_decides_the_kind(late, kind, monkeypatch):
    use_blocks_of(64, monkeypatch)
    assert kinds(plain_tree(write(lines("x,y", [*(f"{i % 9},a" for i in range(300)), f"{late},b"])))) == {"x": kind}


def test_labels_merge_and_sort_by_value_in_their_commonest_spelling():
    model = plain_tree(write("x,y / 1,10 / 2,10.0 / 3,10.0 / 4,9 / 5,9 / 6,-1 / 7,?"))
    assert model.classes == ["-1", "9", "10.0"]


@pytest.mark.parametrize(
    ("targets", "task"),
    [
        ("a b c", "classification"),
        ("1.5 2.5", "classification"),
        ("1 1 2 2 3 3", "classification"),
        ("1 2 3 3 3", "regression"),
    ],
)
def test_the_task_is_inferred(targets, task):
    assert plain_tree(write(lines("x,y", [f"1,{target}" for target in targets.split()]))).summary()["task"] == task


def test_ids_are_left_out_unless_asked_for():
    rows = [f"{i},{i + 1},{(i * 37) % 41},n{i},,{2000 + i},{(i * 7) % 41},{'ab'[i % 2]}" for i in range(40)]
    text = lines(",row count,CustomerID,name,nothing,year,paid,y", rows)
    assert left_out(text) == ["column 1", "row count", "CustomerID", "name", "nothing"]
    assert left_out(text, include="name,CustomerID") == ["column 1", "row count", "nothing"]
    assert left_out(lines("id,y", [f"{i},a" for i in range(40)])) == []
    assert left_out(lines("n,x,y", [f"{i},1,{'ab '[i % 3]}" for i in range(40)])) == ["n"]


def test_a_list_item_that_is_a_whole_name_is_not_split():
    assert list(kinds(plain_tree(write('a,b,"a,b",y / 1,2,3,p'), features=["a,b"]))) == ["a,b"]


def test_later_files_are_read_by_what_training_decided():
    model = plain_tree(write("d;x;y / 13/01/2024;1,5;a / 20/03/2024;1,5;b / 20/03/2024;1.500;c"))
    assert model.predict(write("X,D / 1.400,01/03/2024 / 2,2024-03-01", "new.csv")).tolist() == ["c", "b"]
    with pytest.raises(treecli.TreecliError, match=r"line 2, column 'd'.*`date_format"):
        model.predict(write("x,d / 1,03/20/2024", "new.csv"))
    with pytest.raises(treecli.TreecliError, match=r"line 2, column 'x'.*`decimal"):
        model.predict(write("x,d / 1.5,2024-03-01", "new.csv"))
    assert model.predict("new.csv", decimal=".").tolist() == ["b"]
