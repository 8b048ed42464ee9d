import numpy as np
import pytest

from treecli.io.cells.numerals import parse_number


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
def test_a_number_is_read_as_people_write_it(text, decimal, value):
    assert parse_number(text, decimal) == pytest.approx(value, nan_ok=True)
