"""Results as a workbook or a Parquet file, in which each column has a type and text is never a formula."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime
from importlib.util import find_spec
from pathlib import PurePath
from typing import Any, BinaryIO

import numpy as np

from treecli.common.messages import TreecliError, UsageError, missing_package, quoted, spell
from treecli.io.cells.markers import Markers
from treecli.io.cells.numerals import look_alikes
from treecli.io.table import Cells, Results

Writer = Callable[[BinaryIO, Sequence[str], Iterable[Sequence[Results]]], None]  # with titles, and blocks of columns

_NOT_WRITTEN = re.compile(
    r"\.(?:xls[bm]?|xlt[xm]?|ods|tsv|tab|pq|feather|arrow|ipc|orc|avro|json|jsonl|ndjson|xml|html?|md|pdf|docx?|sql"
    r"|db|sqlite3?|duckdb|pkl|pickle|joblib|np[yz]|h5|hdf5?|mat|rds|rdata|dta|sav|sas7bdat|arff|png|svg|onnx|ya?ml"
    r"|gz|bz2|xz|zst|lz4|zip|7z|tar|tgz)"
)
_EXACT_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})|-?(?:0|[1-9]\d*)\.\d+(?:[eE][-+]?\d\d?)?|-?\de-\d\d", re.ASCII)
_ISO_DATE = re.compile(r"(?:19|[2-9]\d)\d\d-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?)?", re.ASCII)
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = (1 << 20) - 1, 1 << 14, 32_767  # Excel's, under a header


def writer_for(name: str) -> Writer | None:
    """The writer for a file name's suffix. None means CSV."""
    suffix = PurePath(name).suffix.lower()
    if _NOT_WRITTEN.fullmatch(suffix):
        raise UsageError(
            f"Predictions are not written as {suffix}. Give {spell('path')} a .csv, .xlsx or .parquet file."
        )
    if suffix == ".parquet" and not find_spec("pyarrow"):
        raise TreecliError(missing_package("pyarrow", "Writing Parquet"))
    return {".xlsx": _write_workbook, ".parquet": _write_parquet}.get(suffix)


def _typed(parts: Sequence[Results]) -> Any:
    """An array of numbers, or of objects with None for an empty cell."""
    if not (texts := [part for part in parts if isinstance(part, Cells)]):
        return np.concatenate([part for part in parts if not isinstance(part, Cells)])
    cells = Cells.joined(texts)
    return np.array(_values(cells), object)[cells.codes]


def _values(cells: Cells) -> list[Any]:
    """Numbers or dates if all the cells plainly are, and nothing is lost by it. So 007 and 3.10 stay text."""
    missing = Markers().anywhere
    filled = {text for text in cells.texts if text not in missing}
    readers: list[Callable[[str], Any]] = []
    if filled and all(map(_EXACT_NUMBER.fullmatch, filled)) and not look_alikes(filled, "."):
        readers = [int, float]
    elif filled and all(map(_ISO_DATE.fullmatch, filled)):
        readers = [date.fromisoformat, datetime.fromisoformat]
    for read in readers:
        with suppress(ValueError):
            return [None if text in missing else read(text) for text in cells.texts]
    return [text or None for text in cells.raw]


def _write_parquet(file: BinaryIO, titles: Sequence[str], blocks: Iterable[Sequence[Results]]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = [pa.array(_typed(parts), from_pandas=True) for parts in zip(*blocks, strict=True)]
    columns = [column.cast(pa.string()) if pa.types.is_null(column.type) else column for column in columns]
    pq.write_table(pa.table(columns, list(titles)), file)


def _write_workbook(file: BinaryIO, titles: Sequence[str], blocks: Iterable[Sequence[Results]]) -> None:
    from xlsxwriter import Workbook

    held, rows = [], 0
    for block in blocks:
        held.append(block)
        rows += len(block[0].codes if isinstance(block[0], Cells) else block[0])
        if rows > _MOST_ROWS or len(titles) > _MOST_COLUMNS:
            raise _too_much(f"{_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns")
    columns = [_typed(parts).tolist() for parts in zip(*held, strict=True)]
    with Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Predictions")
        styles = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
        formats = {kind: book.add_format({"num_format": code}) for kind, code in styles.items()}
        for at, (title, values) in enumerate(zip(titles, columns, strict=True)):
            sheet.set_column(at, at, min(max(len(str(one)) for one in [title, *values[:100]]), 40) + 2)
            for row, value in enumerate([title, *values]):
                if isinstance(value, str) or value in (math.inf, -math.inf):
                    if len(str(value)) > _LONGEST_CELL:
                        raise _too_much(f"{_LONGEST_CELL:,} characters in a cell, and one in {quoted(title)} has more")
                    sheet.write_string(row, at, str(value))
                elif value is not None and value == value:
                    sheet.write(row, at, value, formats.get(type(value)))
        sheet.freeze_panes(1, 0)


def _too_much(limit: str) -> TreecliError:
    return TreecliError(f"A sheet holds at most {limit}. Write a .csv or .parquet file.")
