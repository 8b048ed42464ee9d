"""Lines round a table that are no rows of it: a preamble, units, totals, a footer. Text and sheets read alike."""

import csv
import subprocess

import pandas as pd
import pytest
from sheets import workbook
from tables import lines, plain_tree, read_for_training, use_blocks_of, write

import treecli

HEADER = ["region", "x", "y"]
ROWS = [[("north", "south", "east")[at % 3], 37 * at % 101, 100.25 + at % 7] for at in range(120)]
TABLE, X, Y = [HEADER, *ROWS], sum(row[1] for row in ROWS), sum(row[2] for row in ROWS)
READ = {"region": [row[0] for row in ROWS], "x": [row[1] for row in ROWS]}


def as_text(rows, separator=",", width=0):
    def spelled(cell):
        return str(cell).replace(".", ",") if separator == ";" and isinstance(cell, float) else cell

    with open("data.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(
            [*map(spelled, row), *[""] * (width - len(row))] for row in rows
        )
    return "data.csv"


SAVERS = {
    "commas": as_text,
    "semicolons": lambda rows: as_text(rows, ";"),
    "padded": lambda rows: as_text(rows, width=max(map(len, rows))),
    "sheet": workbook,
}
SURROUNDED = {
    "a bank's preamble": [["Account", "XX00"], [], ["Balance", 1204.1], [], *TABLE],
    "keys with no gap": [["Statement"], ["From", "2024-01-01"], ["To", "2024-02-01"], *TABLE],
    "keys that are columns too": [["y", "spend"], ["x", "visits"], [], *TABLE],
    "a wide preamble": [["From", "2024-01-01", "To", "2024-02-01"], [], *TABLE],
    "a footer": [*TABLE, [], ["Spend by region"], [], ["Internal use only"]],
    "a footer of keys": [*TABLE, [], ["Made", "2024-01-31"], ["Rows", 120]],
    "a footer with commas": [*TABLE, [], ["Source: a survey", " 2024", " all rights", " reserved"]],
    "a second table": [*TABLE, [], ["Staff"], ["area", "staff", "budget"], ["north", 12, 52000]],
    "a second table by year": [*TABLE, [], ["area", 2023, 2024], ["north", 12, 52000]],
    "totals": [*TABLE, ["Total", X, Y]],
    "totals first": [HEADER, ["GESAMT:", "", round(Y)], *ROWS],
    "totals and means": [*TABLE, ["Grand total", X, Y], ["Average", round(X / 120, 1), round(Y / 120, 2)]],
    "a label among numbers": [*TABLE, ["", "Total (EUR)", Y]],
    "units": [HEADER, ["", "visits", "EUR"], *ROWS],
    "a survey's headers": [
        HEADER,
        ["Where?", "How often?", "Spend"],
        [f'{{"ImportId":"{at}"}}' for at in "123"],
        *ROWS,
    ],
    "groups above the names": [["Where", "What", ""], *TABLE],
    "all of them": [["Account", 1], [], HEADER, ["-", "[n]", "(EUR)"], *ROWS, ["Sum", X, Y], [], ["End"]],
}


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("name", SURROUNDED)
def test_the_table_is_found_with_a_note_for_training_and_for_new_rows(name, saver):
    columns, notes = read_for_training(path := SAVERS[saver](SURROUNDED[name]))
    assert columns == READ and notes
    assert len(plain_tree(pd.DataFrame(ROWS, columns=HEADER), max_depth=2).predict(path)) == len(ROWS)


