"""The column that completes a target: the exposure of a count, or whether a time ended in the event.

Either way a learner sees Poisson's problem with an exposure, which is a rate with the exposure as its weight. For a
time, the count is the event, and the exposure is the cumulative hazard by then (LeBlanc and Crowley 1992).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from treecli.common.arrays import Floats, Mask
from treecli.common.messages import Note, TreecliError, UsageError, counted, exact_number, quoted, some, spell
from treecli.data.dataset import Dataset
from treecli.data.encode import Encoder
from treecli.data.follow_up import FollowUp
from treecli.data.infer.features import ColumnReader
from treecli.data.schema import Column, Vocabulary
from treecli.data.target import LARGEST_RATE, checked_exposures
from treecli.io.column_names import BOOLEANS
from treecli.io.table import Table


@dataclass(frozen=True)
class Companion:
    """As it stands, this is the lack of one, which changes nothing."""

    column: Column | None = None
    name: str = ""  # as the table at hand spells it

    @classmethod
    def learned(cls, reader: ColumnReader, positive: str | None) -> Self:
        """How to read it, as decided from the training table."""
        return cls()

    @property
    def request(self) -> dict[str, Column]:
        return {self.name: self.column} if self.column else {}

    def read(self, table: Table, encoder: Encoder, target: str, targets: Floats) -> Floats:
        """Each row's value, which is NaN if the row can tell nothing."""
        return targets

    def usable(self, table: Table, targets: Floats, values: Floats, note: Note) -> Mask:
        """The rows that have both a target and a value."""
        usable: Mask = ~np.isnan(targets + values)
        if not usable.any():
            raise TreecliError(f"{table.source} has no row with both a target and {quoted(self.name)}.")
        if (lost := ~usable & ~np.isnan(targets)).any():
            rows, first = counted(int(lost.sum()), "row"), table.line(int(lost.argmax()))
            note(f"{table.source}: left out {rows} with no {quoted(self.name)}, from {first}.")
        return usable

    def check_learnable(self, table: Table, target: str, targets: Floats, values: Floats) -> None:
        pass

    def applied(self, data: Dataset, values: Floats) -> Dataset:
        """The rows as a learner sees them."""
        return data


@dataclass(frozen=True)
class Exposure(Companion):
    column: Column

    @classmethod
    def learned(cls, reader: ColumnReader, positive: str | None) -> Self:
        name = str(reader.roles.companion)
        return cls(reader.numbers(name, "Exposures")[0], name)

    def read(self, table: Table, encoder: Encoder, target: str, targets: Floats) -> Floats:
        _check_not_negative(table, target, targets, "a count or an amount")
        exposures = checked_exposures(table, self.name, encoder.encode(table, self.name, self.column))
        if (bad := (targets > 0) & ~(targets / LARGEST_RATE < exposures)).any():
            row = int(bad.argmax())
            found = "missing" if np.isnan(exposures[row]) else f"{exposures[row]:g}"
            raise TreecliError(
                f"{table.place(self.name, row)}: the exposure is {found}, yet the target is {targets[row]:g}, so the "
                "row has no rate. Correct either cell, or empty the target's to leave the row out."
            )
        return np.where(exposures > 0, exposures, np.nan)

    def check_learnable(self, table: Table, target: str, targets: Floats, values: Floats) -> None:
        if not (targets > 0).any():
            raise TreecliError(f"{_all_rows(table, target)} is 0, so there is no rate to learn.")

    def applied(self, data: Dataset, values: Floats) -> Dataset:
        return replace(data, targets=data.targets / values, weights=data.weights * values)


