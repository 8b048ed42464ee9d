"""The one way in for rows, whether they come from a path, stdin or a DataFrame."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager

import pandas as pd

from treecli.errors import TreecliError, UsageError, missing_extra
from treecli.io.csv_file import CsvFile
from treecli.io.formats import PARQUET, WORKBOOK
from treecli.io.frame import Frame
from treecli.io.layout import Needs
from treecli.io.options import ReadOptions
from treecli.io.table import Source
from treecli.io.table_file import TableFile
from treecli.words import Note

Data = pd.DataFrame | str | os.PathLike[str]


@contextmanager
def open_source(
    data: Data, options: ReadOptions, needed: Collection[str], note: Note, training: bool = False
) -> Iterator[Source]:
    if isinstance(data, pd.DataFrame):
        yield Frame(data)
    elif isinstance(data, str | os.PathLike):
        with ExitStack() as files:
            file = TableFile(os.fsdecode(data), options, rereadable=training)
            yield _source_of(file, Needs(list(needed), training), note, files)
    else:
        raise UsageError(f"Give a pandas DataFrame or the path of a table's file, not a {type(data).__name__}.")


def _source_of(file: TableFile, needed: Needs, note: Note, files: ExitStack) -> Source:
    opened = file.open(files)
    if opened.format == WORKBOOK:
        from treecli.io.workbook import read_sheet

        return read_sheet(file, opened.seekable(), needed, note)
    if opened.format == PARQUET:
        try:
            from treecli.io.parquet import ParquetFile
        except ImportError:
            raise TreecliError(missing_extra("parquet", f"{file.name} is a Parquet file, and reading it")) from None
        return ParquetFile(file, opened.seekable())
    return CsvFile(file, opened, needed, note, files)


def check_readable(data: Data, options: ReadOptions) -> None:
    """Fail now, not after a long read of another table. A pipe can be read only once, so it waits."""
    if not isinstance(data, str | os.PathLike):
        with open_source(data, options, [], lambda _: None):
            pass
    elif data != "-" and (os.path.isfile(data) or not os.path.exists(data)):
        with ExitStack() as files:
            TableFile(os.fsdecode(data), options, rereadable=False).open(files)
