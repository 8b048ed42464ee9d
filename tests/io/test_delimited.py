"""Files as people save them give the clean file's result, or a message that names the cause."""

import bz2
import gzip
import lzma
from contextlib import ExitStack
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from tables import kinds, lines, nodes_of, plain_tree, root, use_blocks_of, write, zipped

import treecli
from treecli.io.csv import block_cells, blocks
from treecli.io.options import ReadOptions
from treecli.io.table_file import TableFile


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
        bz2.compress(b"x,y\n1.5,a\n2.5,b\n"),
        lzma.compress(b"x,y\n1.5,a\n2.5,b\n"),
        "  x    y /  1.5   a  /  2.5 \t b",
        'x y / 1,5 "a a" / 2,5 b',
        "# x y / 1.5 a / 2.5 b",
        '"x" "y" / "1" 1.5 "a" / "2" 2.5 "b"',
        "x,y / first,1.5,a / second,2.5,b",
        "x,y,z / first,1.5,a, / second,2.5,b,1",
        "x,y / 1.5,a, / 2.5,b,",
        '# north, site 4 / # 12" deep,"or so /  / x,y / 1.5,a / 2.5,b',
        "# columns: x,y / x,y / 1.5,a / 2.5,b",
        "# in mm; by eye / x;y / 1,5;a / 2,5;b",
        "Report / # in mm, by eye / x,y / 1.5,a / 2.5,b",
        lines("# a comment, of many", [*["# more, and more"] * 150, "x,y", "1.5,a", "2.5,b"]),
        "#n,x,y / #4,1.5,a / #4,2.5,b",
        "# made in, Oslo, 2024 / #n,x,y / 4,1.5,y / 4,2.5,n",
        'x,y / 1.5,a / \ufeff"2.5",b',
        'x,y / 1.5,"C:\\dir\\" / 2.5,b',
    ],
    ids=lambda text: repr(text)[:60],
)
def test_every_way_to_save_a_table_reads_the_same(text):
    assert root(text) == ("x", 2.0)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("x y / 1.5 a / 2.5 b", {"sep": " "}),
        ("z x y / 1 1.5 a /  2.5 b", {"sep": " ", "features": "x"}),
        ("x\t\ty / 1.5\ta / 2.5 \t\tb", {"sep": "whitespace"}),
        ("x,y / 1.5,'a, ''b'' c' / 2.5,\"b", {"quote": "'"}),
        ('y,x / "big box,1.5 / tube 12",2.5', {"quote": "none"}),
        ('x,y / 1.5,"a\n2,b" / 2.5,b', {"quote": '"'}),
        ('x,y / 1.5,"the \\"big\\", one" / 2.5,b\\,c', {"escape": "\\"}),
        ("by,me / on,Monday / x,y / 1.5,a / 2.5,b", {"skip_rows": 2}),
        ('x,y / "1,5",a / "2,5",b', {"decimal": ","}),
        ("x;y / 1,500;a / 2,500;b", {"decimal": ","}),
        ("x,y\n1.5,東\n2.5,é\n".encode("utf-16"), {"encoding": "utf-16"}),
    ],
    ids=repr,
)
def test_flags_settle_what_the_file_does_not(text, options):
    assert root(text, **options) == ("x", 2.0)


@pytest.mark.parametrize("above", ["", "Report / ", "Report, / ", "# by eye, in mm / "])
def test_no_header_numbers_the_columns(above, caplog):
    assert root(f"{above}1.5,a / 2.5,b", target="2", no_header=True) == ("1", 2.0)
    assert ("skipped" in caplog.text) == bool(above)


def test_lined_up_numbers_are_found_beside_a_tab_and_when_only_the_first_is_needed():
    model = plain_tree(write('1.5   8   30.\t"big car" / 2.5   8   30.\t"van"'), "4", no_header=True)
    assert model.features == ["1", "2", "3"]
    assert model.predict(write("2.5   8   30 / 1.5   8   30", "new.csv"), no_header=True).tolist() == ["van", "big car"]


def test_no_header_keeps_rows_that_start_with_a_hash():
    assert plain_tree(write("#f00,a / #0f0,b / red,b"), "2", no_header=True).summary()["rows"] == 3


@pytest.mark.parametrize("rows", ["red,y / teal,n", "red,n / teal,y", ",y / 5,n", '#1,"y\n" / #2,n'], ids=repr)
def test_a_hash_header_is_kept_even_if_a_label_is_spelled_like_its_column(rows):
    model = plain_tree(write(f"#c,y / {rows}"))
    assert (model.features, len(set(model.predict("data.csv")))) == (["#c"], 2)


def test_numpys_header_keeps_its_name_and_answers_to_the_bare_one():
    assert root("# x,y / 1.5,a / 2.5,b", features="x") == ("# x", 2.0)


def test_row_names_are_left_out_with_a_note(caplog):
    model = plain_tree(write("x,y / p,1,a / q,2,b"))
    assert (model.features, "row names" in caplog.text) == (["x"], True)


