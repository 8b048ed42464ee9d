import shutil
import tracemalloc
from datetime import date, datetime

import pandas as pd
import pytest
import xlsxwriter
from sheets import ROWS, Formula, ShowDocument, repacked, workbook
from tables import FIXTURES, PENGUINS, kinds, nodes_of, plain_tree, read_for_training, saved_bytes, write, zipped

import treecli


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
        ([*ROWS, [Formula("=1/0", "#DIV/0!"), "a"], ["#REF!", "b"]], [], "2 cells with an error"),
        ([*ROWS, [Formula("=A2+1", 0), "b"]], [], "never to have been computed"),
        ([*ROWS, [Formula("=SUM(A2:A3)", 4), "Total"]], [], "row 4 is left out"),
        ([*ROWS, [3.5, None]], ["A4:B4"], "A4:B4 are merged across"),
    ],
)
def test_a_doubt_gets_a_note(rows, merges, note, caplog):
    plain_tree(workbook(rows, merges))
    assert note in caplog.text


def test_the_reading_flags_apply_and_errors_name_the_sheets_row():
    rows = [[], [None, "x", "y"], *([None, *row] for row in ROWS)]
    workbook(rows)
    assert threshold("data.xlsx", skip_rows=2) == threshold("data.xlsx", target="2", skip_rows=3, no_header=True) == 2
    with pytest.raises(treecli.TreecliError, match="row 6, column 'x': 'soon'"):
        plain_tree(workbook()).predict(workbook([*rows, [None, "soon"]]), skip_rows=2)


def test_a_percentage_is_what_it_shows_in_a_workbook_as_in_text(caplog):
    paths = (
        write("x,y / 7%,a / 50.5%,b"),
        workbook([["x", "y"], [ShowDocument(0.07, "0%"), "a"], [ShowDocument(0.505, "0.0%"), "b"]]),
    )
    model = plain_tree(paths[1])
    assert saved_bytes(plain_tree(paths[0])) == saved_bytes(model)
    assert ([model.predict(path).tolist() for path in paths], caplog.text) == ([["a", "b"]] * 2, "")
    model.predict(pd.read_excel(paths[1], engine="openpyxl"))
    assert "check that the scales agree" in caplog.text


def test_durations_are_read_from_a_sheet_and_from_its_text_alike(cli):
    spans = [ShowDocument(days, "[h]:mm:ss") for days in (-10 / 24, 0.5 / 86400, 1.5)]
    cli("fit -t y", workbook([["x", "y"], *zip(spans, "abc", strict=True)]))
    cli("predict model.joblib data.xlsx --keep x --raw -o kept.csv")
    assert cli("predict model.joblib kept.csv --keep x --raw").rows == ["-10:00:00,a", "0:00:00.5,b", "36:00:00,c"]


def test_percentages_keep_their_sign_when_totals_are_left_out(cli):
    rows = [["k", "x", "y"], *([at, ShowDocument(at / 100, "0%"), at + 0.5] for at in (1, 2, 4)), ["Total", None, 8.5]]
    cli("fit -t y --features x", workbook(rows))
    assert cli("predict model.joblib data.xlsx --keep k,x").rows == ["1,1%,1.5", "2,2%,2.5", "4,4%,4.5"]


@pytest.mark.parametrize(
    ("format", "stored", "expected"),
    [
        ('0"%"', [12, 50], [12, 50]),
        ("0\\%", [12, 50], [12, 50]),
        ("[Red]0.0%;(0.0%)", [-0.125, 1.1], [-12.5, 110]),
        ('0.0 "days"', [1.5, 2], [1.5, 2]),
        ("h:mm", [0.25, 0.5], ["06:00", "12:00"]),
        ("h:mm", [-10 / 24, 0.5], [-36000, 43200]),
        ("h:mm", [45000.25, 45000.5], ["2023-03-15T06:00:00", "2023-03-15T12:00:00"]),
        ("[h]:mm", [-0.25, 40], [-21600, 40 * 86400]),
        ("yyyy-mm-dd", [-18260, 1], ["1850-01-01", "1900-01-01"]),
        ("yyyy-mm-dd", [1e9, 2e9], [1e9, 2e9]),
    ],
    ids=str,
)
def test_a_numbers_format_says_what_it_is(format, stored, expected):
    rows = [["x", "y"], *([ShowDocument(value, format), "a"] for value in stored)]
    assert read_for_training(workbook(rows))[0] == {"x": expected}


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_every_format_gives_what_the_sheet_shows(suffix):
    """LibreOffice saved these, with a table beside the first and a cell far below."""
    columns, notes = read_for_training(FIXTURES / f"shown.{suffix}")
    assert columns == {
        "region": ["north", "north", "north", "south"],
        "share": [7, 12.5, 100, -3],
        "balance": [-36000, 88200, 1800, 0],
        "since": ["1850-01-01", "1899-12-01", "1950-06-30", "2024-02-29"],
        "remark": ["two  spaces", "two\nlines", "東京", "<&>"],
    }
    assert "read the table in A1:F5, and skipped the cells in H1:I2 and C60000" in notes


