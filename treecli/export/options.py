"""What an export can be told."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """None, False or empty means not given."""

    table: str | None = None
    keep: Sequence[str] = ()
    proba: bool = False
    tree: int | None = None
    depth: int | None = None
