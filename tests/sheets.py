"""Workbooks to test on."""

import zipfile
from datetime import date, datetime, time
from typing import NamedTuple

import xlsxwriter

FORMATS = {date: "dd/mm/yyyy", datetime: "d mmm yy hh:mm", time: "hh:mm"}
ROWS = [["x", "y"], [1.5, "a"], [2.5, "b"]]


class ShowDocument(NamedTuple):
    value: float
    format: str


class Formula(NamedTuple):
    text: str
    result: object


def workbook(rows=ROWS, merges=(), options=None, more=lambda sheet: None, **other_sheets):
    """`more` is given the sheet of `rows`, to add to."""
    with xlsxwriter.Workbook("data.xlsx", options) as book:
        for name, cells in (other_sheets | {"Table": rows}).items():
            sheet = book.add_worksheet(name)
            if name == "Hidden":
                sheet.hide()
            else:
                sheet.activate()
            for merge in merges:
                sheet.merge_range(merge, "")
            for at, row in enumerate(cells):
                for column, cell in enumerate(row):
                    if isinstance(cell, Formula):
                        sheet.write_formula(at, column, cell.text, None, cell.result)
                    else:
                        value, code = (
                            cell if isinstance(cell, ShowDocument) else (cell, FORMATS.get(type(cell), "General"))
                        )
                        sheet.write(at, column, value, book.add_format({"num_format": code}))
        more(sheet)
    return "data.xlsx"


def repacked(path, change):
    """`change` gives a member's new name and bytes."""
    with zipfile.ZipFile(path) as old:
        members = [change(name, old.read(name)) for name in old.namelist()]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in members:
            new.writestr(name, content)
    return path
