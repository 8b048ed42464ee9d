"""Comparing new rows with the profile of training's, one column at a time and in one pass."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import Struct

from treecli.analysis.input_watch import InputWatch, range_text, value_text
from treecli.analysis.two_samples import is_beyond_chance, psi
from treecli.common.arrays import Floats
from treecli.common.json_values import to_json_value
from treecli.common.messages import Note, TreecliError, quoted
from treecli.data.infer.vocabulary import rare_below
from treecli.data.new_rows import open_rows
from treecli.data.schema import Column
from treecli.io.options import Data, ReadOptions
from treecli.io.table import Cells, Values
from treecli.model.profile import MISSING, OUTSIDE, Distribution, Profile, answer_totals, profiled_values
from treecli.model.trained import Trained

LEAST_PSI = 0.1
_CHANCE = 0.01  # of a false alarm in any column. The tests are cautious, so it is less in practice
_MOST_NEW_NAMES = 50
_NEWCOMERS_PART = 0.8  # of the largest shift, from which a new category is named in its place


class Shift(Struct, frozen=True):
    """The part of a column whose share of the rows has changed most."""

    part: str
    before: float
    now: float

    @property
    def size(self) -> float:
        return abs(self.now - self.before)


class ColumnDrift(Struct, frozen=True):
    name: str
    psi: float
    missing: float
    missing_before: float
    outside: float
    later: float  # the part of `outside` that is only the passing of time
    drifted: bool
    shift: Shift


class PredictionDrift(Struct, frozen=True, omit_defaults=True, rename={"label": "class"}):
    before: float
    now: float
    label: str | None = None


@dataclass(frozen=True)
class Drift:
    rows: int
    columns: list[ColumnDrift]  # worst first
    prediction: PredictionDrift

    @property
    def drifted(self) -> list[str]:
        return [one.name for one in self.columns if one.drifted]

    def as_json(self) -> dict[str, Any]:
        return {**to_json_value(self), "drifted": bool(self.drifted)}


def drift(model: Trained, data: Data, reading: ReadOptions, note: Note) -> Drift:
    if not (profile := model.report.profile):
        raise TreecliError("This model is from before models kept a profile of their training rows. Fit it again.")
    schema, used, count = model.schema, model.used_features, model.ensemble.output_count
    tallies = {at: _Tally(schema.features[at], own) for at, own in model.distributions.items()}
    rows, totals, watch = 0, np.zeros(count), InputWatch(model)
    with open_rows(data, schema, used, reading, note, every_row=False) as reader:
        for table, features in reader.blocks(only_walked=True):
            rows += table.rows
            watch.add(features)
            for at, tally in tallies.items():
                tally.add(profiled_values(features, schema, used, at), table.columns[reader.names[at]])
            for _, outputs in model.ensemble.predict_in_slices(features):
                totals += answer_totals(outputs, model.answers_from(outputs), count)
    if not rows:
        raise TreecliError(f"{reader.header.source} has no rows.")
    faults = watch.faults()  # what `predict` warns of is drift, whatever its size
    columns = [tally.judged(profile, model.report.rows, at in faults) for at, tally in tallies.items()]
    columns.sort(key=lambda one: (not one.drifted, -one.psi))
    return Drift(rows, columns, _prediction(model, np.array(profile.answers), totals / rows))


def _prediction(model: Trained, before: Floats, now: Floats) -> PredictionDrift:
    """Of the number or the positive class. Among more classes, of the one whose share of the answers moved most."""
    at = int(np.abs(now - before).argmax()) if model.decision.positive is None else model.decision.positive
    return PredictionDrift(
        float(before[at]), float(now[at]), model.schema.classes[at] if model.schema.classes else None
    )


class _Tally:
    """One column's new rows by bin, and the commonest of its categories that the model does not list."""

    def __init__(self, column: Column, training: Distribution) -> None:
        self._column, self._training = column, training
        self._counts, self._new_names = np.zeros(training.bin_count), Counter[str]()

    def add(self, values: Floats, cells: Values) -> None:
        self._counts += self._training.counts(values)
        if self._column.kind == "categorical" and isinstance(cells, Cells):
            counts = np.bincount(cells.codes[values > self._training.range[1]])
            self._new_names += {cells.texts[at]: int(counts[at]) for at in (-counts).argsort()[:_MOST_NEW_NAMES]}
            self._new_names = Counter(dict(self._new_names.most_common(_MOST_NEW_NAMES)))

    def judged(self, profile: Profile, training_rows: int, has_fault: bool) -> ColumnDrift:
        training, rows = self._training, float(self._counts.sum())
        before, now, later = self._shares()
        shift = self._shift(before, now)
        for name, count in self._new_names.most_common(1):  # among many rare ones, it would go unnoticed
            most_unlisted = rare_below(training_rows) / training_rows
            newcomer = Shift(quoted(name), min(before[OUTSIDE], most_unlisted, count / rows), count / rows)
            shift = newcomer if newcomer.size > _NEWCOMERS_PART * shift.size else shift
            before, now = _set_apart(before, newcomer.before), _set_apart(now, newcomer.now)
        index = psi(before, now, (profile.rows, rows))
        independent = max(profile.rows / training.design_effect, 1), max(rows / training.design_effect, 1)
        is_real = is_beyond_chance(before, now, independent, _CHANCE / len(profile.columns))
        return ColumnDrift(
            name=self._column.name,
            psi=index,
            missing=float(self._counts[MISSING] / rows),
            missing_before=training.shares[MISSING],
            outside=float(self._counts[OUTSIDE] / rows + later),
            later=later,
            drifted=has_fault or (index >= LEAST_PSI and is_real),
            shift=shift,
        )

    def _shares(self) -> tuple[Floats, Floats, float]:
        """Training's and the new rows', without the changes that any new rows bring; and the share that is later."""
        training, last = self._training, OUTSIDE - 1
        before, now, later = np.array(training.shares), self._counts / self._counts.sum(), 0.0
        if self._column.latest in training.edges[-1:]:  # time always passes, so later rows count as usual ones
            later, now[last] = float(now[last]), 0
            now[:OUTSIDE] += later * before[:OUTSIDE] / (before[:OUTSIDE].sum() or 1)
        newly_unseen = np.clip(now[OUTSIDE] - before[OUTSIDE], 0, min(training.leeway, before[last]))
        before[[last, OUTSIDE]] += -newly_unseen, newly_unseen
        return before, now, later

    def _shift(self, before: Floats, now: Floats) -> Shift:
        """The largest, and of two that mirror each other the one that grew."""
        column, training = self._column, self._training
        parts: dict[str, int | slice] = {"blank": MISSING}
        if column.kind == "categorical":
            parts |= {"rare or new categories": OUTSIDE, "the less common categories": OUTSIDE - 1}
            parts |= {quoted(column.vocabulary.names[index]): at for at, index in enumerate(training.categories)}
        else:
            parts[f"outside {range_text(column, training)}"] = OUTSIDE
        is_flag = column.cell_format and column.cell_format.zero_one
        for at, edge in enumerate(training.edges, 1):
            text = value_text(column, training, edge) + " of the model's terms" * (column.kind == "text")
            low, high = ("0", "1") if is_flag else (f"up to {text}", f"over {text}")
            parts |= {low: slice(at), high: slice(at, OUTSIDE)}
        shifts = (Shift(part, float(before[bins].sum()), float(now[bins].sum())) for part, bins in parts.items())
        return max(shifts, key=lambda one: (round(one.size, 3), one.now > one.before))


def _set_apart(shares: Floats, share: float) -> Floats:
    """The shares with a further bin, which is taken out of those outside the range."""
    return np.append(shares - share * (np.arange(len(shares)) == len(shares) + OUTSIDE), share)
