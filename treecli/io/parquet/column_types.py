"""Parquet's and Arrow's types as the values that a person sees in the column."""

import json
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from treecli.io.cells.dates import EARLIEST, LAST_MICROSECOND

_INTERVAL = np.dtype([("months", "<i4"), ("days", "<i4"), ("milliseconds", "<u4")])
_MICROSECONDS = {"day": 86_400_000_000, "s": 10**6, "ms": 1000, "us": 1}


def why_no_feature(field: Any) -> str | None:
    if field.name.startswith("__index_level_"):
        return "it is a saved row index"
    if _pandas_extension(field)[0] == "pandas.interval":
        return None
    return "it is nested" if pa.types.is_nested(getattr(field.type, "storage_type", field.type)) else None


def durations(intervals: Any) -> Any:
    """A month counts as 30 days, as it does in DuckDB and PostgreSQL."""
    stored = intervals.to_pylist()
    parts = np.frombuffer(b"".join(one or bytes(_INTERVAL.itemsize) for one in stored), _INTERVAL)
    seconds = (parts["months"] * 30.0 + parts["days"]) * 86400 + parts["milliseconds"] / 1000
    return pa.array(seconds, mask=np.array([one is None for one in stored], bool))


def as_pandas_had_it(column: Any, field: Any) -> Any:
    """Periods, and the bins of `pd.cut`, which are otherwise counts since 1970 and pairs of edges. Or else None."""
    name, details = _pandas_extension(field)
    if name not in ("pandas.period", "pandas.interval"):
        return None
    column = column.cast(getattr(column.type, "storage_type", column.type))
    if name == "pandas.period":
        ordinals = column.fill_null(pd.NaT.value).to_numpy()
        return pd.PeriodIndex.from_ordinals(ordinals, freq=details["freq"]).array
    bins = (one and pd.Interval(one["left"], one["right"], details["closed"]) for one in column.to_pylist())
    return pd.Categorical([one and str(one) for one in bins])


def _pandas_extension(field: Any) -> tuple[str, Any]:
    """The name and details of a pandas extension type, which pyarrow knows only once pandas has used it."""
    if isinstance(field.type, pa.ExtensionType):
        name, details = field.type.extension_name, field.type.__arrow_ext_serialize__()
    else:
        stored = field.metadata or {}
        name, details = stored.get(b"ARROW:extension:name", b"").decode(), stored.get(b"ARROW:extension:metadata")
    return name, json.loads(details) if name.startswith("pandas.") else None


def is_known_zone(zone: str) -> bool:
    try:
        pa.scalar(0, pa.timestamp("s", zone)).as_py()
    except (pa.ArrowException, ValueError, KeyError, OSError):
        return False
    return True


def _without_infinities(moments: Any) -> Any:
    """Databases write them as the farthest numbers that the type holds. They become the years 1 and 9999."""
    whole, step = getattr(pa, f"int{moments.type.bit_width}")(), _MICROSECONDS[getattr(moments.type, "unit", "day")]
    counts, infinity = moments.cast(whole), 2 ** (whole.bit_width - 1) - 1
    counts = pc.if_else(pc.greater_equal(counts, infinity), pa.scalar(LAST_MICROSECOND // step, whole), counts)
    counts = pc.if_else(pc.less_equal(counts, -infinity), pa.scalar(int(EARLIEST) // step, whole), counts)
    return counts.cast(moments.type)


def as_in_csv(column: Any) -> Any:
    """The column in the type that gives the values that its text would."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return as_in_csv(column.cast(kind.value_type))
    if pa.types.is_date32(kind) or (pa.types.is_timestamp(kind) and kind.unit != "ns"):
        return _without_infinities(column)
    if pa.types.is_float16(kind):
        return column.cast(pa.float64())
    if pa.types.is_decimal(kind) and not kind.scale:
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
        return column.cast(pa.string())
    if pa.types.is_decimal(kind) or pa.types.is_float32(kind):  # by way of text, so that 0.1 stays 0.1
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_primitive(kind) or pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return column
    with suppress(pa.ArrowException):  # older writers store text as bytes
        if not isinstance(kind, pa.BaseExtensionType) and not pa.types.is_nested(kind):
            return column.cast(pa.large_string())
    return pa.array(map(_text, column.to_pylist()), pa.large_string())


def _text(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_text)
    return None if value is None else value.hex() if isinstance(value, bytes) else str(value)
