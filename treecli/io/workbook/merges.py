"""Merged cells: in a header they group columns, and below it they stand for the same value in every row."""

from bisect import bisect_left, bisect_right
from dataclasses import replace

from treecli.common.messages import Note, spell
from treecli.io.structure.header_search import TableLayout, prefixed
from treecli.io.structure.row_profile import is_number
from treecli.io.workbook.sheet import Area, SheetRows


def with_one_header_row(layout: TableLayout, merges: list[Area], left: int, source: str, note: Note) -> TableLayout:
    """Merged cells may make a header of two rows: groups above, and their columns' own names below."""
    at, line = layout.start, layout.ends[layout.start]
    if layout.options.no_header or layout.options.skip_rows is not None or len(layout.records) < at + 3:
        return layout
    upper, lower = layout.records[at], layout.records[at + 1]
    merges = [area for area in merges if area.top == line and 0 <= area.left - left < len(upper)]
    spans = [range(one.left - left, min(one.right - left + 1, len(upper))) for one in merges if one.right > one.left]
    reaches_down = any(area.bottom > line for area in merges)
    names_below = not any(map(is_number, lower)) and any(map(is_number, layout.records[at + 2]))
    if layout.ends[at + 1] != line + 1 or not spans or not (reaches_down or names_below):
        if spans:
            note(f"{source}: the header in row {line} has merged cells, which name only the first of their columns.")
        return layout
    groups = {column: upper[span.start] for span in spans for column in span}
    names = prefixed([own.strip() or group for group, own in zip(upper, lower, strict=True)], groups)
    note(f"{source}: rows {line} and {line + 1} are one header. {spell('skip_rows')} overrides this.")
    return replace(
        layout,
        records=[*layout.records[:at], names, *layout.records[at + 2 :]],
        ends=[*layout.ends[:at], *layout.ends[at + 1 :]],
    )


def fill_merged(rows: SheetRows, merges: list[Area], source: str, note: Note) -> None:
    """Downwards, in the rows that have other cells. What a value merged across columns means for each is not known."""
    numbers, merges = list(rows), [area for area in merges if area.left in rows.get(area.top, ())]
    for area in merges:
        for number in numbers[bisect_left(numbers, area.top) : bisect_right(numbers, area.bottom)]:
            rows[number][area.left] = rows[area.top][area.left]
    if across := [area for area in merges if area.right > area.left]:
        note(f"{source}: the cells {across[0]} are merged across columns. Only the first column holds the value.")
