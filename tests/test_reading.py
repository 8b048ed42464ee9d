"""Files as people save them give the clean file's result, or a message that names the cause."""

import csv
import gzip
import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
from tables import mixed_table, nodes_of, plain_tree, use_blocks_of, write

import treecli
from treecli.io.dates import DAY_FIRST, MONTH_FIRST, iso_text, parse_date
from treecli.io.numerals import parse_number
from treecli.kernel.records import scan_records


def root(text, **options):
    node = nodes_of(plain_tree(write(text), **options))[0]
    return node.get("feature"), node.get("threshold", node.get("categories"))


def lines(header, rows):
    return " / ".join([header, *rows])


def kinds(model):
    return {feature["name"]: feature["kind"] for feature in model.summary()["features"]}


def left_out(text, **options):
    return [column["name"] for column in plain_tree(write(text), **options).summary()["left_out"]]


@pytest.mark.parametrize(
    "text",
    [
        "x,y / 1.5,a / 2.5,b",
        "x;y / 1,5;a / 2,5;b",
        "x;y / 1.5;a / 2.5;b",
        "x\ty / 1,5\ta / 2,5\tb",
        "x|y / 1.5|a / 2.5|b",
        "sep=: / x:y / 1.5:a / 2.5:b",
        "\ufeffx,y\r\n1.5,a\r\n2.5,b".encode(),
        b"x,y\r1.5,a\r2.5,b\r",
        gzip.compress(b"x,y\n1.5,a\n2.5,b\n", mtime=0),
        '"x","y" / "1.5","a" / "2.5","b, ""c""\nd"',
        ' x , y  /  1.5 , "a,a"  /  2.5 , b',
        " / x,y /  / 1.5,a /     / , / 2.5,b / ",
        "x,y,, / 1.5,a,, / 2.5,b",
        "x,y / 1.5,a,, / 2.5,b, ",
        "Report / Second title,, /  / x,y / 1.5,a / 2.5,b",
        "Sales, by region / x;y / 1,5;a / 2,5;b",
        "x,Y / $1.50,a / 25e-1,b",
        "x,y / 1.5%,a / 2.5 %,b",
    ],
    ids=repr,
)
def test_every_way_to_save_a_table_reads_the_same(text):
    assert root(text) == ("x", 2.0)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("x y / 1.5 a / 2.5 b", {"sep": " "}),
        ("by,me / on,Monday / x,y / 1.5,a / 2.5,b", {"skip_rows": 2}),
        ('x,y / "1,5",a / "2,5",b', {"decimal": ","}),
        ("x;y / 1,500;a / 2,500;b", {"decimal": ","}),
        ("x,y\n1.5,東\n2.5,é\n".encode("utf-16"), {"encoding": "utf-16"}),
    ],
    ids=repr,
)
def test_flags_settle_what_the_file_does_not(text, options):
    assert root(text, **options) == ("x", 2.0)


