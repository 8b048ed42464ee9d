"""What is particular to SQL: cells that it cannot read, names, limits and plans."""

import itertools
import sqlite3
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from engines import run_sql
from tables import mixed_table, plain_tree, write

import treecli
from treecli.export.sql import literals, query
from treecli.export.sql.dialects import DIALECTS
from treecli.io.cells.dates import DAY_FIRST, parse_date
from treecli.io.cells.numerals import PLAIN
from treecli.io.cells.times import parse_time


@pytest.fixture(params=itertools.product(["sqlite", "duckdb", "postgresql"], [False, True]), ids=str)
def run(request):
    """Each engine, with portable SQL and with its dialect."""
    engine, own = request.param
    socket = request.getfixturevalue("postgresql") if engine == "postgresql" else None

    def run(model, frame, around="{}", **options):
        exported = model.export("sql", dialect=engine if own else None, **options)
        return run_sql(engine, around.replace("{}", exported), frame, socket)

    return run


def test_text_is_read_as_a_number_exactly_when_it_is_a_plain_one(run):
    texts = ["".join(parts) for size in range(1, 6) for parts in itertools.product("1.-+e", repeat=size)]
    texts = [*texts, "$1,250", "1,250", "1 250", "12%", "(30)", "0x10", "1_000", "12abc", "1E1", "2024-01-05", "true"]
    texts = [text for text in texts if text not in ("-", ".")]  # which are missing
    model = plain_tree(write("x,y / -2,1.5 / 0.5,2.5 / 2,3.5 / 12,4.5"))
    plain = [text for text in texts if PLAIN["."].fullmatch(text)]
    expected = dict.fromkeys(texts) | dict(zip(plain, model.predict(pd.DataFrame({"x": plain})), strict=True))
    assert dict(run(model, pd.DataFrame({"x": texts}), keep="x")) == expected


@pytest.mark.parametrize("training", ["2024-01-31|2024-03-01|2024-06-01", "31/01/2024|01/03/2024|01/06/2024"])
def test_a_date_that_is_read_at_all_is_read_as_predict_reads_it(run, training):
    days = ["2024-02-29", "2023-02-29", "2024-04-31", "2024-13-01", "0000-00-00", "2024-4-1", "2024-04", "2024", "1/4"]
    days += ["1/4/2024", "4/13/2024", "1.4.24", "1 Apr 2024", "1 Foo 2024", "Apr 2024", "20240401", "45000", "soon"]
    times = ["", " 9:05", "T09:05", " 24:00", " 09:60", " 09", " 9:05 PM", " 09:05:07.5Z", " 09:05+1", " 09:05 EST"]
    texts = [day + time for day in days for time in (times if len(day) > 8 or "/2" in day else [""])]
    model = plain_tree(pd.DataFrame({"x": training.split("|"), "y": [1.5, 2.5, 3.5]}))
    answers = {text: y for text, y in run(model, pd.DataFrame({"x": texts}), keep="x") if y is not None}
    assert {"2024-02-29", "2024-02-29T09:05"} <= answers.keys()
    assert not [text for text in answers if np.isnan(parse_date(text, DAY_FIRST))]
    assert list(answers.values()) == model.predict(pd.DataFrame({"x": [*answers]})).tolist()


def test_text_is_read_as_a_time_only_as_predict_reads_it(run):
    hours, minutes = ["0", "9", "09", "12", "13", "23", "24", "25", "123", ""], ["00", "5", "59", "60", "0.", "300"]
    ends = [
        "",
        ":00",
        ":7",
        ":60",
        ":15.5",
        ":15,25",
        ":15.",
        ":15.1234567",
        ":15.1.2",
        ".5",
        " PM",
        "am",
        ":15 pm",
        " x",
        "Z",
    ]
    texts = [f"{hour}:{minute}{end}" for hour in hours for minute in minutes for end in ends] + ["930", "noon", "9.30"]
    times = [text for text in texts if not np.isnan(parse_time(text))]
    model = plain_tree(pd.DataFrame({"x": times, "y": [*map(parse_time, times)]}), features="x")
    expected = dict.fromkeys(texts) | dict(zip(times, model.predict(pd.DataFrame({"x": times})), strict=True))
    assert dict(run(model, pd.DataFrame({"x": texts}), keep="x")) == expected


@pytest.mark.parametrize("options", [{}, {"n_trees": 3}], ids=str)
def test_an_unreadable_cell_makes_its_rows_answers_null_and_is_named(run, options):
    model = plain_tree(pd.DataFrame({"x": range(20), "y": list("a" * 10 + "b" * 10)}), **options)
    frame = pd.DataFrame({"x": ["$1,250", "0"]})
    assert run(model, frame, proba=True) == [(None, None, None), ("a", 1.0, 0.0)]
    ahead = model.export("sql").rpartition("\nSELECT")[0]
    assert run_sql("sqlite", ahead + ' SELECT "unreadable column" FROM treecli_checked', frame) == [("x",), (None,)]


def test_an_unseen_category_answers_no_but_a_dressed_number_among_codes_is_unreadable(run):
    model = plain_tree(write("x,y / 5,a / 7,b / 7,b"), categorical="x")
    frame = pd.DataFrame({"x": ["5.00", "05", "6", "other", "$5"]})
    assert run(model, frame) == [*((label,) for label in model.predict(frame[:4])), (None,)]


def test_a_typed_number_is_no_thousand_though_training_had_a_decimal_comma(run):
    model = plain_tree(write("x;y / -2,5;a / 1,125;b / 1,125;b / 900;c"))
    assert run(model, pd.DataFrame({"x": [-2.5, 1.125, 1125]})) == [("a",), ("b",), ("c",)]
    assert run(model, pd.DataFrame({"x": ["-2,5", " 1,125", " 1.125"]})) == [("a",), ("b",), (None,)]


