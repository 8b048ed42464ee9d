import io

import numpy as np
import pandas as pd
import pytest

from treecli.kernel.csv.numbers import SKIPPED, TEXT, take_numbers


def taken(text, places, mark="."):
    marks, numbers = np.full(len(places), ord(mark or "\0"), np.uint8), np.zeros((max(places) + 1, text.count("\n")))
    found = take_numbers(text.encode(), ord(";"), np.array(places, np.int32), marks, numbers, 0)
    return found and (numbers[:, : found[1]], found[0].decode())


@pytest.mark.parametrize("mark", ".,")
def test_plain_numbers_are_the_doubles_that_python_and_pandas_read(mark):
    random = np.random.default_rng(0)
    values, digits = random.normal(size=6000) * 10.0 ** random.integers(-7, 7, 6000), random.integers(0, 8, 6000)
    cells = [f"{value:.{count}{'feEg'[at % 4]}}" for at, (value, count) in enumerate(zip(values, digits, strict=True))]
    cells += ["5.", ".5", "-.5", "-0", "999999999999999", "0.00000000000001", "1e+22"]
    text = "".join(f"{cell}\n" for cell in cells).replace(".", mark)
    found = taken(text, [0], mark)[0][0].tolist()
    assert found == list(map(float, cells))
    assert found == pd.read_csv(io.StringIO(text), sep=";", decimal=mark, header=None)[0].tolist()


@pytest.mark.parametrize(
    "cell",
    ["-", ".", "-.", "e+5", "1e", "1e+", "1e+23", "1e-0005", "1.2.3", " 1", "1 ", "1-", "NA", "$5", "1" * 16, '"1;2"'],
)
def test_any_other_cell_is_left_to_pandas(cell):
    assert taken(f"1;{cell};3\n", [0, 1, 2]) is None


@pytest.mark.parametrize("text", ["1;2\n\n3;4\n", "1;2\n3\n", "1;2;\n", "1;2", '1;"2\n'])
@pytest.mark.parametrize("last", [1, TEXT])
def test_so_is_a_record_that_is_not_whole_and_of_full_width(text, last):
    assert taken(text + "5" * text.count('"'), [0, last]) is None


@pytest.mark.parametrize("cell", ["1.5", "1,5", "1e+1", ""])
def test_while_the_decimal_mark_is_open_only_whole_numbers_are_taken(cell):
    assert taken("7;-8\n", [0, 1], "")[0].tolist() == [[7], [-8]]
    assert taken(f"7;{cell}\n", [0, 1], "") is None


def test_text_is_passed_on_as_it_is_and_an_empty_number_is_missing():
    numbers, rest = taken('"a;""b""\nc";1;"x;y";é\n;;;\n', [TEXT, 0, SKIPPED, TEXT])
    assert (rest, numbers[0, 0], np.isnan(numbers[0, 1])) == ('"a;""b""\nc";é;\n;;\n', 1, True)
