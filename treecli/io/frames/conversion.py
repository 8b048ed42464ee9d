"""polars' and Arrow's tables as pandas', with their columns' types. polars' own conversion would need pyarrow."""

import sys
from typing import Any

import pandas as pd


def as_pandas(data: Any) -> pd.DataFrame | None:
    """A table of pandas, polars or Arrow as a pandas DataFrame. None for anything else."""
    if isinstance(data, pd.DataFrame):
        return data
    polars, arrow = map(sys.modules.get, ("polars", "pyarrow"))  # a caller who has such a table has imported it
    if arrow and isinstance(data, arrow.Table):
        return pd.DataFrame(data.to_pandas())
    if not polars or not isinstance(data, polars.DataFrame | polars.LazyFrame):
        return None
    frame = data.collect() if isinstance(data, polars.LazyFrame) else data
    columns = {column.name: _series(column, polars) for column in frame.iter_columns()}
    return pd.DataFrame(columns, index=pd.RangeIndex(frame.height), copy=False)


def _series(column: Any, polars: Any) -> "pd.Series[Any]":
    kind = column.dtype
    if kind in (polars.Categorical, polars.Enum):
        return pd.Series(column.cast(polars.String).to_numpy(), dtype="category")
    if str(kind).endswith("Int128"):  # which NumPy lacks
        return pd.Series(column.to_list(), dtype=object)
    if kind.is_integer() and column.has_nulls():  # as floats, long codes would lose their last digits
        return pd.Series(pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy()))
    if kind == polars.Date:
        column = column.cast(polars.Datetime("us"))
    if not (kind.is_numeric() or kind in (polars.Date, polars.Datetime, polars.Duration)):
        return pd.Series(column.to_list(), dtype=object)
    values: pd.Series[Any] = pd.Series(column.to_numpy())
    zone = getattr(kind, "time_zone", None)
    return values.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else values
