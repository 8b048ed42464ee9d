"""Files as people save them give the clean file's result, or a message that names the cause."""

import csv
import gzip
import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
from tables import kinds, lines, mixed_table, nodes_of, plain_tree, root, use_blocks_of, write

import treecli
from treecli.io import csv_file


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


@pytest.mark.filterwarnings("error::pandas.errors.DtypeWarning")
def test_long_runs_of_different_types_read_as_one_column_with_no_warning():
    """At this width pandas infers types 4,096 rows at a time."""
    header, rest = ",".join(f"c{i}" for i in range(1100)), ",0" * 1097
    runs = [f"1,1,a{rest}", "", f"True,2.5,b{rest},,", ",,", f"False,-,{rest}"]
    write(lines(header, [row for row in runs for _ in range(4096)]))
    model = treecli.fit("data.csv", "c2", features=["c0", "c1"], cv=0)
    assert kinds(model) == {"c0": "categorical", "c1": "numeric"}
    assert model.summary()["rows"] == 8192
    assert model.predict("data.csv")[:8192].tolist() == ["a"] * 4096 + ["b"] * 4096


@pytest.mark.parametrize("number", ["1", "1.5", ""])
def test_a_long_run_of_true_below_numbers_is_not_read_as_1(number, monkeypatch):
    monkeypatch.setattr(csv_file, "_CELLS_IN_CACHE", 0)
    model = plain_tree(write(lines("x,y", [f"{number},a"] * 4096 + ["True,b"] * 4096)))
    assert (kinds(model), model.predict("data.csv").tolist()) == ({"x": "categorical"}, ["a"] * 4096 + ["b"] * 4096)


def test_floats_keep_their_last_digit():
    frame = pd.DataFrame({"x": np.arange(3000.0), "y": np.random.default_rng(0).normal(size=3000)})
    frame.to_csv("data.csv", index=False)
    assert plain_tree("data.csv").predict(frame).tolist() == frame.y.tolist()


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
