"""What a text file's first lines say: its dialect, and which columns look like plain numbers."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

from treecli.io.cells.dates import parse_date
from treecli.io.cells.markers import Markers
from treecli.io.cells.numerals import OTHER_MARK, PLAIN, look_alikes, parse_number
from treecli.io.column_names import with_line_feeds
from treecli.io.csv.records import CsvDialect
from treecli.io.options import WHITESPACE, ReadOptions
from treecli.io.structure.header_search import TableLayout
from treecli.io.structure.row_profile import filled_width
from treecli.io.table import SourceHints

WHOLE = ""  # in place of a decimal mark: a column of whole numbers, in a file whose mark is still open

_SEPARATORS = "\t;|,"  # a comma turns up inside cells most often, so it loses a tie
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t -!#-~])"?[,;\t ]*[\r\n]+', re.IGNORECASE)
_GAP_BETWEEN_NUMBERS = re.compile(r"\d\.? {2,}-?[\d.]+ {2,}-?\d")


@dataclass(frozen=True)
class Head:
    """The first lines, as one dialect would split them."""

    dialect: CsvDialect
    layout: TableLayout
    skipped: int

    @property
    def lines_above_data(self) -> int:
        return max(self.layout.lines_above_data, self.skipped)

    @property
    def is_table(self) -> bool:
        return len(self.layout.titles) > 1

    @property
    def is_settled(self) -> bool:
        """Whether more lines are unlikely to change it."""
        return self.layout.has_needed and any(len(cells) == len(self.layout.titles) for cells in self.layout.sample)


def read_head(lines: list[bytes], options: ReadOptions, needed: SourceHints) -> Head | None:
    """The dialect and header that best fit `lines`, which follow any that `skip_rows` drops. None with no record."""
    skipped, given = options.skip_rows or 0, options.sep
    if lines and (declared := _SEPARATOR_LINE.fullmatch(lines[0].removeprefix(b"\xef\xbb\xbf"))):
        given, lines, skipped = given or declared[1].decode(), lines[1:], skipped + 1
    data = b"".join(lines)

    def split(separators: Collection[str]) -> list[Head]:
        dialects = [CsvDialect(mark, options) for mark in separators if mark not in (options.quote, options.escape)]
        return [head for dialect in dialects if (head := _split(lines, skipped, dialect, needed))]

    if given:
        return next(iter(split([given])), None)
    tables = [head for head in split([mark for mark in _SEPARATORS if mark.encode() in data]) if head.is_table]
    if options.no_header and options.decimal == ",":
        tables = [head for head in tables if head.dialect.separator != ","]
    best = max(tables, key=_fit, default=None) or _one_column(split(_SEPARATORS[::-1]))
    if best is None:
        return None
    has_gaps = all(_GAP_BETWEEN_NUMBERS.search("\t".join(cells)) for cells in best.layout.sample or [[]])
    if best.layout.has_needed and (tables or (needed.names and not needed.training)) and not has_gaps:
        return best
    for spaced in filter(_is_lined_up, split([WHITESPACE])):
        fits = spaced.layout.has_needed and spaced.layout.agreeing == spaced.layout.rows
        # A comma may be a decimal mark. But tabs from the first line on are the separator, and may part empty cells.
        is_tabbed = best.dialect.separator == "\t" and len(best.layout.records[0]) > 1 and not has_gaps
        if not tables or (fits and not is_tabbed):
            return spaced
    return best


def _harmless(comment: bytes, dialect: CsvDialect) -> bytes:
    """A comment line with any unclosed quote blanked, so that it does not take in the lines below."""
    quote = dialect.quote.encode()
    is_open = (
        quote
        and quote in comment
        and comment.startswith((b"# ", b"##"))
        and not dialect.scan(comment + b"\n", 1).bytes_used
    )
    return comment.replace(quote, b" ") if is_open else comment


def _split(lines: list[bytes], skipped: int, dialect: CsvDialect, needed: SourceHints) -> Head | None:
    comments = [_harmless(line, dialect) for line in takewhile(lambda line: line.startswith(b"#"), lines)]
    records = dialect.scan(b"".join([*comments, *lines[len(comments) :], b"\n"]), skipped + 1)
    numbered = [
        ([*map(with_line_feeds, cells)] if records.shapes["lines"][at] > 1 else cells, line)
        for at, line in enumerate(records.last_lines.tolist())
        if filled_width(cells := records.cells(at))
    ]
    if not numbered:
        return None
    rows, ends = (list(part) for part in zip(*numbered, strict=True))
    spaced = dialect.separator in (WHITESPACE, " ")
    return Head(dialect, TableLayout(rows, ends, dialect.options, needed, spaced=spaced), skipped)


def _fit(head: Head) -> tuple[int, ...]:
    layout = head.layout
    is_as_wanted = layout.has_needed and not layout.options.no_header and 2 * layout.agreeing > layout.rows
    return is_as_wanted, layout.agreeing, layout.agreeing - layout.rows, -layout.start, not layout.has_row_names


def _one_column(heads: list[Head]) -> Head | None:
    """For a file of one column, a dialect whose separator cuts no cell, such as 1,5, in two."""
    whole = [head for head in heads if max(map(filled_width, head.layout.records)) <= 1]
    return next(iter(whole or heads), None)


def _is_lined_up(head: Head) -> bool:
    widths = list(map(len, head.layout.sample))
    usual = max(set(widths), key=widths.count, default=0)
    fits_all = head.layout.agreeing == head.layout.rows
    return (
        usual > 1
        and head.is_table
        and (fits_all or (bool(head.layout.needed.names) and 2 * widths.count(usual) > len(widths)))
    )


def plain_number_columns(head: Head, columns: list[str], names: Collection[str], markers: Markers) -> dict[str, str]:
    """Of `names`, those that start with numbers, nearly all of them plain, each with its decimal mark, or WHOLE."""
    options = head.dialect.options
    rows = [cells for cells in head.layout.sample[: 5 + 100_000 // len(columns)] if len(cells) >= len(columns)]
    known = options.decimal or ("." if head.dialect.separator == "," else None)
    found = {}
    for name, column in zip(columns, zip(*rows, strict=False), strict=False):
        texts = [text for cell in column if not markers.missing_among_numbers(text := cell.strip())]
        if name not in names or (
            options.date_format and texts and not math.isnan(parse_date(texts[0], options.date_format))
        ):
            continue
        marks = [mark for mark in known or ".," if _are_mostly_plain(texts, mark)]
        if len(marks) == 2:
            found[name] = WHOLE
        elif marks and (known or any(math.isnan(parse_number(text, OTHER_MARK[marks[0]])) for text in texts)):
            found[name] = marks[0]
        if marks and look_alikes(set(texts), marks[0]):  # only their text tells 3.1 from 3.10
            found.pop(name, None)
    return found


def _are_mostly_plain(texts: list[str], decimal: str) -> bool:
    others = [text for text in texts if not PLAIN[decimal].fullmatch(text)]
    return 10 * len(others) <= len(texts) and not any(math.isnan(parse_number(text, decimal)) for text in others)
