import itertools
from datetime import date, datetime, time

import pandas as pd
import pytest
from tables import FIXTURES, PENGUINS, kinds, nodes_of, plain_tree, saved_bytes, write

import treecli

xlsxwriter = pytest.importorskip("xlsxwriter")
FORMATS = {date: "dd/mm/yyyy", datetime: "d mmm yy hh:mm", time: "hh:mm"}
ROWS = [["x", "y"], [1.5, "a"], [2.5, "b"]]


def workbook(rows=ROWS, merges=(), options=None, **other_sheets):
    """A tuple is a formula and its saved result."""
    with xlsxwriter.Workbook("data.xlsx", options) as book:
        for name, cells in (other_sheets | {"Table": rows}).items():
            sheet = book.add_worksheet(name)
            if name == "Hidden":
                sheet.hide()
            else:
                sheet.activate()
            for merge in merges:
                sheet.merge_range(merge, "")
            for at, row in enumerate(cells):
                for column, cell in enumerate(row):
                    if isinstance(cell, tuple):
                        sheet.write_formula(at, column, cell[0], None, cell[1])
                    else:
                        sheet.write(
                            at, column, cell, book.add_format({"num_format": FORMATS.get(type(cell), "General")})
                        )
    return "data.xlsx"


def threshold(path, **options):
    return nodes_of(plain_tree(path, **options))[0].get("threshold")


def test_a_workbook_copy_gives_the_csvs_model_file():
    pd.read_csv(PENGUINS).to_excel("data.xlsx", index=False)
    assert saved_bytes(treecli.fit("data.xlsx", "year")) == saved_bytes(treecli.fit(PENGUINS, "year"))


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_spreadsheet_programs_own_files_are_read(suffix, caplog):
    """LibreOffice saved these: a title, dates, times, text codes, formulas, two error cells, and a second sheet."""
    model = plain_tree(FIXTURES / f"sales.{suffix}", "sold")
    assert kinds(model) == {"day": "date", "at": "time", "code": "categorical", "price": "numeric", "each": "numeric"}
    assert model.predict(FIXTURES / f"sales.{suffix}").tolist() == ["no", "no", "yes", "yes", "no", "yes"]
    assert all(note in caplog.text for note in ("title above row 3", "2 cells with an error", "also has 'Notes'"))
    caplog.clear()
    plain_tree(FIXTURES / f"sales.{suffix}", "note", sheet="notes")
    assert not caplog.text


@pytest.mark.parametrize("options", [{}, {"date_1904": True}], ids=str)
def test_both_date_systems_give_the_same_dates(options):
    rows = [["x", "y"], [date(2024, 1, 2), "a"], [datetime(2024, 1, 2, 9), "b"], [None, "a"]]
    assert threshold(workbook(rows, options=options)) == "2024-01-02"
    assert threshold(workbook([*rows[:2], ["2024-01-04", "b"]], options=options)) == "2024-01-03"


def test_the_sheet_is_the_first_one_shown_that_has_cells_unless_one_is_named(caplog):
    other = [["x", "y"], [10, "a"], [20, "b"]]
    assert (threshold(workbook(Empty=[])), caplog.text) == (2, "")
    assert (threshold(workbook(Hidden=other)), threshold("data.xlsx", sheet="hidden")) == (2, 15)
    assert "read the sheet 'Table'. It also has 'Hidden'" in caplog.text
    with pytest.raises(treecli.TreecliError, match=r"no sheet 'Tabel'\. It has 'Hidden', 'Table'"):
        plain_tree("data.xlsx", sheet="Tabel")


