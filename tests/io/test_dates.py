import numpy as np
import pytest

from treecli.io.cells.dates import DAY_FIRST, MONTH_FIRST, iso_text, parse_date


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
def test_a_date_is_read_as_people_write_it(text, style, moment):
    value = parse_date(text, style)
    assert (None if np.isnan(value) else iso_text(value)) == moment