def test_a_spreadsheets_swap_of_day_and_month_is_refused_in_training_and_later():
    days = pd.date_range("2023-01-01", periods=60).date
    cells = [f"{day:%d/%m/%Y}" if day.day > 12 else date(2023, day.day, day.month) for day in days]
    model = plain_tree(write("x,y / 13/01/2023,a / 13/02/2023,b"))
    path = workbook([["x", "z", "y"], *([cell, at % 2, "a"] for at, cell in enumerate(cells))])
    for read in (plain_tree, model.predict, lambda path: plain_tree(pd.read_excel(path, engine="openpyxl"))):
        with pytest.raises(treecli.TreecliError, match=r"'x': a spreadsheet seems to have swapped.*'13/01/2023'"):
            read(path)
    assert plain_tree(path, ignore="x").features == ["z"]
    assert kinds(plain_tree(workbook([["x", "y"], [date(2023, 1, 20), "a"], ["13/01/2023", "b"]]))) == {"x": "date"}


TABLE = [["x", "z", "y"], *([at, 7 * at % 5, at + 0.5] for at in range(2, 8))]
READ = {"x": [2, 3, 4, 5, 6, 7], "z": [4, 1, 3, 0, 2, 4]}


def declare(area, name, titles, **options):
    return lambda sheet: sheet.add_table(area, {"name": name, "columns": [{"header": one} for one in titles]} | options)


