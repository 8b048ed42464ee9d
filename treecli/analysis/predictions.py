"""The table that `predict` gives: an answer for each row, and whatever else was asked for."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from treecli.analysis.input_watch import watched
from treecli.analysis.reasons import reasons_for
from treecli.analysis.rows import NumberedRows, blocks_of_rows
from treecli.common.arrays import Floats, Ints
from treecli.common.messages import Note, UsageError, quoted, spell
from treecli.common.option_checks import LEVEL
from treecli.data.new_rows import RowReader, count_rows, open_rows
from treecli.io.options import Data, ReadOptions
from treecli.io.source import rereadable
from treecli.io.table import Cells, Results
from treecli.model.decision import DecisionOptions
from treecli.model.points import PointsOptions, in_points
from treecli.model.survival import RiskOptions, risks
from treecli.model.trained import Trained

MOST_REASONS = 1000
_TOP = re.compile(r"(?P<count>\d{1,30})|(?P<percent>\d{0,30}\.?\d{1,30}) ?%")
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
    top: int | str | None = None  # a count, or a share such as 10%
    interval: float | None = None
    keep: Sequence[str] = ()
    keep_all: bool = False
    name: str = "prediction"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.top is not None:
            self.top_count(0)
        if self.reasons is not None and not 1 <= self.reasons <= MOST_REASONS:
            raise UsageError(f"{spell('reasons')} takes a whole number from 1 to {MOST_REASONS:,}.")
        if self.interval is not None:
            LEVEL("interval", self.interval)

    def top_count(self, rows: int) -> int:
        """How many of so many rows to keep. A share is rounded up."""
        found = _TOP.fullmatch(str(self.top).strip())
        if found and found["count"] and int(found["count"]):
            return int(found["count"])
        if found and found["percent"] and 0 < (share := Fraction(found["percent"]) / 100) <= 1:
            return max(math.ceil(share * rows), 1)
        raise UsageError(f"{spell('top')} takes a whole number from 1 up, or a share of the rows such as 10%.")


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
        self._intervals = None if options.interval is None else model.require_intervals(options.interval, note)
        classes = range(len(model.schema.classes))
        self._shown_classes = [at for at in classes if options.proba or (options.top and at == self._ranked_output)]
        self._top = 0
        if model.is_reweighted and (self._shown_classes or options.reasons):
            note(f"Probabilities are weighted by {spell('class_weight', 'balanced')}, so they overstate rare classes.")

    @contextmanager
    def open(self, data: Data, reading: ReadOptions) -> Iterator[RowReader]:
        """A share of the rows takes a pass to count them, so that only that share is ever held."""
        schema, used, rows = self._model.schema, self._model.used_features, 0
        if "%" in str(self._options.top):
            rows = count_rows(data := rereadable(data, reading), schema, used, reading)
        self._top = self._options.top_count(rows) if self._options.top else 0
        with open_rows(data, schema, used, reading, self._note) as reader:
            yield reader

    def kept(self, reader: RowReader) -> list[str]:
        """The file's columns to copy."""
        options = self._options
        return reader.header.names if options.keep_all else reader.header.require_all(options.keep or (), "keep")

    def titles(self, reader: RowReader) -> list[str]:
        options, header, kept = self._options, reader.header, self.kept(reader)
        first = ["row"] if options.top else []
        rest = [options.name, *(f"proba_{self._model.schema.classes[at]}" for at in self._shown_classes)]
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
        blocks = watched(self._model, reader, blocks, lambda block: block.features, self._note)
        if options.top:
            blocks = [self._highest(blocks, self._top)]
        most = _PROBABILITIES_AT_A_TIME if options.proba else None
        if options.reasons:
            most = min(_EXPLAINED_AT_A_TIME * self._model.ensemble.output_count, _PROBABILITIES_AT_A_TIME)
        for block in blocks:
            for part, outputs in self._model.ensemble.predict_in_slices(block.features, most_outputs=most):
                rows = block if len(outputs) == len(block) else block.take(np.arange(part.start, part.stop))
                copied = [rows.kept[name] for name in kept]
                first = [rows.numbers] if options.top else []
                yield PredictionBlock(rows.numbers, [*first, *copied, *self._answers(rows, outputs, reader)])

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
        yield from (outputs[:, at] for at in self._shown_classes)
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