def test_categories_match_in_a_letter_case_that_training_never_saw(run):
    model = plain_tree(write("x,y / Red,a / teal,b / teal,b / plum,c / plum,c"))
    assert run(model, pd.DataFrame({"x": ["RED", "Teal", "PLUM"]})) == [("a",), ("b",), ("c",)]


def test_a_batch_that_is_all_booleans_keeps_its_categories(run):
    """A loader guesses from the rows that it is given, and here none says Maybe."""
    model = plain_tree(write("x,y / Yes,a / No,b / Maybe,c / Maybe,c"))
    frame = pd.DataFrame({"x": ["true", "false"]})
    assert run(model, frame) == [("a",), ("b",)]


def test_kept_columns_come_out_as_they_went_in_whatever_their_names(run):
    long = "a name that runs on past the sixty-three bytes that one database allows"
    names = ["text_1", "unreadable column", "treecli_0", "prediction", long]
    frame = pd.DataFrame(np.random.default_rng(0).integers(9, size=(60, 5)), columns=names).map(" {} ".format)
    model = plain_tree(frame.assign(y=list("abc") * 20), n_trees=2)
    expected = [(*cells, label) for cells, label in zip(frame.to_numpy().tolist(), model.predict(frame), strict=True)]
    assert run(model, frame, keep=names) == expected


def test_the_query_can_be_wrapped_and_has_the_released_columns(run):
    frame = pd.DataFrame({"id": [7, 8], "x": [1, 2], "y": ["a", "b"]})
    around = 'SELECT "id", prediction, "proba_b" FROM ({}) AS scored WHERE "id" = 8'
    assert run(plain_tree(frame, features="x"), frame, around, keep="id", proba=True) == [(8, "b", 1.0)]


def test_a_view_of_a_small_tree_uses_the_tables_index():
    exported = plain_tree(mixed_table(0, dates=False), max_depth=3).export("sql", keep="id")
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE data (id INTEGER PRIMARY KEY, size, count, colour, town)")
    (plan,) = database.execute(f"EXPLAIN QUERY PLAN SELECT * FROM ({exported}) WHERE id = 5")
    assert "PRIMARY KEY" in plan[-1]


@pytest.mark.parametrize("dialect", [None, "sqlite", "duckdb", "postgresql"])
def test_the_query_has_only_ascii_and_nothing_that_a_driver_takes_for_a_parameter(dialect):
    frame = mixed_table(0)
    exported = plain_tree(frame.assign(day=frame["day"].dt.strftime("%d %b %Y"))).export("sql", dialect=dialect)
    assert exported.isascii()
    assert "%" not in exported


def test_sqlite_reads_every_threshold_as_the_same_float():
    values = [
        float(f"{value:.{digits}g}")
        for value in np.random.default_rng(0).lognormal(0, 8, 4000)
        for digits in (6, 9, 17)
    ]
    connection = sqlite3.connect(":memory:")
    assert [connection.execute(f"SELECT {literals.exact(value)}").fetchone()[0] for value in values] == values


def test_the_table_is_quoted():
    frame = pd.DataFrame({"x": [1, 2], "y": ["a", "b"]})
    model = plain_tree(frame)
    assert run_sql("sqlite", model.export("sql", table="main.data"), frame) == [("a",), ("b",)]
    assert 'FROM "my ""t""" AS t' in model.export("sql", table='my "t"')


def test_a_model_too_large_for_sql_is_pointed_to_onnx_and_to_the_flags_that_shrink_it(monkeypatch):
    monkeypatch.setattr(query, "MOST_TESTS", 50)
    with pytest.raises(treecli.TreecliError, match=r"too large for SQL.*`format='onnx'`.*`max_depth`"):
        plain_tree(mixed_table(0)).export("sql")


@pytest.mark.parametrize("run", [*itertools.product(["sqlite", "postgresql"], [False, True])], indirect=True, ids=str)
@pytest.mark.parametrize("pattern", ["%Y-%m-%d", "%d %b %Y"])
def test_many_date_columns_stay_within_the_limit_on_columns(run, pattern):
    days = np.where(np.eye(130, dtype=bool), f"{pd.Timestamp('2024-05-06'):{pattern}}", "2024-01-02")
    frame = pd.DataFrame(days).add_prefix("d").assign(y=np.arange(130.0) ** 2)
    model = plain_tree(frame)
    assert len(model._trained.used_features) > 120
    assert run(model, frame[:4]) == [(0,), (1,), (4,), (9,)]


def test_a_step_that_is_still_too_wide_is_refused(monkeypatch):
    monkeypatch.setitem(DIALECTS, "sqlite", replace(DIALECTS["sqlite"], most_columns=6))
    with pytest.raises(treecli.TreecliError, match="too many columns for SQLite"):
        plain_tree(mixed_table(0)).export("sql", dialect="sqlite")


def test_long_class_names_give_columns_that_can_be_told_apart(postgresql):
    frame = pd.DataFrame({"x": [1, 2, 3], "y": ["é" * 40 + "a", "é" * 40 + "b", "short"]})
    model, names = plain_tree(frame), f'proba_short, "proba_2_{"é" * 40}a", "proba_3_{"é" * 40}b"'
    for dialect in (None, "postgresql"):
        exported = f"SELECT {names} FROM ({model.export('sql', proba=True, dialect=dialect)}) AS scored"
        assert run_sql("postgresql", exported, frame, postgresql) == [(0, 1, 0), (0, 0, 1), (1, 0, 0)]
    assert f'"proba_{"é" * 40}a"' in model.export("sql", proba=True, dialect="sqlite")