@pytest.mark.parametrize(
    ("more", "skipped"),
    [
        (lambda sheet: sheet.write_column("E1", ["y", 1, 2]), "E1:E3"),
        (lambda sheet: sheet.write_column("E1", ["rate", 1, 2]), "E1:E3"),
        (lambda sheet: sheet.write_column("F3", ["rate", *range(20)]), "F3:F23"),
        (lambda sheet: [sheet.write_row(9 + at, 0, row) for at, row in enumerate(TABLE)], "A10:C16"),
        (lambda sheet: sheet.write("C10", 99), "C10"),
        (lambda sheet: sheet.write("A1048576", 5), "A1048576"),
        (lambda sheet: sheet.write("XFD1048576", "stray"), "XFD1048576"),
        (
            lambda sheet: [declare("A1:C7", "Main", "xzy")(sheet), declare("D1:E3", "Rates", ["k", "v"])(sheet)],
            "D1:E1 (Rates)",
        ),
    ],
)
def test_the_first_table_on_a_sheet_is_read_and_the_rest_is_named(more, skipped):
    path = workbook(TABLE, more=more)
    tracemalloc.start()
    columns, notes = read_for_training(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert columns == READ and f"read the table in A1:C7, and skipped the cells in {skipped}." in notes
    assert peak < 8 << 20  # a byte for each of the sheet's rows would pass this


def test_an_empty_column_within_a_table_does_not_end_it():
    assert read_for_training(workbook([[x, None, z, None, y] for x, z, y in TABLE]))[0] == READ


@pytest.mark.parametrize("range", ["B5:D11", "$b$5:$d$12", "B5:D", "Table!B5:D11", "sales"])
def test_a_range_or_a_declared_tables_name_picks_the_table(range):
    rows = [*ROWS, [], *([None, *row] for row in TABLE), [None, "any label", None, 1e6]]
    declared = declare("B5:D12", "Sales", "xzy", total_row=True)
    path = workbook(rows, more=declared, **{} if range[0] in "B$" else {"First": ROWS})
    assert read_for_training(path, range=range)[0] == READ


@pytest.mark.parametrize(
    ("range", "message"),
    [("Sale", "not 'Sale'.*declares 'Sales'"), ("K1:L9", "is empty in K1:L9"), ("No!A1:B2", "no sheet")],
)
def test_a_range_that_is_not_there_is_an_error(range, message):
    with pytest.raises(treecli.TreecliError, match=message):
        plain_tree(workbook(TABLE, more=declare("A1:C7", "Sales", "xzy")), range=range)
    with pytest.raises(treecli.TreecliError, match="is for a workbook"):
        plain_tree(write("x,y / 1,a"), range=range)


@pytest.mark.parametrize(
    "change",
    [
        lambda name, content: (name.replace("/", "\\"), content),
        lambda name, content: (name.replace("book.xml", "book2.xml"), content.replace(b"book.xml", b"book2.xml")),
        lambda name, content: (name.replace("sharedStrings", "SharedStrings"), content),
        lambda name, content: (name, content.replace(b"schemas.openxmlformats.org/spread", b"purl.oclc.org/ooxml/")),
        lambda name, content: (name, content.replace(b'patternType="none"', b'patternType="odd" more="1"')),
        lambda name, content: (name, b"<damaged" if name.endswith("sheet1.xml") else content),
        lambda name, content: (name, content + b" " * (20 << 20) if name.endswith("sheet1.xml") else content),
    ],
    ids=["backslashes", "workbook2", "letter case", "strict", "odd style", "unused and damaged", "unused and huge"],
)
def test_other_programs_packages_are_read(change):
    assert read_for_training(repacked(workbook(TABLE, Hidden=ROWS), change))[0] == READ


def test_a_workbook_that_expands_past_the_limit_is_refused():
    repacked(workbook(), lambda name, content: (name, content + b" " * (20 << 20) * name.endswith("sheet1.xml")))
    repeated = b'<table:table-row table:number-rows-repeated="1000000"><table:table-cell office:value-type="float" '
    repeated += b'office:value="1" table:number-columns-repeated="999"/></table:table-row></table:table>'
    shutil.copy(FIXTURES / "shown.ods", "data.ods")
    repacked("data.ods", lambda name, content: (name, content.replace(b"</table:table>", repeated)))
    for path in ("data.xlsx", "data.ods"):
        with pytest.raises(treecli.TreecliError, match="expands to over 200 times its size"):
            plain_tree(path)


def test_a_workbook_that_is_not_read_is_named():
    relations = '<Relationships><Relationship Id="1" Type="a/officeDocument" Target="xl/workbook.bin"/></Relationships>'
    with pytest.raises(treecli.TreecliError, match=r"an \.xlsb workbook.*Save it as \.xlsx"):
        plain_tree(write(zipped(**{"xl/workbook.bin": "", "_rels/.rels": relations})))
    with pytest.raises(treecli.TreecliError, match="password"):
        plain_tree(write(zipped(**{"content.xml": "?", "META-INF/manifest.xml": "<manifest:encryption-data/>"})))


def test_a_chart_sheet_is_passed_over(caplog):
    with xlsxwriter.Workbook("data.xlsx") as book:
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Table!$A$2:$A$3"})
        book.add_chartsheet().set_chart(chart)
        sheet = book.add_worksheet("Table")
        for at, row in enumerate(ROWS):
            sheet.write_row(at, 0, row)
    assert (threshold("data.xlsx"), caplog.text) == (2, "")


def test_every_command_reads_a_workbook(cli):
    workbook([["id", "x", "y"], ["007", 1.5, "a"], [], [8, 2.5, "b"]], Other=ROWS[:1])
    assert cli("fit data.xlsx -t y --features x --sheet Table --test data.xlsx --json").json["rows"] == 2
    assert cli("predict model.joblib data.xlsx --sheet Table --keep id").rows == ["007,a", ",b", "8,b"]
    assert cli("evaluate model.joblib data.xlsx --sheet Table --json").json["accuracy"] == 1
    assert cli("explain model.joblib data.xlsx --sheet Table --row 3 --json").json["rows"][0]["values"] == {"x": "2.5"}
    assert "x" in cli("importance --data data.xlsx --sheet Table").out
    assert "no data rows" in cli("fit data.xlsx -t y", code=1).err
