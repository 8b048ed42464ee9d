"""Which of a large table's rows are held out. A row's role follows from the row alone, so no pass is needed to deal.

Each row has a key: its time, or a draw for its group or for itself. Those with the highest keys are scored, and the
next choose settings. The cuts between them are set on a sample.
"""

import zlib
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from treecli.common.arrays import Floats, Ints
from treecli.data.encode import Encoder
from treecli.data.large.table import Purpose, draws
from treecli.data.row_hashes import row_hashes
from treecli.data.schema import Column
from treecli.io.table import Table

_MOST_SHARE = 0.1  # of the rows, for each role
_MOST_OF_THE_REST = 0.3  # that choose, if most rows are to test on


class Role(IntEnum):
    """A trial learns from the first alone, and the final model from all but the last."""

    TRAIN = 0
    CHOOSE = 1
    SCORE = 2
    TEST = 3


@dataclass(frozen=True)
class Holdout:
    seed: int
    by: Literal["random", "group", "duplicates", "time"] = "random"
    column: Column | None = None  # of the groups or times
    held_role: Role = Role.SCORE
    held_from: float = np.inf  # keys
    choose_from: float = np.inf
    choose_share: float = 0.0  # of the other rows, drawn one by one

    def keys(self, table: Table, encoder: Encoder, numbers: Ints, values: Floats) -> Floats:
        """A row with no group is one by itself, and one with no time is the earliest."""
        if self.by == "duplicates":
            return draws((row_hashes(values) >> np.uint64(11)).astype(np.int64), self.seed, Purpose.GROUP)
        if not self.column:
            return draws(numbers, self.seed, Purpose.HOLD_OUT)
        if self.by == "time":
            times = encoder.encode(table, self.column.name, self.column)
            return np.where(np.isnan(times), -np.inf, times)
        groups = _groups(table, encoder, self.column)
        return np.where(
            np.isnan(groups), draws(numbers, self.seed, Purpose.HOLD_OUT), draws(groups, self.seed, Purpose.GROUP)
        )

    def roles(self, keys: Floats, numbers: Ints) -> NDArray[np.uint8]:
        chooses = keys >= self.choose_from
        if self.choose_share:
            chooses = draws(numbers, self.seed, Purpose.CHOOSE) < self.choose_share
        return np.where(keys >= self.held_from, self.held_role, chooses).astype(np.uint8)

    def shares(self, keys: Floats) -> Floats:
        """Of all rows, in each role, given a sample's keys."""
        held = max(1 - self.held_from, 0) if self.by == "random" else float((keys >= self.held_from).mean())
        choosing = self.choose_share * (1 - held) or max(float((keys >= self.choose_from).mean()) - held, 0)
        return np.array(
            [1 - held - choosing, choosing, *(held * (self.held_role == one) for one in (Role.SCORE, Role.TEST))]
        )

    def cut(self, keys: Floats, roles: list[Role], enough: float, test_size: float | None, alike: bool) -> Self:
        """With cuts for these roles, given a sample's keys. `enough` is the share of all rows that would do for one.

        Unless they are held out `alike`, the rows that choose are drawn at random, however the scored ones are.
        """
        random_share, held_from, choose_from = min(enough, _MOST_SHARE), np.inf, np.inf
        if roles[-1] > Role.CHOOSE:
            is_random = self.by == "random"
            held_from = 1 - (test_size or random_share) if is_random else _cut(keys, test_size or _MOST_SHARE)
        if Role.CHOOSE in roles and alike and self.by != "random":
            choose_from = _cut(keys[keys < held_from], _MOST_SHARE / (1 - _MOST_SHARE))
        held = replace(self, held_role=max(roles[-1], Role.SCORE), held_from=held_from, choose_from=choose_from)
        if Role.CHOOSE not in roles or choose_from < np.inf:
            return held
        return replace(held, choose_share=min(random_share / float(held.shares(keys)[Role.TRAIN]), _MOST_OF_THE_REST))


def _cut(keys: Floats, share: float) -> float:
    """The key from which most nearly that share of them lie, with some on each side. Infinity if all are equal."""
    distinct, counts = np.unique(keys, return_counts=True)
    beyond = (len(keys) - counts.cumsum())[:-1]
    return float(distinct[1 + abs(beyond - share * len(keys)).argmin()]) if len(beyond) else np.inf


def _groups(table: Table, encoder: Encoder, column: Column) -> Floats:
    """A number for each row's group. Two groups of text may share one, which only holds them out together."""
    if column.kind != "categorical":
        return encoder.encode(table, column.name, column)
    cells, key = table.cells(column.name), column.vocabulary.key
    codes = [
        np.nan if encoder.is_missing_category(text, column) else zlib.crc32(str(key(text)).encode(errors="replace"))
        for text in cells.texts
    ]
    return np.array(codes, np.float64)[cells.codes]