@pytest.mark.parametrize(
    ("rows", "merges", "features"),
    [
        ([["Sales", None, None], ["x", "z", "y"]], ["A1:C1"], ["x", "z"]),
        ([["Size", None, "y"], ["x", "z", None]], ["A1:B1", "C1:C2"], ["x", "z"]),
        ([["Size", None, "Outcome"], ["x", "z", "y"]], ["A1:B1"], ["x", "z"]),
        ([["Sales", None, "y"], [2023, 2024, None]], ["A1:B1", "C1:C2"], ["Sales 2023", "Sales 2024"]),
        ([["Size", None, "y"]], ["A1:B1"], ["Size", "column 2"]),
    ],
)
def test_merged_header_cells_give_names_and_a_note(rows, merges, features, caplog):
    model = plain_tree(workbook([*rows, [1.5, 7, "a"], [2.5, 7, "b"]], merges))
    assert (model.features, model.summary()["rows"], len(caplog.records)) == (features, 2, 1)


@pytest.mark.parametrize(
    ("rows", "merges", "note"),
    [
        ([*ROWS, [("=1/0", "#DIV/0!"), "a"], ["#REF!", "b"]], [], "2 cells with an error"),
        ([*ROWS, [("=A2+1", 0), "b"]], [], "never to have been computed"),
        ([*ROWS, [("=SUM(A2:A3)", 4), "Total"]], [], "row 4 looks like a row of totals"),
        ([*ROWS, [None, "b"]], ["A3:A4"], "row 3 has merged cells"),
    ],
)
def test_a_doubt_gets_a_note(rows, merges, note, caplog):
    plain_tree(workbook(rows, merges))
    assert note in caplog.text


def test_the_reading_flags_apply_and_errors_name_the_sheets_row():
    rows = [[], [None, "by", "me"], *([None, *row] for row in ROWS)]
    with pytest.raises(treecli.TreecliError, match="Row 3 looks like the header: try `skip_rows=2`"):
        plain_tree(workbook(rows))
    assert threshold("data.xlsx", skip_rows=2) == threshold("data.xlsx", target="2", skip_rows=3, no_header=True) == 2
    with pytest.raises(treecli.TreecliError, match="row 6, column 'x': 'soon'"):
        plain_tree(workbook()).predict(workbook([*rows, [None, "soon"]]), skip_rows=2)


def test_percentages_that_are_text_on_one_side_only_get_a_note(caplog):
    paths = write("x,y / 12%,a / 50%,b"), workbook([["x", "y"], [0.12, "a"], [0.5, "b"]])
    for trained_on, given in itertools.product(paths, repeat=2):
        caplog.clear()
        plain_tree(trained_on).predict(given)
        assert ("check that the scales agree" in caplog.text) == (trained_on != given)


def test_a_chart_sheet_is_passed_over(caplog):
    with xlsxwriter.Workbook("data.xlsx") as book:
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Table!$A$2:$A$3"})
        book.add_chartsheet().set_chart(chart)
        sheet = book.add_worksheet("Table")
        for at, row in enumerate(ROWS):
            sheet.write_row(at, 0, row)
    assert (threshold("data.xlsx"), caplog.text) == (2, "")


def test_a_stray_cell_in_the_far_corner_is_named():
    with xlsxwriter.Workbook("data.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "y"), sheet.write("XFD1048576", "stray")
    with pytest.raises(treecli.TreecliError, match="stray cell"):
        plain_tree("data.xlsx")


def test_every_command_reads_a_workbook(cli):
    workbook([["id", "x", "y"], ["007", 1.5, "a"], [], [8, 2.5, "b"]], Other=ROWS[:1])
    assert cli("fit data.xlsx -t y --features x --sheet Table --test data.xlsx --json").json["rows"] == 2
    assert cli("predict model.joblib data.xlsx --sheet Table --keep id").rows == ["007,a", ",b", "8,b"]
    assert cli("evaluate model.joblib data.xlsx --sheet Table --json").json["accuracy"] == 1
    assert cli("explain model.joblib data.xlsx --sheet Table --row 3 --json").json["rows"][0]["values"] == {"x": "2.5"}
    assert "x" in cli("importance --data data.xlsx --sheet Table").out
    assert "no data rows" in cli("fit data.xlsx -t y", code=1).err
