"""Making the folds, a test share or a subsample of a dataset, in the way that its groups or times call for."""

from dataclasses import dataclass, replace

import numpy as np

from treecli.common.arrays import Ints, Mask
from treecli.common.messages import TreecliError, counted, spell
from treecli.data.dataset import AnyDataset, Dataset
from treecli.learn.validation.fold_strategies import strategy_for
from treecli.learn.validation.nested_split import Fold, NestedSplit
from treecli.model.settings import DEFAULT_FOLDS

_MOST_ROWS_FOR_FOLDS = 30_000
_LEAST_UNITS = 1000  # groups or times, for a tenth of them to stand for all


@dataclass(frozen=True)
class CrossValidator:
    """Holds out whole groups if the dataset has groups, later rows if it has times, and otherwise rows at random."""

    fold_count: int = DEFAULT_FOLDS
    seed: int = 0

    def with_folds(self) -> "CrossValidator":
        """For a step that needs held-out rows, whether or not scores were asked for."""
        return replace(self, fold_count=self.fold_count or DEFAULT_FOLDS)

    def most_folds(self, data: Dataset) -> int:
        """How many folds the rows allow. 0 if none can be held out."""
        return strategy_for(data, self.seed).most_folds

    def units(self, data: Dataset) -> str:
        """What the folds are made of, in words: so many rows, groups or times."""
        return strategy_for(data, self.seed).units

    def split(self, data: Dataset) -> NestedSplit:
        """As many folds as asked for, or as the rows allow."""
        strategy = strategy_for(data, self.seed)
        count = min(self.fold_count, strategy.most_folds)
        return NestedSplit(strategy.folds(count) if count else ())

    def split_for_choosing(self, data: Dataset) -> NestedSplit:
        """A split in which every scored fold has others to choose for it, whether or not scores were asked for.

        A large table needs only one fit, with a tenth of the rows to choose on and a tenth to score.
        """
        cv = self.with_folds()
        if data.rows > _MOST_ROWS_FOR_FOLDS and cv.fold_count == DEFAULT_FOLDS and cv.most_folds(data) >= _LEAST_UNITS:
            *_, first, second = replace(cv, fold_count=2 * DEFAULT_FOLDS).split(data).folds
            train = first.train & second.train
            return NestedSplit([Fold(train, first.held_out, is_scored=False), Fold(train, second.held_out, [0])])
        folds = list(cv.split(data).folds)
        if folds and not folds[0].selection_folds and (inner := cv._last_fold_within(data, folds[0].train)):
            folds = [replace(folds[0], selection_folds=[len(folds)]), *folds[1:], inner]
        return NestedSplit(folds)

    def _last_fold_within(self, data: Dataset, train: Mask) -> Fold | None:
        """A fold inside these rows, to choose for the earliest span of time, which has no fold before it."""
        own_cv, own = self.within(data, train)
        if not (inner := own_cv.split(own).folds):
            return None
        masks = np.zeros((2, data.rows), bool)
        masks[:, train] = inner[-1].train, inner[-1].held_out
        return Fold(masks[0], masks[1], is_scored=False)

    def within(self, data: AnyDataset, train: Mask) -> tuple["CrossValidator", AnyDataset]:
        """The validator and rows for a fold with no selection folds. Rows all of one time are dealt at random."""
        own = data.take(np.flatnonzero(train))
        return replace(self, fold_count=DEFAULT_FOLDS), own if self.most_folds(own) else replace(own, times=None)

    def hold_out(self, data: Dataset, fraction: float) -> Fold:
        """One share of the rows to test on."""
        held = strategy_for(data, self.seed).test_rows(fraction)
        if not held.any():
            raise TreecliError(
                f"{spell('test_size', fraction)} leaves nothing to test on among {counted(data.rows, 'row')}."
            )
        return Fold(~held, held)

    def trusts_out_of_bag(self, data: Dataset) -> bool:
        """Whether out-of-bag rows give a fair score. By time they do not, as early rows are left out too."""
        return data.times is None

    def subsample(self, data: Dataset, rows: int) -> Ints:
        """About so many rows, ascending, for a trial that has to be quick."""
        return strategy_for(data, self.seed).subsample(rows) if rows < data.rows else np.arange(data.rows)