def test_no_header_numbers_the_columns():
    assert root("1.5,a / 2.5,b", target="2", no_header=True) == ("1", 2.0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "is empty"),
        ("x,y", "no data rows"),
        ("x,y / , / ,", "no data rows"),
        ("x,x,y / 1,2,a", "two columns of the same name: 'x'"),
        ('x,y / 1,"a\nb" / 2', "line 4 has 1 cell, but the header has 2"),
        ("x,y / 1,a / 2,b,c", "line 3 has 3 cells"),
        ("x,y / 1,a,9 / 2,b,9", "line 2 has 3 cells"),
        ('x,y / 1,a / 2,"b / 3,c', "line 3: a quote opens"),
        ("x,y\n1,a\n2,é\n".encode("cp1252"), "line 3: not utf-8.*`encoding`.*cp1252, cp932 or utf-16"),
        ("x,y\n1,a\n".encode("utf-16-le"), "NUL.*`encoding`"),
        (b"PK\x03\x04rest", "Excel"),
        (b"PAR1\x15\x04", "Parquet"),
        (gzip.compress(b"x,y\n1,a\n" * 50, mtime=0)[:-9], "gzip"),
        ("y / 1,2 / 3,4", "`skip_rows=1`"),
        ("by,me / on,Monday / x,y / 1,a", "Line 3 looks like the header: try `skip_rows=2`"),
        ("1,2 / 3,4", "`no_header=True`"),
        ("x,why / 1,a", "no column 'y'"),
        ("x;y / 1,250;a / 2,500;b", "line 2, column 'x'.*`decimal"),
        ("x;y / 1.250;a / 2.500;b", "`decimal"),
        ('x,y / "1,5",a / "2,5",b', "decimal comma.*`decimal"),
        ("x,y / 01/02/2024,a / 03/04/2024,b", "`date_format"),
        (
            lines("x,y", [*(f"{i},a" for i in range(30)), "#DIV/0!,b"]),
            "line 32, column 'x': '#DIV/0!'.*`na`.*`categorical`",
        ),
        (lines("x,y", ["kg,label", *(f"{i},a" for i in range(30))]), "line 2.*units or a second header"),
        (lines("x,y", [*(f"2024-01-{i + 1:02},a" for i in range(30)), "2024-02-30,b"]), "line 32.*is not a date"),
        (lines("x,y", [*(f"1,{i}.5" for i in range(30)), "1,soon"]), "line 32, column 'y'.*`task='classification'`"),
        (lines("x,y", [*(f"1,{i}.5" for i in range(30)), "1,inf"]), "line 32.*too large"),
        ("x,y / 1, / 2,NA", "no rows with a value for the target"),
        (lines("x,y", [f"1,c{i}" for i in range(1001)]), "1,001 classes.*`task='regression'`"),
        (",".join(f"c{i}" for i in range(100_001)), "limit is 100,000"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_fault_is_refused_with_its_cause(text, message):
    with pytest.raises(treecli.TreecliError, match=message):
        plain_tree(write(text))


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


@pytest.mark.parametrize(
    ("text", "decimal", "value"),
    [
        *[("1,250.50", ".", 1250.5), ("1.234,5", ",", 1234.5), ("1\u202f234,5", ",", 1234.5), ("1'250", ".", 1250)],
        *[
            ("12,34,567", ".", 1234567),
            ("-$950", ".", -950),
            ("$-950", ".", -950),
            ("950 €", ",", 950),
            ("12%", ".", 12),
        ],
        *[("(30)", ".", -30), ("($1,200)", ".", -1200), ("30-", ".", -30), ("−4", ".", -4), ("１２", ".", 12)],
        *[("1e3", ".", 1000), ("-Inf", ".", -np.inf), (".5", ".", 0.5)],
        *[
            (text, ".", np.nan)
            for text in ("12,5", "1,23", "0,250", "1_000", "1-2", "--1", "nan", "0x1F", "①", "$", "e")
        ],
    ],
)
def test_numbers(text, decimal, value):
    assert parse_number(text, decimal) == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "style", "moment"),
    [
        *[
            (text, "", "2024-01-31")
            for text in ("2024-01-31", "2024/1/31", "31 Jan 2024", "January 31, 2024", "31-JAN-24")
        ],
        *[
            (text, DAY_FIRST, "2024-01-31")
            for text in ("31/01/2024", "31.01.2024", "31-1-2024", "31/01/24", "2024-01-31")
        ],
        ("1/31/2024 12:05 AM", MONTH_FIRST, "2024-01-31T00:05:00"),
        ("2024-01-31T23:30:00-02:00", "", "2024-02-01T01:30:00"),
        ("2024-01-31 10:00:00.25 UTC", "", "2024-01-31T10:00:00.250000"),
        ("9999-12-31 23:59:59.999999", "", "9999-12-31T23:59:59.999999"),
        ("Mar-2018", "", "2018-03-01"),
        ("20240131", "%Y%m%d", "2024-01-31"),
        ("2024-01-31", "%d/%m/%Y", "2024-01-31"),
        *[(text, "", None) for text in ("31/01/2024", "2024-02-30", "1.2.10", "10-20", "May", "Lot 12 2024")],
    ],
)
def test_dates(text, style, moment):
    value = parse_date(text, style)
    assert (None if np.isnan(value) else iso_text(value)) == moment


def test_one_column_settles_anothers_decimal_mark_and_date_order():
    assert root("x;z;y / 1,250;0,5;a / 2,750;0,5;b") == ("x", 2.0)
    assert root("x;z;y / 1.250;0,5;a / 2.750;0,5;b") == ("x", 2000.0)
    assert root('x,y / "1,250",a / "2,750",b') == ("x", 2000.0)
    assert root("x,z,y / 01/02/2024,20/01/2024,a / 03/02/2024,20/01/2024,b") == ("x", "2024-02-02")