def test_one_column_with_blanks_in_it_stays_one_column():
    model = plain_tree(write("home town,y / New York,a / San Jose,b"))
    assert model.predict(write("home town / San Jose / New York", "new.csv")).tolist() == ["b", "a"]


def test_a_zip_of_one_table_is_read_whatever_papers_go_with_it():
    papers = {"d/": "", "__MACOSX/d/._t.csv": "?", "README.txt": "Hello"}
    assert root(zipped(**papers, **{"d/t.csv": "x,y\n1.5,a\n2.5,b"})) == ("x", 2.0)


def test_a_row_over_the_limit_is_refused(monkeypatch):
    use_blocks_of(16, monkeypatch)
    monkeypatch.setattr(blocks, "MAX_RECORD_BYTES", 1 << 10)
    for above in (0, 2, 300):
        with pytest.raises(treecli.TreecliError, match=f"line {above + 1} is longer than the limit"):
            plain_tree(write(b"x,y\n" * above + b"1," * 5000))


@pytest.mark.parametrize("late", ["$5", '"1,250"', "(3)", "nULl", " "])
def test_a_dressed_number_among_plain_ones_is_read_in_the_one_pass(late, monkeypatch):
    rows = [f"{i}.5,{i}" for i in range(300)]
    path = write(lines("x,y", [*rows[:20], f"{late},-1", *rows[20:], f"{late},-1"]))
    expected = plain_tree(pd.read_csv(path, dtype={"x": str}, keep_default_na=False))
    monkeypatch.setattr("treecli.data.large.size.most_text_bytes", lambda *_: 0)  # a glance at its format is no pass
    monkeypatch.setattr(TableFile, "open", Mock(side_effect=[TableFile(path, ReadOptions(), True).open(ExitStack())]))
    model = plain_tree(path)
    assert nodes_of(model) == nodes_of(expected)
    assert model._trained.schema.features == expected._trained.schema.features


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "is empty"),
        ("x,y", "no data rows"),
        ("x,y / , / ,", "no data rows"),
        ("x,x,y / 1,2,a", "two columns of the same name: 'x'"),
        ('x,y / 1,"a\nb" / 2', "line 4 has 1 cell, but the header has 2"),
        ("x,y / 1,a / 2,b,c", "line 3 has 3 cells"),
        ("x,y / 1,5,a / 1,7,b", "line 2 has 3 cells"),
        (
            'item,x,y / "big box,1,a / bag,2,a /  / tube 12",3,b / tin,4,b',
            "line 2: a quote runs on to line 5.*`quote='none'`",
        ),
        ('t,u,y / "p, q","r,a / s,"t",b', "line 2: a quote runs on to line 3.*`quote"),
        ('t,u,y / p,"q,a / r",s,b', "line 2 has 4 cells.*runs on to line 3.*`quote"),
        ('x,y / 1,a / 2,"the \\"big\\" one"', "line 3 has .* not standard CSV.*`escape"),
        ('t,y / "a\\", b",a', "line 2 has .* not standard CSV.*`escape"),
        ('x,y / 1,"12\\"" / 2,b', "line 2: a quote opens.*`escape"),
        ('"x,y / 1,a', "line 1: a quote opens"),
        ("% notes / @RELATION r / @attribute x numeric / @data / 1", "is an ARFF file"),
        ('[ / {"x": 1, "y": "a"} / ]', "is JSON"),
        (gzip.compress(b'{"x": 1, "y": "a"}\n', mtime=0), "is JSON"),
        (b"\x28\xb5\x2f\xfd\0", "zstd"),
        ("<html><table>", "HTML"),
        (zipped(**{"train.csv": "", "test.csv": ""}), "2 files to read: 'train.csv', 'test.csv'"),
        (bz2.compress(b"x,y\n1,a\n" * 50)[:-9], "incomplete bzip2"),
        (lzma.compress(b"x,y\n1,a\n" * 50)[:-9], "incomplete xz"),
        ('x,y / 1,a / 2,"b / 3,c', "line 3: a quote opens"),
        ("x,y\n1,a\n2,é\n".encode("cp1252"), "line 3: not utf-8.*`encoding`.*cp1252, cp932 or utf-16"),
        ("x,y\n1,a\n".encode("utf-16-le"), "NUL.*`encoding`"),
        (b"PK\x03\x04rest", "incomplete zip"),
        (b"\xd0\xcf\x11\xe0rest", "damaged workbook"),
        (b"PAR1\x15\x04", "Parquet"),
        (gzip.compress(b"x,y\n1,a\n" * 50, mtime=0)[:-9], "gzip"),
        ("y / 1,2 / 3,4", "`skip_rows=1`"),
        ("by,me,too / on,a,Monday / x,y,z / 1,a,b", "Line 3 looks like the header: try `skip_rows=2`"),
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
        (lines("x,y", ["kg,a", *(f"{i},a" for i in range(30))]), "line 2.*units or a second header"),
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
    monkeypatch.setattr(block_cells, "_CELLS_IN_CACHE", 0)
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
    assert len(plain_tree(write("x,y / 1,a, / , / \t / 2,b / ,,")).predict("data.csv")) == 4
