"""What training decides about each column, and what it doubts."""

import pandas as pd
import pytest
from tables import kinds, lines, nodes_of, plain_tree, root, use_blocks_of, write

import treecli

AMOUNTS = [f"{7 * i + 3},{'ab'[i > 14]}" for i in range(30)]


def left_out(text, **options):
    return [column["name"] for column in plain_tree(write(text), **options).summary()["left_out"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Report / x,y / 1,a / 2,b", "title above line 2"),
        ("x,y / 1,a / 2,NA / 3,b", "1 row with no 'y', from line 3. If NA is a real label, give `not_na='NA'`"),
        ("x,y / 1,a / 2,a / 3,b / few,b", "line 5, column 'x': 'few' is not a number.*read as text"),
        ("x,y / Red,a / red,a / Red,b / blue,b", "'red' is read as 'Red'"),
        (lines("x,y", [f"{i} kg,a" for i in range(12)]), "number with a unit.*`numeric='x'`"),
        ("x,y / p,a / q,b / x,y / p,a", "left out 1 row with the header's text again, from line 4"),
        (lines("x,y", ["colour,kind", *["p,a", "q,b"] * 10]), "line 2 looks like a second header"),
        ('t,x,y / "p / q,1,a / r",2,b / s,3,a', "line 2.*stray quote"),
        (lines("x,y", [*AMOUNTS, "007,a"]), "line 32, column 'x': '007' is zero-padded.*a number.*`categorical`"),
        ("x,y / 000150,a / 002000,b", "read as text.*`numeric`"),
        (lines("x,y", ["1,a", "2,b", *["unknown,a", "Unknown,b"] * 20]), "`na='unknown'`"),
        (lines("x,y", ["2024-01-01,a", *["never,b"] * 9]), "`na='never'`"),
        (
            lines("x,y", [*(f"{i}.5,a" for i in range(2500)), *["none given,b"] * 50_000]),
            "'none given'.*read as missing",
        ),
        (lines("x,y", ["9:30,a"] * 20 + ["45:10,b"]), "'45:10' is not a time.*read as text"),
        ("x,y / 3.1,a / 3.10,b / 3.9,b", "'3.1' and '3.10' are read as one number. `categorical`"),
        ("x,y / 1,3.1 / 2,3.10 / 3,3.2 / 4,3.9", "'3.1' and '3.10' are read as one number. `task='classification'`"),
        ("x,y / 1,3.1 / 2,3.10", "'3.1' and '3.10' are kept apart"),
        ("x,y / 1,>50K / 2,>50K. / 3,low", r"'>50K' and '>50K\.' are kept apart"),
        ("x,y / DE,a / NA,b / FR,a", "read as a code.*`na='NA'`"),
        ("x,y / EMEA,a / NA,b / APAC,a", "`not_na='NA'`"),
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


@pytest.mark.parametrize("marker", ["", "NA", "n/a", "NaN", "NULL", "none", "?", "-", "#N/A", " nA ", "\\N", "."])
def test_the_usual_markers_are_missing_among_numbers(marker):
    assert str(plain_tree(write(f"x,y / 1,a / 2,a / {marker},b"))).startswith("x is missing?")


def test_options_change_which_texts_are_missing_or_merged():
    assert root("x,y / None,a / Mild,b / Mild,b") == ("x", ["None"])
    assert root("x,y / NA,a / EU,b / EU,b", not_na="NA") == ("x", ["NA"])
    assert root("x,y / -999.0,b / 1,a / 2,a", na="-999") == ("x", None)
    assert root("x,y / Red,a / red,b / red,b", case_sensitive=True) == ("x", ["Red"])
    assert root("x,y / A,a / a,b / a,b") == ("x", ["A"])


@pytest.mark.parametrize(
    ("late", "kind"), [("07", "categorical"), ('" 07"', "categorical"), ("$7", "numeric"), ("nUll", "numeric")]
)
def test_a_cell_far_down_the_file_still_decides_the_kind(late, kind, monkeypatch):
    use_blocks_of(64, monkeypatch)
    assert kinds(plain_tree(write(lines("x,y", [*(f"{10 + i % 9},a" for i in range(300)), f"{late},b"])))) == {
        "x": kind
    }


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


@pytest.mark.parametrize(
    "text",
    [
        "x,y / A,a / A-,b / A+,b / C#,a / C,a",
        "x,y / YES,a / NO,b / NA,a",
        "x,y / M,a / F,b / NA,a",
        "x,y / 1,a / 1.0,b / 10,a",
        "x,y / red,a / teal,b / 5,a",
        'x,z,y / "two\nlines",1,a / one,2,b',
    ],
)
def test_an_ordinary_table_gets_no_note(text, caplog):
    plain_tree(write(text))
    assert not caplog.text


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([*map(str, range(5, 25)), "007"], "numeric"),
        ([*map(str, range(10115, 10135)), "01067"], "categorical"),
        ([*map(str, range(5, 14)), "007"], "categorical"),
        (["1", "2", *["\\N"] * 30], "numeric"),
        (["2024-01-01", *["."] * 30], "date"),
        (["8:05", "9:30:15", "9:30 PM", "24:00", "NULL"], "time"),
        (["16:9", "4:3"], "categorical"),
    ],
)
def test_a_columns_kind_follows_its_cells(cells, kind):
    assert kinds(plain_tree(write(lines("x,y", [f"{cell},a" for cell in cells])))) == {"x": kind}


