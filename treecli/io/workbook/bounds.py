"""Where a table starts and ends among the other things on its sheet: tables beside or below it, notes, stray cells."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, pairwise

from treecli.io.column_names import fold, with_line_feeds
from treecli.io.frames.reader import cell_text
from treecli.io.structure.header_search import HEAD_LINES, TableLayout
from treecli.io.structure.row_profile import LONGEST_FOOTER, RowProfile
from treecli.io.workbook.sheet import ERRORS, Area, DeclaredTable, SheetRow, SheetRows

LONGEST_GAP = 1000  # empty rows within a table
_WIDEST_SPACER = 3  # empty columns within a table
_MOST_BANDS = 100


def texts_of(row: SheetRow, columns: range) -> list[str]:
    cells = (row.get(column, "") for column in columns)
    return ["" if cell in ERRORS else with_line_feeds(cell_text(cell)) for cell in cells]


def _runs(numbers: Iterable[int]) -> list[range]:
    """The runs of consecutive numbers among sorted ones."""
    runs = (list(run) for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return [range(run[0][1], run[-1][1] + 1) for run in runs]


def _names_in(row: SheetRow, columns: range) -> set[str]:
    return {fold(text.strip()) for text in texts_of(row, columns)} - {""}


def without_other_tables(rows: SheetRows, tables: Sequence[DeclaredTable], needed: Sequence[str]) -> SheetRows:
    """The rows of the first declared table that has the needed columns, however close the others are."""
    areas = sorted((table.area for table in tables), key=lambda area: (area.top, area.left))
    for own in areas:
        if _names_in(rows.get(own.top, {}), range(own.left, own.right + 1)).issuperset(map(fold, needed)):
            for other in (area for area in areas if area != own):
                rows = other.outside(rows)
            break
    return rows


def table_columns(rows: SheetRows, needed: Sequence[str]) -> range:
    """Empty columns part a sheet into bands. Those that line up with the table's are taken to be more of it."""
    head, wanted = dict(islice(rows.items(), HEAD_LINES)), set(map(fold, needed))
    bands = _runs(sorted({column for row in head.values() for column in row}))
    if len(bands) == 1 or len(bands) > _MOST_BANDS:
        return range(bands[0].start, bands[-1].stop)
    places = [(number, band) for number in head for band in bands]
    fullest = max(bands, key=lambda band: sum(column in band for row in head.values() for column in row))
    widest = max(head, key=lambda number: sum(column in fullest for column in head[number]))
    top, own = next((place for place in places if wanted & _names_in(head[place[0]], place[1])), (widest, fullest))
    block = _runs(number for number in rows if number >= top)[0]

    def height(band: range) -> int:
        return next((at - top for at in reversed(block) if not rows[at].keys().isdisjoint(band)), 0)

    columns, names, own_height = own, _names_in(head[top], own), height(own)
    for side in (bands[bands.index(own) + 1 :], bands[: bands.index(own)][::-1]):
        for band in side:
            more, spacer = _names_in(head[top], band), max(band.start - columns.stop, columns.start - band.stop)
            is_level = spacer <= _WIDEST_SPACER and abs(height(band) - own_height) <= own_height / 50
            if not more or more & names or not (is_level or more & wanted):
                break
            columns, names = range(min(columns.start, band.start), max(columns.stop, band.stop)), names | more
    return columns


def last_row(rows: SheetRows, columns: range, layout: TableLayout) -> int:
    """The table's last row, above any footer, other table or stray cell."""
    numbers, profile = [number for number in rows if number > layout.lines_above_data], RowProfile(layout.sample)
    for at, (number, following) in enumerate(pairwise(numbers), 1):
        if following == number + 1:
            continue
        below = numbers[at : at + LONGEST_FOOTER]
        if following - number > LONGEST_GAP and sum(len(rows[one]) for one in below[:3]) < 3:
            return number
        if layout.may_have_footer:
            ends = profile.ends_table(texts_of(rows[one], columns) for one in below)
            if ends or (ends is None and len(below) < LONGEST_FOOTER):
                return number
    return numbers[-1] if numbers else 0


def areas_of(rows: SheetRows) -> Iterator[Area]:
    """The area of each group of cells that empty rows and columns keep apart."""
    for numbers in _runs(rows):
        block = {number: rows[number] for number in numbers}
        for band in _runs(sorted({column for row in block.values() for column in row})):
            yield Area.around(Area(band.start, numbers.start, band.stop - 1, numbers.stop).inside(block))
