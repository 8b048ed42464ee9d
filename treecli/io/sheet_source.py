"""What calamine does not tell: it gives an error cell as an empty one, and a formula as its last saved result."""

import posixpath
import re
from typing import IO, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

ERRORS = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!"}

_XLSX_FORMULA = re.compile(rb"(?:</f>|<f [^>]*/>)(?:<v>([^<]*))?")
_XLS_SHEET_START = re.compile(rb"\x09\x08\x10\0\0\x06[\x10\x20\x40]\0")  # a BOF record
_XLS_ERROR = re.compile(rb"(?s)\x05\x02\x08\0.{7}\x01|\x06\0.{8}\x02\0.\0{3}\xff\xff")  # a BoolErr or Formula record


class Unseen(NamedTuple):
    errors: int = 0
    uncomputed: bool = False  # a program wrote the formulas, with no result or with 0


def unseen_cells(stream: IO[bytes], sheet: int) -> Unseen:
    """`sheet` counts from 0."""
    stream.seek(0)
    if stream.read(2) != b"PK":
        return Unseen(len(_XLS_ERROR.findall(_part(_XLS_SHEET_START.split(stream.read()), sheet))))
    with ZipFile(stream) as archive:
        names = archive.namelist()
        if "content.xml" in names:
            return Unseen(
                _part(archive.read("content.xml").split(b"<table:table "), sheet).count(b':value-type="error"')
            )
        if "xl/workbook.xml" not in names or (part := _xlsx_part(archive, sheet)) not in names:
            return Unseen()
        text = archive.read(part)
        results = set(_XLSX_FORMULA.findall(text))
        asks_for_results = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        return Unseen(text.count(b' t="e"'), asks_for_results and bool(results) and results <= {b"", b"0"})


def _part(pieces: list[bytes], sheet: int) -> bytes:
    return b"".join(pieces[sheet + 1 : sheet + 2])


def _xlsx_part(archive: ZipFile, sheet: int) -> str:
    listed = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall(".//{*}sheet")[sheet]
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {relation.get("Id"): relation.get("Target", "") for relation in relations}
    target = next(targets[value] for name, value in listed.items() if name.endswith("}id"))
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")
