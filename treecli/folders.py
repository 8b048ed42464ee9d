"""Which files a path stands for: itself, or the tables in a folder."""

import os
import re
from collections.abc import Iterator

from treecli.errors import TreecliError

# Spark and Hive write their parts with no suffix, or with several.
_TABLE = re.compile(r"[^.]*\d[^.]*|.*\.(?:csv|tsv|txt|parquet|pq|xls[xm]?|ods)(?:\.(?:gz|bz2|xz|zip))?", re.IGNORECASE)
_NO_TABLE = re.compile(r"[._].*|~\$.*|(?:readme|licen[cs]e).*", re.IGNORECASE)


def files_of(source: object) -> Iterator[str]:
    """Of a path or a list of them, in order. Anything else, such as a DataFrame, has none."""
    if isinstance(source, list | tuple):
        yield from (path for one in source for path in files_of(one))
    elif isinstance(source, str | os.PathLike):
        path = os.fsdecode(source)
        yield from _tables_in(path) if path != "-" and os.path.isdir(path) else [path]


def _tables_in(folder: str) -> Iterator[str]:
    for inner, folders, names in os.walk(folder, onerror=_refuse):
        folders[:] = sorted(name for name in folders if "=" in name or not _NO_TABLE.fullmatch(name))
        tables = (name for name in sorted(names) if _TABLE.fullmatch(name) and not _NO_TABLE.fullmatch(name))
        yield from (os.path.join(inner, name) for name in tables)


def _refuse(error: OSError) -> None:
    raise TreecliError(f"Cannot read {error.filename}: {error.strerror}.")
