import csv
import io

import numpy as np
import pytest

from treecli.io.csv.records import CsvDialect
from treecli.io.options import ReadOptions


def scanned(text, separator=",", **options):
    records = CsvDialect(separator, ReadOptions(**options)).scan(text.encode(), 1, 3)
    return records, [records.cells(at) for at in range(len(records.shapes))]


def random_texts(characters):
    random = np.random.default_rng(0)
    return ("".join(random.choice(list(characters), random.integers(1, 25))) + "\n" for _ in range(2000))


@pytest.mark.parametrize(
    ("options", "dialect"),
    [({}, {}), ({"quote": "'"}, {"quotechar": "'"}), ({"quote": "none"}, {"quoting": csv.QUOTE_NONE})],
    ids=str,
)
def test_the_scanner_splits_text_as_the_csv_module_does(options, dialect):
    for text in random_texts("ab0,,\"'\n\r"):
        records, cells = scanned(text, **options)
        reader = csv.reader(io.StringIO(text[: records.bytes_used], newline=""), **dialect)
        expected = [(row or [""], reader.line_num) for row in reader]
        assert list(zip(cells, records.last_lines, strict=True)) == expected, text
        assert np.maximum(records.shapes["cells"], 1).tolist() == list(map(len, cells)), text


def test_runs_of_blanks_split_text_as_str_does():
    for text in random_texts("ab0,  \t\n"):
        assert scanned(text, "whitespace")[1] == [line.split() or [""] for line in text.splitlines()], text


def test_what_the_csv_module_writes_with_an_escape_reads_back():
    for cell in random_texts('a,"\\\n'):
        file = io.StringIO()
        csv.writer(file, doublequote=False, escapechar="\\").writerow([cell, "x" + cell])
        assert scanned(file.getvalue(), escape="\\")[1] == [[cell, "x" + cell]], cell


def test_spaces_are_dropped_only_before_an_opening_quote():
    assert scanned(' a , "b, c",\\N\n', escape="\\")[1] == [[" a ", "b, c", "\\N"]]
