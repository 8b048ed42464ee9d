"""The sheets of an OpenDocument file, streamed. The libraries for it hold every sheet whole, or drop formats."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from xml.etree.ElementTree import Element, iterparse

from treecli.io.workbook.archive import Archive, has_password, too_large
from treecli.io.workbook.sheet import ERROR, Area, Percent, Sheet, SheetRow

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text", "style")
)
_LIBREOFFICE_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_DURATION = re.compile(r"(-)?P(?:(\d{1,6})D)?T?(?:(\d{1,8})H)?(?:(\d{1,9})M)?(?:([\d.]{1,20})S)?")
_BLANKS = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_MOST_REPEATED_CELLS = 2_000_000  # beyond a hundred for each that is written out


class Ods:
    def __init__(self, archive: Archive, as_shown: bool) -> None:
        self._archive, self._as_shown = archive, as_shown
        if "META-INF/manifest.xml" in archive and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise has_password(archive.source)

    def sheets(self) -> Iterator[Sheet]:
        hidden = set()
        with self._archive.open("content.xml") as stream:
            events = iterparse(stream, ("start", "end"))
            for event, element in events:
                if event == "start" and element.tag == f"{_TABLE}table":
                    sheet = Sheet(element.get(f"{_TABLE}name", ""), element.get(f"{_TABLE}style-name") not in hidden)
                    sheet.rows = self._rows(events, element, sheet)
                    yield sheet
                elif event == "end" and element.tag == f"{_STYLE}style":
                    if any(part.get(f"{_TABLE}display") == "false" for part in element):
                        hidden.add(element.get(f"{_STYLE}name"))
                elif event == "end" and element.tag == f"{_TABLE}table-row":  # of a sheet that was passed over
                    element.clear()

    def _rows(
        self, events: Iterator[tuple[str, Element]], table: Element, sheet: Sheet
    ) -> Iterator[tuple[int, SheetRow]]:
        number, allowance, row_tag = 1, _MOST_REPEATED_CELLS, f"{_TABLE}table-row"
        for event, element in events:
            if element is table:
                return
            if event == "start" or element.tag != row_tag:
                continue
            repeats, row, column = int(element.get(f"{_TABLE}number-rows-repeated", 1)), {}, 1
            for cell in element:
                width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                if (value := self._value(cell)) is not None:
                    if (allowance := allowance + 100 - width * repeats) < 0:
                        raise too_large(self._archive.source)
                    row.update(dict.fromkeys(range(column, column + width), value))
                    across, down = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("columns", "rows"))
                    if across * down > 1:
                        sheet.merges.append(Area(column, number, column + across - 1, number + down - 1))
                column += width
            element.clear()
            yield from ((number + at, row.copy()) for at in range(repeats if row else 0))
            number += repeats

    def _value(self, cell: Element) -> object:
        kind = cell.get(f"{_OFFICE}value-type")
        if cell.get(_LIBREOFFICE_TYPE) == "error":
            return ERROR
        if kind in ("float", "currency", "percentage"):
            number = float(cell.attrib[f"{_OFFICE}value"])
            return Percent.of(number) if kind == "percentage" and self._as_shown else number
        if kind == "boolean":
            return cell.get(f"{_OFFICE}boolean-value", "").lower() in ("true", "1")
        with suppress(ValueError):  # then the text that it shows is all there is
            if kind == "date":
                return datetime.fromisoformat(cell.attrib[f"{_OFFICE}date-value"]).replace(tzinfo=None)
            if kind == "time":
                span = _duration(cell.attrib[f"{_OFFICE}time-value"])
                return span if span.days else (datetime.min + span).time()
        text = cell.get(f"{_OFFICE}string-value") or "\n".join(map(_text, cell.iterfind(f"{_TEXT}p")))
        return text if text.strip() else None


def _duration(text: str) -> timedelta:
    """A duration from ISO 8601's form, such as -PT36H30M00.5S."""
    if not (found := _DURATION.fullmatch(text)):
        raise ValueError(text)
    days, hours, minutes, seconds = map(float, found.groups("0")[1:])
    return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds) * (-1 if found[1] else 1)


def _text(element: Element) -> str:
    """Runs of spaces, tabs and line ends are elements of their own."""
    blanks = _BLANKS.get(element.tag, "") * min(int(element.get(f"{_TEXT}c", 1)), 1000)
    return blanks + (element.text or "") + "".join(_text(child) + (child.tail or "") for child in element)
