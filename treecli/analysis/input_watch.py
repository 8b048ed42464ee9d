"""Noticing, at little cost to a prediction, that a column has become mostly blank or lies outside training's range."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from treecli.analysis.two_samples import surprise
from treecli.common.messages import Note, percent, quoted, rate_text, short_number
from treecli.data.feature_matrix import FeatureMatrix
from treecli.data.new_rows import RowReader
from treecli.data.schema import Column
from treecli.io.cells.dates import EARLIEST, LATEST
from treecli.io.cells.times import DAY
from treecli.model.profile import MISSING, OUTSIDE, Distribution
from treecli.model.trained import Trained

_CELLS_AT_A_TIME, _LEAST_ROWS = 50_000, 500  # that are looked at in a block
_LEAST_SURPRISE = 12  # which no single row reaches
_ENDS = {"date": (EARLIEST, LATEST), "time": (0, DAY - 1)}
_GOLDEN = (5**0.5 - 1) / 2
_Block = TypeVar("_Block")


def watched(
    model: Trained, reader: RowReader, blocks: Iterable[_Block], features: Callable[[_Block], FeatureMatrix], note: Note
) -> Iterator[_Block]:
    """The reader's blocks as they are. After the last, notes say how they are unlike training's."""
    watch = InputWatch(model)
    for block in blocks:
        watch.add(features(block))
        yield block
    reader.note_later_rows(note)
    for feature, fault in watch.faults().items():
        name = quoted(model.schema.features[feature].name)
        note(f"{name} {fault}, so the answers may be far off. `treecli drift` checks every column.")


class InputWatch:
    """Counts each profiled column's gaps, zeros and values outside its range, on a sample of each large block."""

    def __init__(self, model: Trained) -> None:
        self._model, self._distributions, self._rows = model, model.distributions, 0
        self._features = np.array([*self._distributions], np.intp)
        ranges = np.array([one.range for one in self._distributions.values()]).reshape(-1, 2)
        self._lows, self._highs = ranges[:, :1], ranges[:, 1:]
        self._counts = np.zeros((3, len(self._features)))

    def add(self, features: FeatureMatrix) -> None:
        most, rows = max(_CELLS_AT_A_TIME // (len(self._features) + 1), _LEAST_ROWS), np.arange(features.rows)
        if features.rows > most:  # spread evenly, but with no period that the rows might share
            rows = (np.arange(most) * _GOLDEN % 1 * features.rows).astype(np.intp)
        values = features.values[np.ix_(self._features, rows)]
        masks = np.isnan(values), (values < self._lows) | (values > self._highs), values == 0
        self._counts += np.count_nonzero(masks, axis=2) * (features.rows / max(len(rows), 1))
        self._rows += features.rows

    def faults(self) -> dict[int, str]:
        """For each column that has become mostly blank or lies mostly outside its range, a clause that says so."""
        found, shares = {}, np.minimum(self._counts / max(self._rows, 1), 1)
        for at in np.flatnonzero(shares[:2].any(axis=0)).tolist():
            feature = int(self._features[at])
            if fault := self._fault(self._model.schema.features[feature], self._distributions[feature], *shares[:, at]):
                found[feature] = fault
        return found

    def _fault(
        self, column: Column, training: Distribution, missing: float, outside: float, zeros: float
    ) -> str | None:
        was_missing, was_outside = training.shares[MISSING], training.shares[OUTSIDE] + training.leeway
        if _is_most(was_missing, missing) and self._is_real(was_missing, missing):
            return f"is blank in {percent(missing)} of rows, against {percent(was_missing)} in training"
        # Zero is the same in any unit, so it is no sign that the unit is right.
        telling = max(1 - missing - zeros * (column.kind == "numeric"), outside, 1e-9)
        is_most = _is_most(was_outside / max(1 - was_missing, 1e-9), outside / telling)
        if not (is_most and self._is_real(was_outside, outside)):
            return None
        if column.kind == "categorical":
            return f"has a category that training seldom or never saw in {rate_text(outside)} of rows"
        units = ", as if its units had changed" * (column.kind == "numeric")
        return f"is outside training's range of {range_text(column, training)} in {rate_text(outside)} of rows{units}"

    def _is_real(self, before: float, now: float) -> bool:
        profile = self._model.report.profile
        assert profile
        found = surprise(np.array(before), np.array(now), (profile.rows, self._rows))
        return bool(now > before and found > _LEAST_SURPRISE)


def _is_most(before: float, now: float) -> bool:
    """Whether a share is over half, and has come a good part of the way from what it was to the whole."""
    return now > max(0.5, before + (1 - before) / 3)


def range_text(column: Column, distribution: Distribution) -> str:
    low, high = distribution.range
    return " to ".join(value_text(column, distribution, end) for end in (low, column.latest or high))


def value_text(column: Column, distribution: Distribution, value: float) -> str:
    """A number with as many digits as tell it from its neighbours among the edges and the ends of the range."""
    if ends := _ENDS.get(column.kind):
        return column.text(np.clip(value, *ends) // 1e6 * 1e6)
    gap = min((abs(one - value) for one in (*distribution.edges, *distribution.range) if one != value), default=np.inf)
    digits = int(np.clip(np.log10(abs(value) / gap) + 2, 3, 15)) if 0 < gap < abs(value) < np.inf else 3
    return short_number(value, digits + (2 * value % 1 == 0))  # 110.5 lies between whole numbers, and 110 does not
