"""What is kept in memory of a large table's rows as they go by: exact totals, and some rows of each role."""

from dataclasses import replace

import numpy as np

from treecli.common.arrays import Array, Floats, Mask
from treecli.common.messages import Note, counted
from treecli.data.dataset import Dataset
from treecli.data.large.encoding import EncodedRows
from treecli.data.large.holdout import Role
from treecli.data.large.picking import Picking
from treecli.io.table import Table
from treecli.kernel.blocks.exact import add_by_group, no_sums, values_of

_AT_EACH_END = 50  # rows with the highest and lowest targets


class Totals:
    """Adding two gives those of both runs of rows, of which the second must be the later."""

    def __init__(self, picking: Picking) -> None:
        schema = picking.schema
        self._picking, self._has_classes = picking, bool(schema.classes)
        self.rows = np.zeros(len(Role), np.int64)  # of each role
        # For each role, the weight of each class; or all the weight, and then the sum of weight times target.
        self._sums: Array = no_sums(len(Role), len(schema.classes) or 2)
        self.lows, self.highs = np.full((2, schema.dense_count), np.nan)  # of each feature
        self.is_weighted = False
        self.picked: list[EncodedRows] = []
        self.extremes: list[EncodedRows] = []
        self._left_out: dict[str, tuple[int, str]] = {}  # by what they have: how many, and where the first is

    def add(self, rows: EncodedRows) -> None:
        self.rows += np.bincount(rows.roles, minlength=len(Role))
        sums, places = self._sums.reshape(-1, self._sums.shape[2]), rows.roles * np.int32(self._sums.shape[1])
        add_by_group(sums, rows.weights, places + rows.targets.astype(np.int32) if self._has_classes else places)
        if not self._has_classes:
            add_by_group(sums, rows.weights * rows.targets, places + 1)
        self.picked.append(rows.take(self._picking.picks(rows)))
        self._keep_extremes([] if self._has_classes else [rows.take(_ends(rows.targets))])
        learned = rows.values if rows.roles.max() < Role.TEST else rows.values[:, rows.roles < Role.TEST]
        self._widen(np.fmin.reduce(learned, 1, initial=np.nan), np.fmax.reduce(learned, 1, initial=np.nan))
        self.is_weighted |= bool((rows.weights != 1).any())

    def __add__(self, later: "Totals") -> "Totals":
        self.rows, self._sums, self.picked = (
            self.rows + later.rows,
            self._sums + later._sums,
            self.picked + later.picked,
        )
        self.is_weighted |= later.is_weighted
        self._keep_extremes(later.extremes)
        self._widen(later.lows, later.highs)
        for what, own in later._left_out.items():
            self._count(what, *own)
        return self

    def _widen(self, lows: Floats, highs: Floats) -> None:
        self.lows, self.highs = np.fmin(self.lows, lows), np.fmax(self.highs, highs)

    def _keep_extremes(self, more: list[EncodedRows]) -> None:
        if more:
            both = EncodedRows.joined(self.extremes + more)
            self.extremes = [both.take(_ends(both.targets))]

    def leave_out(self, table: Table, rows: Mask, what: str) -> None:
        if rows.any():
            self._count(what, int(rows.sum()), table.line(int(rows.argmax())))

    def _count(self, what: str, rows: int, line: str) -> None:
        before, line = self._left_out.get(what, (0, line))
        self._left_out[what] = before + rows, line

    def note_left_out(self, source: str, note: Note) -> None:
        for what, (rows, line) in sorted(self._left_out.items()):
            note(f"{source}: left out {counted(rows, 'row')} with {what}, from {line}.")

    def row_count(self, last: Role) -> int:
        """Of the roles up to this one."""
        return int(self.rows[: last + 1].sum())

    def stand_in(self, like: Dataset, last: Role) -> Dataset:
        """A row for each class, or just one, with the weight and the mean output of the roles up to this one."""
        sums = values_of(self._sums[: last + 1].sum(axis=0))
        targets, weights = (np.arange(len(sums)), sums) if self._has_classes else (sums[1:] / sums[0], sums[:1])
        bare = like.take(np.zeros(len(weights), np.intp), columns=slice(0))
        return replace(bare, targets=targets.astype(np.float64), weights=weights)


def _ends(targets: Floats) -> Mask:
    is_end = np.ones(len(targets), bool)
    if len(targets) > 2 * _AT_EACH_END:
        is_end[targets.argpartition([_AT_EACH_END, -_AT_EACH_END])[_AT_EACH_END:-_AT_EACH_END]] = False
    return is_end
