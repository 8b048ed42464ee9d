"""The sheets of an .xlsx file.

openpyxl reads the package's relationships, number formats, dates and declared tables. The cells are walked here: its
own reader fills out every row to the sheet's width, and refuses a whole workbook over a style that it does not know.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import Element, fromstring, iterparse

from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_ISO8601
from openpyxl.utils.escape import unescape

from treecli.common.messages import TreecliError
from treecli.io.workbook.archive import Archive
from treecli.io.workbook.number_formats import FormatReader, number_reader
from treecli.io.workbook.sheet import ERROR, Area, DeclaredTable, Sheet, SheetRow

_TRUE = ("1", "true")


class Xlsx:
    def __init__(self, archive: Archive, as_shown: bool) -> None:
        self._archive, self._as_shown = archive, as_shown
        self._part = next(iter(self._related("", "officeDocument").values()), "xl/workbook.xml")
        if self._part.endswith(".bin"):
            raise TreecliError(f"{archive.source} is an .xlsb workbook, which treecli does not read. Save it as .xlsx.")
        self._book = fromstring(archive.read(self._part))

    def _related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that a part refers to, by their ids."""
        path = get_rels_path(part)
        relations = get_dependents(self._archive, path) if path in self._archive else []
        return {one.Id: one.target for one in relations if one.Type.endswith(f"/{kind}")}

    def _has_setting(self, element: str, name: str) -> bool:
        return any(found.get(name) in _TRUE for found in self._book.iterfind(f"{{*}}{element}"))

    @cached_property
    def _strings(self) -> list[str]:
        parts = self._related(self._part, "sharedStrings").values()
        return [_text(item) for part in parts if part in self._archive for item in self._elements(part, "}si")]

    @cached_property
    def _readers(self) -> dict[str, FormatReader]:
        """How to read a number, for each style that a cell may have."""
        epoch = MAC_EPOCH if self._has_setting("workbookPr", "date1904") else WINDOWS_EPOCH
        readers = {}
        for part in filter(self._archive.__contains__, self._related(self._part, "styles").values()):
            styles = fromstring(self._archive.read(part))
            own = {int(one.attrib["numFmtId"]): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/*")}
            for at, style in enumerate(styles.iterfind("{*}cellXfs/*")):
                readers[str(at)] = number_reader(int(style.get("numFmtId", 0)), own, epoch, self._as_shown)
        return readers

    def _elements(self, part: str, *tags: str) -> Iterator[Element]:
        """Each is emptied once it has been used."""
        with self._archive.open(part) as stream:
            for _, element in iterparse(stream):
                if element.tag.endswith(tags):
                    yield element
                    element.clear()

    def sheets(self) -> Iterator[Sheet]:
        parts = self._related(self._part, "worksheet")
        for listed in self._book.iterfind("{*}sheets/*"):
            sheet = Sheet(unescape(listed.attrib["name"]), listed.get("state", "visible") == "visible")
            if part := next((parts.get(value) for name, value in listed.items() if name.endswith("}id")), None):
                sheet.rows = self._rows(part, sheet)
            yield sheet

    def _rows(self, part: str, sheet: Sheet) -> Iterator[tuple[int, SheetRow]]:
        for table in (fromstring(self._archive.read(one)) for one in self._related(part, "table").values()):
            name, has_totals = table.get("displayName", ""), table.get("totalsRowCount", "0") != "0"
            sheet.tables.append(DeclaredTable(name, _area(table), has_totals))
        number, results = 0, set[Any]()
        for element in self._elements(part, "}row", "}mergeCell"):
            if element.tag.endswith("}mergeCell"):
                sheet.merges.append(_area(element))
                continue
            number = int(element.get("r", number + 1))
            if row := self._cells(element, results):
                yield number, row
        sheet.is_uncomputed = bool(results) and results <= {None, "", "0"}
        sheet.is_uncomputed &= self._has_setting("calcPr", "fullCalcOnLoad")

    def _cells(self, row: Element, results: set[Any]) -> SheetRow:
        """Adds to `results` what formulas gave, until some have given more than 0."""
        cells, column, readers = {}, 0, self._readers
        value_tag, formula_tag = (row.tag.removesuffix("row") + name for name in "vf")
        for cell in row:
            place, kind, text = cell.get("r"), cell.get("t", "n"), cell.findtext(value_tag)
            column = column_index_from_string(place.rstrip("0123456789")) if place else column + 1
            if len(results) < 4 and cell.find(formula_tag) is not None:
                results.add(text)
            if kind == "n":
                if text:
                    cells[column] = readers.get(cell.get("s", "0"), float)(float(text))
            elif (value := self._value(cell, kind, text or "")) != "" and not str(value).isspace():
                cells[column] = value
        return cells

    def _value(self, cell: Element, kind: str, text: str) -> object:
        if kind == "inlineStr":
            return "".join(map(_text, cell.iterfind("{*}is"))) or text
        if not text or kind == "str":
            return unescape(text)
        if kind == "s":
            return self._strings[int(text)]
        return text in _TRUE if kind == "b" else from_ISO8601(text) if kind == "d" else ERROR


def _text(item: Element) -> str:
    """The characters of plain or rich text, without the hints on how to pronounce Japanese."""
    runs = (run if run.tag.endswith("}t") else run.find("{*}t") for run in item if run.tag.endswith(("}t", "}r")))
    return str(unescape("".join(run.text or "" for run in runs if run is not None)))


def _area(element: Element) -> Area:
    return Area(*(edge or 1 for edge in range_boundaries(element.attrib["ref"])))
