"""The one way in for rows, whether they come from files, stdin or a DataFrame."""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

from treecli.common.input_files import files_of, passed_over
from treecli.common.messages import Note, TreecliError, UsageError, counted, missing_package, some, spell
from treecli.io.csv.reader import CsvFile
from treecli.io.formats import PARQUET, WORKBOOK
from treecli.io.frames.conversion import as_pandas
from treecli.io.frames.reader import Frame
from treecli.io.held_pipe import HeldPipe
from treecli.io.options import Data, ReadOptions
from treecli.io.several_files import SeveralFiles, names_needed_key
from treecli.io.table import Source, SourceHints
from treecli.io.table_file import TableFile

_PACKING = 25  # times smaller that a table seldom gets by compression


@contextmanager
def open_source(data: Data, options: ReadOptions, needed: SourceHints, note: Note) -> Iterator[Source]:
    if (frame := as_pandas(data)) is not None:
        yield Frame(frame).without_totals(note) if needed.as_shown and not needed.every_row else Frame(frame)
        return
    given, paths = _given_paths(data), list(files_of(data))
    if given == paths and len(paths) == 1 and not names_needed_key(paths[0], needed):
        with _open_file(paths[0], needed, options=options, note=note) as source:
            yield source
        return
    if any(path == "-" or (os.path.exists(path) and not os.path.isfile(path)) for path in paths):
        raise UsageError("A pipe cannot be one of several files. Save its rows first.")
    name = given[0] if len(given) == 1 else f"the table of {counted(len(paths), 'file')}"
    if others := [other for path in given for other in passed_over(path)]:
        note(f"{name}: passed over {some(others)}, which {'is' if len(others) == 1 else 'are'} not named like a table.")
    yield SeveralFiles(name, paths, needed, partial(_open_file, options=options, note=cache(note)))


def _given_paths(data: Data) -> list[str]:
    given: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    if not given or not all(isinstance(path, str | os.PathLike) for path in given):
        raise UsageError(f"Give a DataFrame or the path of a table's file or folder, not a {type(data).__name__}.")
    for path in given:
        if os.path.isdir(os.path.join(path, "_delta_log")):
            raise TreecliError(f"{path} is a Delta table, whose files hold deleted rows too. Export it as Parquet.")
    return list(map(os.fsdecode, given))


@contextmanager
def _open_file(path: str, needed: SourceHints, options: ReadOptions, note: Note) -> Iterator[Source]:
    with ExitStack() as files:
        file = TableFile(path, options, rereadable=needed.training)
        opened = file.open(files)
        if opened.format == WORKBOOK:
            from treecli.io.workbook.reader import read_sheet

            sheet = read_sheet(file, opened.seekable(), needed, note)
            yield sheet.without_totals(note) if needed.as_shown else sheet
            return
        if options.range is not None and needed.training:
            raise UsageError(f"{spell('range')} is for a workbook, and {file.name} is none. See {spell('skip_rows')}.")
        if options.range is not None:
            note(f"{file.name} is no workbook, so all of it is read, and not only the {spell('range')}.")
        if opened.format != PARQUET:
            yield CsvFile(file, opened, needed, note, files)
            return
        try:
            from treecli.io.parquet.reader import ParquetFile
        except ImportError:
            raise TreecliError(missing_package("pyarrow", f"{file.name} is a Parquet file, and reading it")) from None
        yield ParquetFile(file, opened.seekable(), needed, note)


def rereadable(data: Data, options: ReadOptions) -> Data:
    """The same data in a form that can be opened several times. A pipe's bytes are then held."""
    if (frame := as_pandas(data)) is not None:
        return frame
    first, *others = _given_paths(data)
    return data if others or [first] != list(files_of(data)) else TableFile(first, options, rereadable=True).path


def check_readable(data: Data, options: ReadOptions) -> None:
    """Fail now, not after a long read of another table. A pipe can be read only once, so it waits."""
    if (frame := as_pandas(data)) is not None:
        Frame(frame)
        return
    for path in _given_paths(data):
        if path != "-" and (os.path.isfile(path) or not os.path.exists(path)):
            with ExitStack() as files:
                TableFile(path, options, rereadable=False).open(files)


def file_size(path: str) -> int:
    return path.size if isinstance(path, HeldPipe) else os.path.getsize(path)


def most_text_bytes(path: str, options: ReadOptions) -> float:
    """About the most that a file's rows would take as CSV, told at a glance. 0 if they can only be read whole."""
    if not (isinstance(path, HeldPipe) or os.path.isfile(path)):
        return 0
    with ExitStack() as files:
        opened = TableFile(path, options, rereadable=False).open(files)
    return {WORKBOOK: 0, PARQUET: math.inf}.get(opened.format, file_size(path) * (_PACKING if opened.is_packed else 1))
