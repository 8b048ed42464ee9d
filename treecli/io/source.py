"""The one way in for rows, whether they come from a path, stdin or a DataFrame."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager

import pandas as pd

from treecli.errors import UsageError
from treecli.io.csv_file import CsvFile
from treecli.io.frame import Frame
from treecli.io.head import Needs
from treecli.io.options import ReadOptions
from treecli.io.stream import TextSource
from treecli.io.table import Source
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
            source = TextSource(os.fspath(data), options.encoding, rereadable=training)
            yield CsvFile(source, options, Needs(list(needed), may_stand_alone=not training), note, files)
    else:
        raise UsageError(f"Give a pandas DataFrame or the path of a CSV file, not a {type(data).__name__}.")


def check_readable(data: Data, options: ReadOptions) -> None:
    """Fail now, not after a long fit, on a file that will be needed. A pipe can be read only once, so it waits."""
    if not isinstance(data, str | os.PathLike) or (data != "-" and (os.path.isfile(data) or not os.path.exists(data))):
        with open_source(data, options, [], lambda _: None):
            pass
