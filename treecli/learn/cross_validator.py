"""Which rows to train on, and which to hold out. Scores, pruning, tuning and a forest's samples all ask here."""

from dataclasses import dataclass, field, replace

import numpy as np

from treecli.arrays import Ints, Mask
from treecli.data.dataset import Dataset, Rows
from treecli.errors import TreecliError
from treecli.kernel.rng import bootstrap
from treecli.learn.dealers import Fold, dealer_for
from treecli.model.settings import DEFAULT_FOLDS
from treecli.options import spell
from treecli.words import counted


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """How a forest's tree draws ungrouped rows. By default: as many as there are, all as likely, with their weights."""

    bootstrap: bool = True  # if not, it gets every row once
    draws: int | None = None
    by_weight: bool = False  # weights set the chances instead, as in scikit-learn
    balanced: bool = False  # each sample gives every class the same total weight

    def weighted(self, data: Rows, counts: Ints) -> Rows:
        sample = replace(data, weights=counts.astype(np.float64)) if self.by_weight else data.reweighted(counts)
        return sample.balanced() if self.balanced else sample


@dataclass(frozen=True)
class CrossValidator:
    """Holds out whole groups if the dataset has groups, later rows if it has times, and otherwise rows at random."""

    fold_count: int = DEFAULT_FOLDS
    seed: int = 0
    sampling: Sampling = field(default_factory=Sampling)

    def most_folds(self, data: Dataset) -> int:
        """0 if no rows can be held out."""
        return dealer_for(data, self.seed).most_folds

    def units(self, data: Dataset) -> str:
        """What there is to deal, in words."""
        return dealer_for(data, self.seed).units

    def folds(self, data: Dataset) -> list[Fold]:
        """As many as asked for, or as the rows allow."""
        dealer = dealer_for(data, self.seed)
        return dealer.folds(min(self.fold_count, dealer.most_folds))

    def advisers(self, data: Dataset, at: int, folds: int) -> list[int]:
        """The folds whose losses may choose the settings for one fold: those of the rows that it trains on."""
        return [other for other in range(folds if data.times is None else at) if other != at]

    def within(self, data: Rows, train: Mask) -> tuple["CrossValidator", Rows]:
        """How a fold with no adviser chooses for itself. If its rows are all of one time, they are dealt at random."""
        own = data.take(np.flatnonzero(train))
        return replace(self, fold_count=DEFAULT_FOLDS), own if self.most_folds(own) else replace(own, times=None)

    def hold_out(self, data: Dataset, fraction: float) -> Fold:
        """One share of the rows to test on."""
        held = dealer_for(data, self.seed).test_rows(fraction)
        if not held.any():
            raise TreecliError(
                f"{spell('test_size', fraction)} leaves nothing to test on among {counted(data.rows, 'row')}."
            )
        return Fold(~held, held)

    def trusts_out_of_bag(self, data: Dataset) -> bool:
        """A sample leaves out early rows as readily as late ones."""
        return data.times is None

    def bootstrap(self, data: Dataset, seed: int) -> Ints:
        """How often one of a forest's trees trains on each row. It holds out those that come up 0 times."""
        sampling, draws = self.sampling, self.sampling.draws or data.rows
        counts: Ints
        if not sampling.bootstrap:
            counts = np.ones(data.rows, np.uint8)
        elif data.groups is not None:
            counts = bootstrap(data.group_count, seed)[data.groups]
        elif sampling.by_weight or draws != data.rows:
            chances = data.weights if sampling.by_weight else np.ones(data.rows)
            counts = np.random.default_rng(seed).multinomial(draws, chances / chances.sum())
        else:
            counts = bootstrap(data.rows, seed)
        return counts

    def subsample(self, data: Dataset, rows: int) -> Ints:
        """About so many rows, ascending, for a trial that has to be quick."""
        return dealer_for(data, self.seed).subsample(rows) if rows < data.rows else np.arange(data.rows)
