"""Several files as one table, with a column for each `key=value` in their folders' names."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import PurePath
from urllib.parse import unquote

import numpy as np

from treecli.common.messages import NoRows, TreecliError, some
from treecli.io.column_names import Header, fold
from treecli.io.joining import joined_tables
from treecli.io.table import LINES_IN_A_FILE, Cells, ColumnRequest, Source, SourceHints, Table

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"

Opener = Callable[[str, SourceHints], AbstractContextManager[Source]]


def partition_of(path: str) -> dict[str, str]:
    pairs = (folder.partition("=") for folder in PurePath(path).parent.parts)
    return {unquote(key): "" if value == _NO_VALUE else unquote(value) for key, mark, value in pairs if key and mark}


def names_needed_key(path: str, needed: SourceHints) -> bool:
    return not set(map(fold, needed.names)).isdisjoint(map(fold, partition_of(path)))


class SeveralFiles:
    """A source that opens only one of its files at a time, as a folder may hold thousands."""

    def __init__(self, name: str, paths: Sequence[str], needed: SourceHints, opener: Opener) -> None:
        if not paths:
            raise TreecliError(f"{name} has no CSV, Excel or Parquet file.")
        if len({os.path.realpath(path) for path in paths}) < len(paths):
            raise TreecliError(f"{name}: a file is given twice, so its rows would count twice.")
        self._name, self._paths, self._partitions = name, paths, list(map(partition_of, paths))
        wanted, keys = set(map(fold, needed.names)), dict.fromkeys(key for one in self._partitions for key in one)
        # A folder that all the files are in tells nothing about their rows.
        self._keys = [key for key in keys if fold(key) in wanted or len({one.get(key) for one in self._partitions}) > 1]
        own = replace(needed, names=[name for name in needed.names if fold(name) not in map(fold, keys)])
        self._open: Callable[[str], AbstractContextManager[Source]] = lambda path: opener(path, own)
        self._first, first = self._first_header()
        self._stored, self._keys = first.names, [key for key in self._keys if first.find(key) is None]
        self.header = Header(name, [*first.cells, *self._keys], first.advice, first.left_out)

    def _first_header(self) -> tuple[str, Header]:
        for path in self._paths:
            with suppress(NoRows), self._open(path) as source:
                return path, source.header
        raise NoRows(f"{self._name} has no rows.")

    @contextmanager
    def _checked(self, path: str) -> Iterator[Source]:
        with self._open(path) as source:
            lacking = [name for name in self._stored if name not in source.header.positions]
            extra = [name for name in source.header.names if name not in self.header.positions]
            if lacking or extra:
                faults = [f"{verb} {some(names)}" for verb, names in (("lacks", lacking), ("adds", extra)) if names]
                raise TreecliError(
                    f"{path} has other columns than {self._first}: it {' and '.join(faults)}. "
                    "The files of one table must all have the same."
                )
            yield source

    def _tables(
        self, request: ColumnRequest, read: Callable[[Source, ColumnRequest], Iterator[Table]]
    ) -> Iterator[Table]:
        keys = [key for key in self._keys if key in request.columns]
        own = replace(
            request,
            columns=[name for name in request.columns if name not in keys],
            numbers={name: mark for name, mark in request.numbers.items() if name not in keys},
        )
        rows = 0
        for number in [request.span.file] if request.span else range(len(self._paths)):
            path, partition = self._paths[number], self._partitions[number]
            with suppress(NoRows), self._checked(path) as source:
                for table in read(source, own):
                    added = {key: Cells([partition.get(key, "")], np.zeros(table.rows, np.intp)) for key in keys}
                    lines, rows = table.lines + number * LINES_IN_A_FILE, rows + table.rows
                    yield replace(
                        table, source=self._name, columns=table.columns | added, lines=lines, files=self._paths
                    )
        if not rows and not request.span:
            raise NoRows(f"{self._name} has a header but no data rows.")

    def blocks(self, request: ColumnRequest) -> Iterator[Table]:
        return self._tables(request, lambda source, own: source.blocks(own))

    def for_training(self, request: ColumnRequest, target: str | None) -> ColumnRequest:
        stored = replace(request, columns=[name for name in request.columns if name not in self._keys])
        with self._open(self._first) as source:
            return replace(source.for_training(stored, target), columns=request.columns)

    def read_for_training(self, request: ColumnRequest, target: str | None, jobs: int | None) -> Table:
        def read(source: Source, own: ColumnRequest) -> Iterator[Table]:
            yield source.read_for_training(own, target if target in own.columns else None, jobs)

        tables = list(self._tables(request, read))
        names = [name for name in request.columns if all(name in table.columns for table in tables)]
        # Text is what a column's types have in common, where they differ between the files.
        mixed = [name for name in names if len({type(table.columns[name]) for table in tables}) > 1]
        as_text = ColumnRequest(mixed, texts=mixed, markers=request.markers)
        for table, texts in zip(tables, self._tables(as_text, read) if mixed else (), strict=False):
            table.columns.update(texts.columns)
        return joined_tables(tables, names)
