"""Many cells at once give what each would alone."""

import re

import numpy as np
import pytest

from treecli.io.cells import patterns as forms
from treecli.io.cells.dates import DAY_FIRST, MONTH_FIRST, parse_date
from treecli.io.cells.numerals import parse_number

NUMBERS = "9|-9.99|$9,999.99|(9.999,9)|9 999|99,99,999|9.9e9|9e-9|99%|9-|€ 9,9|.9|9.|−9|９9|9.9.9|a9|-0|9\x009"
LONG_NUMBERS = ["9" * 15, "9" * 16, "9." + "9" * 14, "9." + "9" * 17, "$999,999,999,999,999.99"]
DATES = (
    "9/9/9999 9:99:99|99/99/9999|99.99.99|9-99-99 9:99 PM|99/9/9999 99:99 am|9999-99-99|9999-99-99T99:99:99.999Z|"
    "9999-99-99 99:99+99:99|9999-99-99 99:99:99.9999999-9999|9999-99-99T99:99+99|9999/9/99|99 Feb 9999|Mar 9, 99|"
    "9 Foo 9999|Mar-9999|2099-99|9999年9月99日|Fri, 99 Jan 9999 99:99:99 GMT|99999999|9999-99-99 99"
)


def with_digits(shapes):
    """Low digits are the likeliest, so that many of the dates exist."""
    random, shares = np.random.default_rng(0), np.array([9, 7, 4, 2, 1, 1, 1, 1, 1, 2]) / 29
    digits = iter(random.choice(list("0123456789"), 200_000, p=shares).tolist())
    return [re.sub("9", lambda _: next(digits), shape) for shape in shapes for _ in range(4 * forms.LEAST_OF_A_FORM)]


@pytest.mark.parametrize("decimal", ".,")
def test_numbers_are_the_same_to_the_bit(decimal):
    texts = with_digits([*NUMBERS.split("|"), *LONG_NUMBERS, ""])
    assert list(map(repr, forms.CellPatterns(texts).numbers(decimal).tolist())) == [
        repr(parse_number(text, decimal)) for text in texts
    ]


@pytest.mark.parametrize(
    "style", ["", DAY_FIRST, MONTH_FIRST, "%d/%m/%Y", "%m/%d/%Y %H:%M:%S", "%m-%d-%y %I:%M %p", "%Y/%m/%d", "%Y-%d-%m"]
)
def test_dates_are_the_same(style):
    texts = with_digits(DATES.split("|"))
    expected = np.array([parse_date(text, style) for text in texts])
    assert (~np.isnan(expected)).mean() > 0.2
    np.testing.assert_array_equal(forms.CellPatterns(texts).dates(style), expected)
