"""The table that `predict` gives: an answer for each row, and whatever else was asked for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treecli.analysis.reasons import reasons_for
from treecli.analysis.rows import NumberedRows, blocks_of_rows
from treecli.common.arrays import Floats, Ints
from treecli.common.messages import Note, TreecliError, UsageError, counted, quoted, spell
from treecli.common.option_checks import LEVEL
from treecli.data.new_rows import RowReader
from treecli.io.table import Cells, Results
from treecli.model.decision import DecisionOptions
from treecli.model.intervals import LEAST_ROWS, Intervals
from treecli.model.points import PointsOptions, in_points
from treecli.model.survival import RiskOptions, risks
from treecli.model.trained import Trained

MOST_REASONS = 1000
_PROBABILITIES_AT_A_TIME = 1 << 20
_EXPLAINED_AT_A_TIME = 2048


class PredictionBlock(NamedTuple):
    numbers: Ints  # of its rows, from 1
    columns: list[Results]  # one for each title


@dataclass(frozen=True, kw_only=True)
class PredictOptions(DecisionOptions, PointsOptions, RiskOptions):
    proba: bool = False
    reasons: int | None = None
    leaf: bool = False
    top: int | None = None
    interval: float | None = None
    keep: Sequence[str] = ()
    keep_all: bool = False
    name: str = "prediction"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.top is not None and self.top < 1:
            raise UsageError(f"{spell('top')} takes a whole number from 1 up.")
        if self.reasons is not None and not 1 <= self.reasons <= MOST_REASONS:
            raise UsageError(f"{spell('reasons')} takes a whole number from 1 to {MOST_REASONS:,}.")
        if self.interval is not None:
            LEVEL("interval", self.interval)


class Predictor:
    def __init__(self, model: Trained, options: PredictOptions, note: Note) -> None:
        self._model = model = model.deciding(options, ranks=bool(options.top or options.reasons))
        self._options, self._note = options, note
        if options.proba:
            model.require_classes(spell("proba"))
        if options.leaf and not model.ensemble.is_single_tree:
            raise UsageError(f"{spell('leaf')} is for a single tree, but this model is {model.ensemble.noun}.")
        self._points = (scale := options.points_scale) and in_points(model, scale)
        self._baselines = model.baselines(options)
        self._ranked_output = model.require_positive(spell("top")) if options.top else 0
        self._intervals = None if options.interval is None else _intervals_of(model, options.interval, note)
        if model.is_reweighted and (options.proba or options.reasons):
            note(f"Probabilities are weighted by {spell('class_weight', 'balanced')}, so they overstate rare classes.")

    def kept(self, reader: RowReader) -> list[str]:
        """The file's columns to copy."""
        options = self._options
        return reader.header.names if options.keep_all else reader.header.require_all(options.keep or (), "keep")

    def titles(self, reader: RowReader) -> list[str]:
        options, header, kept = self._options, reader.header, self.kept(reader)
        first = ["row"] if options.top else []
        rest = [options.name, *(f"proba_{label}" for label in self._model.schema.classes if options.proba)]
        rest += [*["expected"] * bool(reader.exposure_column), *self._baselines]
        rest += (
            ["points"] * bool(self._points) + ["lower", "upper"] * bool(self._intervals) + ["leaf"] * bool(options.leaf)
        )
        rest += [f"{title}_{at + 1}" for at in range(options.reasons or 0) for title in ("reason", "effect")]
        for clash, count in Counter([*first, *kept, *rest]).items():
            if count > 1:
                is_name = clash == options.name
                cure = (
                    f"Give the predictions another {spell('name')}" if is_name else f"Leave it out of {spell('keep')}"
                )
                raise UsageError(f"The output would have two columns named {quoted(clash)}. {cure}.")
        return [*first, *(header.cells[header.positions[name]].strip() for name in kept), *rest]

    def blocks(self, reader: RowReader) -> Iterator[PredictionBlock]:
        """The output, a few rows at a time. There is always a first block, even with no rows."""
        options, kept = self._options, self.kept(reader)
        blocks: Iterable[NumberedRows] = blocks_of_rows(reader, self._model.schema, kept)
        if options.top:
            blocks = [self._highest(blocks, options.top)]
        most = _PROBABILITIES_AT_A_TIME if options.proba else None
        if options.reasons:
            most = min(_EXPLAINED_AT_A_TIME * self._model.ensemble.output_count, _PROBABILITIES_AT_A_TIME)
        for block in blocks:
            for part, outputs in self._model.ensemble.predict_in_slices(block.features, most_outputs=most):
                rows = block if len(outputs) == len(block) else block.take(np.arange(part.start, part.stop))
                copied = [rows.kept[name] for name in kept]
                first = [rows.numbers] if options.top else []
                yield PredictionBlock(rows.numbers, [*first, *copied, *self._answers(rows, outputs, reader)])
        reader.note_later_rows(self._note)

    def _highest(self, blocks: Iterable[NumberedRows], count: int) -> NumberedRows:
        """The `count` highest rows. They pile up to twice that before each sort, so a row is sorted few times."""
        parts: list[NumberedRows] = []
        scores, bar = np.empty(0), -np.inf
        for block in blocks:
            slices = self._model.ensemble.predict_in_slices(block.features)
            own = np.concatenate([outputs[:, self._ranked_output].copy() for _, outputs in slices])
            entering = np.flatnonzero(own > bar)
            if len(entering) or not parts:
                parts.append(block.take(entering))
                scores = np.append(scores, own[entering])
            if len(scores) >= 2 * count:
                best = (-scores).argsort(kind="stable")[:count]
                parts, scores, bar = [NumberedRows.joined(parts).take(best)], scores[best], scores[best[-1]]
        return NumberedRows.joined(parts).take((-scores).argsort(kind="stable")[:count])

    def _answers(self, rows: NumberedRows, outputs: Floats, reader: RowReader) -> Iterator[Results]:
        model, options, schema = self._model, self._options, self._model.schema
        answers = model.answers_from(outputs)
        yield Cells(schema.classes, answers, originals=schema.labels) if schema.classes else answers
        if options.proba:
            yield from outputs.T
        if reader.exposure_column:
            yield answers * rows.exposures
        for baseline in self._baselines.values():
            yield risks(answers, baseline)
        if self._points:
            yield self._points.predict(rows.features)[:, 0].astype(np.int64)
        if self._intervals and options.interval:
            yield from self._intervals.bounds(rows.features, answers, options.interval)
        if options.leaf:
            yield model.ensemble.trees[0].find_nodes(rows.features)
        if options.reasons:
            for reason in reasons_for(model, rows, answers, options.reasons):
                yield from reason


def _intervals_of(model: Trained, level: float, note: Note) -> Intervals:
    if model.schema.classes:
        raise UsageError(f"{spell('interval')} is for numbers. With classes, {spell('proba')} says how sure it is.")
    if model.schema.companion:
        instead = f" {spell('within', 'T')} gives the chance of the event by then." * bool(model.survival)
        raise UsageError(
            f"This model predicts a rate, which no one row shows, so it has no {spell('interval')}.{instead}"
        )
    if not (intervals := model.intervals):
        raise TreecliError(
            f"{spell('interval')} needs held-out errors, and this model keeps none. "
            f"Fit it again, without {spell('cv', 0)} and with at least {LEAST_ROWS} rows to hold out."
        )
    if intervals.is_rough(level):
        note(f"The intervals rest on only {counted(intervals.rows, 'held-out error')}, so they may be too narrow.")
    return intervals