def test_one_padded_cell_leaves_the_target_a_number():
    model = plain_tree(write(lines("x,y", [*(f"{i},{7 * i}" for i in range(30)), "30,095"])))
    assert model.predict("data.csv")[-1] == 95
    assert plain_tree(write(lines("x,y", ["1,1", "2,10"] * 10 + ["1,01"]))).classes == ["1", "10"]


def test_numeric_reads_padded_numbers_and_refuses_words(caplog):
    assert root("x,y / 000150,a / 002000,b", numeric="x") == ("x", 1075)
    assert plain_tree(write("x,y / 1,010 / 2,020 / 3,031"), numeric="y").predict("data.csv").tolist() == [10, 20, 31]
    assert not caplog.text
    with pytest.raises(treecli.TreecliError, match=r"line 3, column 'x': 'b' is not a number.*`na`"):
        root("x,y / 1,a / b,b / c,b", numeric="x")
    with pytest.raises(treecli.UsageError, match="cannot be both"):
        root("x,y / 1,a", numeric="x", categorical="x")


def test_versions_stay_apart_and_other_spellings_match_by_value():
    model = plain_tree(write("x,y / 3.1,a / 3.10,b / 1,c / 1.0,c / 2.5,d"), categorical="x")
    new = write("x / 3.10 / 3.1 / 3.100 / 1.00 / 2.50", "new.csv")
    assert model.predict(new).tolist() == list("baacd")
    assert plain_tree(write("x,y / 1,3.10 / 2,3.1 / 3,3.9")).classes == ["3.1", "3.10", "3.9"]


BOOLEANS = [("true", "false"), ("Yes", "No"), ("T", "F"), ("y", "n"), ("1", "0"), ("1.0", "0.0")]


@pytest.mark.parametrize("options", [{}, {"categorical": "x"}], ids=str)
@pytest.mark.parametrize(("yes", "no"), BOOLEANS)
def test_a_yes_or_no_column_takes_every_spelling(yes, no, options, caplog):
    model = plain_tree(write(f"x,y / {yes},{no} / {no},{yes}"), **options)
    new = write(lines("x,y", [f"{one},{other} / {other},{one}" for one, other in BOOLEANS]), "new.csv")
    assert model.predict(new).tolist() == [no, yes] * len(BOOLEANS)
    assert model.predict(pd.DataFrame({"x": [True, False]})).tolist() == [no, yes]
    assert (model.evaluate(new)["accuracy"], caplog.text) == (1, "")


def test_times_of_day_are_ordered_and_shown_as_times():
    model = plain_tree(write("x,y / 8:00,a / 9:00 am,a / 10:00,b / 5:45 PM,b"))
    assert (nodes_of(model)[0]["threshold"], str(model).splitlines()[0][:12]) == ("09:30", "x <= 09:30? ")
    assert model.predict(write("x / 12:15 AM / 09:30:00 / 9:30:00.1", "new.csv")).tolist() == list("aab")
    assert model.explain("new.csv", 3)["values"] == {"x": "09:30:00.1"}
    with pytest.raises(treecli.TreecliError, match="line 2, column 'x': '930' is not a time"):
        model.predict(write("x / 930", "new.csv"))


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