@dataclass(frozen=True)
class Event(Companion):
    column: Column  # of two categories, and the second is the event

    @classmethod
    def learned(cls, reader: ColumnReader, positive: str | None) -> Self:
        table, name = reader.table, str(reader.roles.companion)
        found = reader.labels(name, cells := table.cells(name), unpadded=True)
        indices = reader.encoder.categories(cells, found)[cells.codes]
        rows = np.bincount(indices[~np.isnan(indices)].astype(np.intp))
        names = [found.vocabulary.names[at] for at in (-rows).argsort(kind="stable")]
        commonest = replace(found.vocabulary, names=names[:2], frequent_count=2, other_spellings={})
        two = _as_yes_and_no(names, found.vocabulary) or commonest
        _events(table, name, replace(found, vocabulary=two), reader.encoder)  # a third value is the first fault to tell
        if positive is None and not two.boolean:
            raise TreecliError(
                f"{table.source}: {quoted(name)} has {some(sorted(names))}, and not 1 and 0 or yes and no. "
                f"Say which value is the event, with {spell('positive')}."
            )
        if (event := 1 if positive is None else two.index(positive.strip())) < 0 or len(two.names) < 2:
            raise UsageError(f"{spell('positive')} takes one of two values, but {quoted(name)} has {some(names)}.")
        return cls(replace(found, vocabulary=replace(two, names=two.names[:: 1 if event else -1])), name)

    def read(self, table: Table, encoder: Encoder, target: str, targets: Floats) -> Floats:
        _check_not_negative(table, target, targets, "a time watched")
        return _events(table, self.name, self.column, encoder)

    def check_learnable(self, table: Table, target: str, targets: Floats, values: Floats) -> None:
        usable, (no, yes) = ~np.isnan(targets + values), map(quoted, self.column.vocabulary.names)
        if not values[usable].any():
            raise TreecliError(f"{_all_rows(table, self.name)} is {no}, so there is no event to learn from.")
        # A blank may well mean that a row is still waiting. To leave those out would make every row seem to end.
        if values[usable].all() and (blank := (values != 1) & ~(np.isnan(targets) & np.isnan(values))).any():
            row = int(blank.argmax())
            raise TreecliError(
                f"{table.place(self.name if np.isnan(values[row]) else target, row)}: the cell is empty, and every "
                f"complete row is {yes}. A row that is still waiting needs its time so far, and {no}."
            )

    def applied(self, data: Dataset, values: Floats) -> Dataset:
        return replace(data, follow_up=FollowUp(data.targets, values > 0, data.with_safe_weights().weights)).as_rates()


def companion_kind(task: str) -> type[Companion]:
    return {"rate": Exposure, "survival": Event}.get(task, Companion)


def _check_not_negative(table: Table, name: str, targets: Floats, noun: str) -> None:
    if (negative := targets < 0).any():
        row = int(negative.argmax())
        raise TreecliError(
            f"{table.place(name, row)}: {noun} cannot be negative, but this is {targets[row]:g}. "
            f"Correct it, or mark it as missing with {spell('na', exact_number(targets[row]))}."
        )


def _events(table: Table, name: str, column: Column, encoder: Encoder) -> Floats:
    events = replace(encoder, unseen={}).categories(cells := table.cells(name), column)
    if np.isinf(events[cells.codes]).any():
        row, values = cells.first_row(np.isinf(events)), " nor ".join(map(quoted, column.vocabulary.names))
        raise TreecliError(
            f"{table.place(name, row)}: {quoted(cells.text_at(row))} is neither {values}. An event column has one "
            "value for rows that had the event, and one for the rest."
        )
    return events[cells.codes]


def _as_yes_and_no(names: list[str], found: Vocabulary) -> Vocabulary | None:
    """A vocabulary that reads any spelling of the two, if the names are only those or include both."""
    truths = [BOOLEANS.get(str(found.key(name)).lower()) for name in names]
    if None in truths and not {0, 1} <= set(truths):
        return None
    spelled = {BOOLEANS.get(name.lower()): name for name in reversed(names)}
    return Vocabulary([spelled.get(0, "0"), spelled.get(1, "1")], 2, decimal=found.decimal or ".", boolean=True)


def _all_rows(table: Table, name: str) -> str:
    return f"{table.source}, from {table.line(0)} to {table.line(table.rows - 1)}: every {quoted(name)}"
