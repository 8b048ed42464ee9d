"""What training notes of how cells were written, and that the model's file keeps it."""

import pytest
from tables import FIXTURES, lines, plain_tree, write

import treecli
from treecli.data.schema import CellFormat


@pytest.mark.parametrize(
    ("cells", "written"),
    [
        ("1.5|-2e3|inf|n/a|-1,5", CellFormat()),
        ("0|1|NA", CellFormat(zero_one=True)),
        ("$1250.50|$3|4", CellFormat(odd_forms=("$9", "$9999.99"))),
        (" red|red\t|\xa0teal ", CellFormat(padded=("red\t", "\xa0teal"))),
        ("2024-01-05T08:00Z|2024-01-06 08:00:00+00:00", CellFormat()),
        ("2024-01-05T08:00Z|2024-01-06 08:00:00+00:30", CellFormat(offsets=True, offset=None)),
        ("2024-01-05T08:00-03:30|2024-01-06 08:00:00-0330", CellFormat(offsets=True, offset=-12600)),
        ("$1|$22|$1,000|$22,000,000|($5)|7%", CellFormat(odd_forms=("$9", "$9,999", "($9)", "9%"))),
        ("2024-01-05T08:00Z|2024-01-06", CellFormat(partly_zoned=True)),
        ("31-01-2024 08:00|1900-01-01 00:00", CellFormat(odd_forms=("99-99-9999 99:99",), marker_as_date=True)),
    ],
)
def test_how_cells_were_written_is_kept_in_the_file(cells, written):
    rows = [f"{cell};{'ab'[at % 2]}" for at, cell in enumerate(cells.split("|"))]
    plain_tree(write(lines("x;y", rows)), na=["-1,5", "1900-01-01"], decimal=".").save("model.joblib")
    assert treecli.load("model.joblib")._trained.schema.features[0].cell_format == written


def test_a_model_of_version_1_does_not_say_even_when_saved_again():
    treecli.load(FIXTURES / "v1_tree.joblib").save("model.joblib")
    assert {column.cell_format for column in treecli.load("model.joblib")._trained.schema.features} == {None}
