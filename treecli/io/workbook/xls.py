"""The sheets of an .xls file, by way of xlrd."""

import io
from collections.abc import Iterator
from functools import cache

import xlrd
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from treecli.io.workbook.archive import has_password
from treecli.io.workbook.number_formats import FormatReader, number_reader
from treecli.io.workbook.sheet import ERROR, Area, Sheet, SheetRow

_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")  # an .xlsx file with a password is wrapped as an .xls file is


class Xls:
    def __init__(self, source: str, content: bytes, as_shown: bool) -> None:
        try:
            self._book = xlrd.open_workbook(
                file_contents=content,
                logfile=io.StringIO(),
                formatting_info=True,
                on_demand=True,
                ragged_rows=True,
                ignore_workbook_corruption=True,  # many exporters leave a harmless fault in the container
            )
        except xlrd.XLRDError as error:
            if "encrypted" in str(error) or _ENCRYPTED in content:
                raise has_password(source) from None
            raise
        book, epoch = self._book, MAC_EPOCH if self._book.datemode else WINDOWS_EPOCH
        formats = {key: one.format_str for key, one in book.format_map.items()}

        @cache
        def reader(style: int) -> FormatReader:
            return number_reader(book.xf_list[style].format_key, formats, epoch, as_shown)

        self._reader = reader

    def sheets(self) -> Iterator[Sheet]:
        for at, name in enumerate(self._book.sheet_names()):
            sheet = Sheet(name, not self._book._sheet_visibility[at])  # the public field would load the sheet
            sheet.rows = self._rows(at, sheet)
            yield sheet
            self._book.unload_sheet(at)

    def _rows(self, at: int, sheet: Sheet) -> Iterator[tuple[int, SheetRow]]:
        loaded = self._book.sheet_by_index(at)
        sheet.merges = [Area(left + 1, top + 1, right, bottom) for top, bottom, left, right in loaded.merged_cells]
        for number in range(loaded.nrows):
            row: SheetRow = {}
            for column, cell in enumerate(loaded.row(number), 1):
                if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                    row[column] = self._reader(cell.xf_index)(cell.value)
                elif cell.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
                    row[column] = ERROR if cell.ctype == xlrd.XL_CELL_ERROR else bool(cell.value)
                elif cell.value.strip():
                    row[column] = cell.value
            if row:
                yield number + 1, row
