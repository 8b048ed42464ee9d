"""Building the DataFrame that `predict_frame` or `forecast` returns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from treecli.common.arrays import Ints
from treecli.io.table import Cells, Results

DataFrame = pd.DataFrame  # for annotations in layers that do not import pandas


def as_frame(
    titles: Sequence[str],
    blocks: Sequence[tuple[Ints, Sequence[Results]]],
    source: object,
    kept: Mapping[int, int],
    keeps_index: bool,
) -> pd.DataFrame:
    """A block is row numbers from 1, and columns. `kept` says where those that were copied stand in the source."""
    columns = [_joined(parts) for parts in zip(*(columns for _, columns in blocks), strict=True)]
    if isinstance(source, pd.DataFrame):
        rows = np.concatenate([numbers for numbers, _ in blocks]) - 1
        for at, position in kept.items():  # with their own types
            columns[at] = source.iloc[:, position].take(rows).reset_index(drop=True)
    frame = pd.concat(columns, axis=1).set_axis(list(titles), axis=1)
    return frame.set_axis(source.index) if isinstance(source, pd.DataFrame) and keeps_index else frame


def with_dates(columns: Mapping[str, Results], dates: str | None) -> pd.DataFrame:
    """`dates` names a column of ISO texts, to be given their type."""
    frame = pd.DataFrame({name: _joined([column]) for name, column in columns.items()})
    return frame if dates is None else frame.assign(**{dates: pd.to_datetime(frame[dates], format="ISO8601")})


def _joined(parts: Sequence[Results]) -> "pd.Series[Any]":
    return pd.Series(np.concatenate(list(map(_values, parts)))).infer_objects()


def _values(column: Results) -> Any:
    if not isinstance(column, Cells):
        return column
    return np.array(column.originals or [text or np.nan for text in column.raw], object)[column.codes]