@pytest.mark.parametrize("marker", ["", "NA", "n/a", "NaN", "NULL", "none", "?", "-", "#N/A", " nA "])
def test_missing_markers_among_numbers(marker):
    assert str(plain_tree(write(f"x,y / 1,a / 2,a / {marker},b"))).startswith("x is missing?")


def test_markers_in_text_and_the_flags_that_change_them():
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


@pytest.mark.filterwarnings("ignore::pandas.errors.DtypeWarning")
def test_runs_of_rows_that_pandas_types_apart_still_read_as_one_column():
    """At this width pandas infers types 512 rows at a time."""
    header, rest = ",".join(f"c{i}" for i in range(1100)), ",0" * 1097
    runs = [f"1,1,a{rest}", "", f"True,2.5,b{rest},,", ",,", f"False,-,{rest}"]
    write(lines(header, [row for row in runs for _ in range(1024)]))
    model = treecli.fit("data.csv", "c2", features=["c0", "c1"], cv=0)
    assert kinds(model) == {"c0": "categorical", "c1": "numeric"}
    assert model.summary()["rows"] == 2048
    assert model.predict("data.csv")[:2048].tolist() == ["a"] * 1024 + ["b"] * 1024


def test_floats_keep_their_last_digit():
    frame = pd.DataFrame({"x": np.arange(3000.0), "y": np.random.default_rng(0).normal(size=3000)})
    frame.to_csv("data.csv", index=False)
    assert plain_tree("data.csv").predict(frame).tolist() == frame.y.tolist()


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


@pytest.mark.parametrize("block", [1, 7, 1 << 20])
def test_in_one_column_a_blank_line_between_rows_is_a_row(block, monkeypatch):
    model = plain_tree(write("x;y / 1,5;a / 2,5;b / ;c"))
    use_blocks_of(block, monkeypatch)
    new = write(lines("x", ["1,5", "", "", "2,5"] * 40 + ['""', "", ""]), "new.csv")
    assert model.predict(new).tolist() == list("accb") * 40 + ["c"]


def test_a_row_of_empty_cells_is_predicted_even_at_the_end():
    assert len(plain_tree(write("x,y / 1,a, / , / 2,b / ,,")).predict("data.csv")) == 4


def respelled(frame, random):
    """The table as one of many programs might have saved it."""
    separator = random.choice(list(",;\t|"))
    decimal = "." if separator == "," else random.choice(list(".,"))
    gap, pad = random.choice(["", "NA"]), random.choice(["", " "])
    dates = random.choice(["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M:%S"])
    money, form = random.choice(["", "$"]), random.choice(["NFC", "NFD"])

    def spelled(value):
        if pd.isna(value):
            return gap
        if isinstance(value, float):
            return pad + money + np.format_float_positional(value, trim="-").replace(".", decimal)
        return value.strftime(dates) if isinstance(value, pd.Timestamp) else value + pad

    text = io.StringIO()
    ending, quoting = random.choice(["\n", "\r\n", "\r"]), random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=int(quoting))
    writer.writerows([["A title"], []] * random.integers(2) + [list(frame)])
    for row in frame.itertuples(index=False):
        writer.writerows([[*map(spelled, row), *[""] * random.integers(2)]] + [[]] * int(random.random() < 0.02))
    data = unicodedata.normalize(form, text.getvalue()).encode(random.choice(["utf-8", "utf-8-sig"]))
    return gzip.compress(data) if random.random() < 0.2 else data


@pytest.mark.parametrize("classes", [0, 3])
def test_one_table_in_many_spellings_gives_one_model(classes, monkeypatch):
    frame = mixed_table(1, 250, classes)
    expected = plain_tree(frame)
    for seed in range(20):
        random = np.random.default_rng(seed)
        use_blocks_of(int(random.choice([900, 1 << 20])), monkeypatch)
        model = plain_tree(write(respelled(frame, random)))
        assert nodes_of(model) == nodes_of(expected), seed
        assert model.predict("data.csv").tolist() == expected.predict(frame).tolist(), seed


def test_the_record_scanner_splits_text_as_the_csv_module_does():
    random = np.random.default_rng(0)
    for _ in range(3000):
        text = "".join(random.choice(list('ab0,,"\n '), random.integers(1, 25))) + "\n"
        used, _, shapes = scan_records(text.encode(), ord(","), np.zeros(3, np.uint8))
        records = list(csv.reader(io.StringIO(text[:used]), skipinitialspace=True))
        assert [max(cells, 1) for cells in shapes[:, 1]] == [max(len(cells), 1) for cells in records], text
