"""Which files a path stands for: itself, or the tables in a folder."""

import os
import re
from collections.abc import Iterator

from treecli.common.messages import TreecliError

# Spark and Hive may write their parts with no suffix.
_TABLE = re.compile(
    r"(?:[^.]*\d[^.]*|part-.*\.c\d+|.*\.(?:csv|tsv|txt|parquet|pq|xls[xm]?|ods))(?:\.(?:gz|bz2|xz|zip))?", re.IGNORECASE
)
_NO_TABLE = re.compile(r"[._][^=]*|~\$.*|(?:readme|licen[cs]e).*|.*\.joblib", re.IGNORECASE)


def files_of(source: object) -> Iterator[str]:
    """The files that a path or a list of paths stands for, in order. Anything else, such as a DataFrame, has none."""
    if isinstance(source, list | tuple):
        yield from (path for one in source for path in files_of(one))
    elif isinstance(source, str | os.PathLike):
        path = os.fsdecode(source)
        yield from filter(_is_table, _contents(path)) if _is_folder(path) else [path]


def passed_over(path: str) -> list[str]:
    """What a folder has that is neither named like a table nor plainly none."""
    return [one for one in _contents(path) if not _is_table(one)] if _is_folder(path) else []


def _is_folder(path: str) -> bool:
    return path != "-" and os.path.isdir(path)


def _is_table(path: str) -> bool:
    return bool(_TABLE.fullmatch(os.path.basename(path))) and not os.path.isdir(path)


def _contents(folder: str) -> Iterator[str]:
    """A folder's files at any depth, with part-2 before part-10. Links to folders, which may loop, are not followed."""
    try:
        names = os.listdir(folder)
    except OSError as error:
        raise TreecliError(f"Cannot read {folder}: {error.strerror}.") from None
    for name in sorted(names, key=lambda name: (re.sub(r"\d+", lambda found: found[0].zfill(20), name), name)):
        path = os.path.join(folder, name)
        if not _NO_TABLE.fullmatch(name):
            yield from _contents(path) if os.path.isdir(path) and not os.path.islink(path) else [path]