@pytest.mark.parametrize("name", ["a footer", "a second table", "totals", "totals first", "all of them"])
@pytest.mark.parametrize("size", [7, 64, 301])
def test_where_the_blocks_are_cut_does_not_matter(name, size, monkeypatch, caplog):
    model, path = plain_tree(pd.DataFrame(ROWS, columns=HEADER), max_depth=2), as_text(SURROUNDED[name])
    expected = read_for_training(path)
    use_blocks_of(size, monkeypatch)
    assert read_for_training(path) == expected
    assert model.evaluate(path) == model.evaluate(pd.DataFrame(ROWS, columns=HEADER))


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS, ["Total", 50, 101.5]],
        [["Total", 1, 2.5], *ROWS, ["Total", 2 * X, 2 * Y]],
        [*ROWS, ["Total Wine", 9 * X, 101.5]],
        [*ROWS[:60], [], *ROWS[60:], [], ["west", 5, 100.5]],
        [*ROWS, [], ["north", "", 100.5]],
        [row for one in ROWS for row in ([], one)],
        [["west", "NA", 100.5], *ROWS],
    ],
    ids=["ordinary", "label repeats", "a firm", "blank lines", "gaps", "double-spaced", "starts with a gap"],
)
def test_rows_of_data_are_kept(rows, saver):
    assert read_for_training(SAVERS[saver]([HEADER, *rows]))[0]["region"] == [row[0] for row in rows if row]


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS, ["Total", X + 99, Y * 1.1]],
        [*[["north", 2, 1]] * 59, ["north", 118, 1], *[["east", 1, 1]] * 59, ["east", 59, 1], ["Total", 177, 1]],
    ],
    ids=["wrong sums", "subtotals"],
)
def test_totals_that_do_not_add_up_are_refused_with_their_line(rows, saver):
    with pytest.raises(treecli.TreecliError, match=r"(line|row) 122 is labelled 'Total'"):
        plain_tree(SAVERS[saver]([HEADER, *rows]))


def test_a_sections_heading_does_not_end_the_table():
    rows = [*TABLE[:61], [], ["Second half", "(provisional)", ""], *TABLE[61:]]
    assert read_for_training(as_text(rows))[0] == READ


def test_totals_may_have_their_columns_unit():
    rows = [[region, f"{x} kg", y] for region, x, y in [*ROWS, ["Total", X, ""]]]
    assert len(plain_tree(as_text([HEADER, *rows]), "x").predict("data.csv")) == len(ROWS)


@pytest.mark.parametrize("saver", SAVERS)
def test_a_narrow_table_is_no_preamble_to_a_wider_one(saver):
    rows = [*(row[1:] for row in TABLE[:9]), [], *TABLE[:5]]
    assert read_for_training(SAVERS[saver](rows))[0] == {"x": READ["x"][:8]}


def test_a_surveys_questions_are_told_from_its_answers_with_no_number_to_go_by():
    answers = ["agree,no", "do not agree at all,yes"] * 10
    for second, rows in (("Rate the service that you got,Say if you would return", 20), ("do not know,maybe", 21)):
        assert plain_tree(write(lines("x,y", [second, *answers]))).summary()["rows"] == rows


def test_sums_with_no_label_are_left_out_of_training_but_a_series_that_doubles_is_not():
    assert read_for_training(as_text([*TABLE, ["", X, Y]]))[0] == READ
    assert len(read_for_training(write(lines("x,y", [f"{2**at},{2**at}" for at in range(20)])))[0]["x"]) == 20


def test_a_dataframes_totals_are_not_learnt_or_scored_but_each_of_its_rows_is_answered():
    frame = pd.DataFrame([*ROWS, ["Total", X, Y]], columns=HEADER)
    model = plain_tree(frame)
    assert (model.summary()["rows"], model.evaluate(frame)["rows"], len(model.predict(frame))) == (120, 120, 121)


def test_a_pipe_is_read_as_its_file_is(program):
    plain_tree(path := as_text(SURROUNDED["all of them"])).save("model.joblib")
    with open(path, "rb") as file:
        out, _ = program("predict", "model.joblib", stdin=subprocess.PIPE).communicate(file.read())
    assert len(out.splitlines()) == 1 + len(ROWS)


@pytest.mark.parametrize(
    ("upper", "lower", "names"),
    [
        ("size,size,y", "min,max,", ["size min", "size max"]),
        ("Pick any,,y", "Red,Blue,Response", ["Red", "Blue"]),
        ("Before,After,y", "kg,kg,", ["Before", "After"]),
        ("Before,After,Outcome", "kg,kg,y", ["Before kg", "After kg"]),
    ],
)
def test_a_second_header_names_the_columns_that_the_first_cannot(upper, lower, names):
    assert plain_tree(write(lines(f"{upper} / {lower}", ["1,2,a", "3,4,b", "5,6,a"]))).features == names
