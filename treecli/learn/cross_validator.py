"""Which rows to train on, and which to hold out. Scores, pruning, tuning and a forest's samples all ask here."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np

from treecli.arrays import Ints, Mask
from treecli.data.dataset import Dataset
from treecli.errors import TreecliError
from treecli.kernel.rng import bootstrap
from treecli.learn.ranked import rank
from treecli.model.settings import DEFAULT_FOLDS
from treecli.options import spell
from treecli.words import counted

Rows = TypeVar("Rows", bound=Dataset)


class Fold(NamedTuple):
    train: Mask
    held_out: Mask


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """How a forest's tree draws its rows. By default: as many as there are, all as likely, each with its weight."""

    bootstrap: bool = True  # if not, it gets every row once
    draws: int | None = None
    by_weight: bool = False  # weights set the chances instead, as in scikit-learn
    balanced: bool = False  # each sample gives every class the same total weight

    def weighted(self, data: Rows, counts: Ints) -> Rows:
        sample = replace(data, weights=counts.astype(np.float64)) if self.by_weight else data.reweighted(counts)
        return sample.balanced() if self.balanced else sample


@dataclass(frozen=True)
class CrossValidator:
    """Deals rows at random, with every class or tenth of the target in proportion."""

    fold_count: int = DEFAULT_FOLDS
    seed: int = 0
    sampling: Sampling = field(default_factory=Sampling)

    def folds(self, data: Dataset) -> list[Fold]:
        assignment = np.empty(data.rows, np.int32)
        assignment[_stratified_order(data, self.seed)] = np.arange(data.rows) % self.fold_count
        return [Fold(assignment != fold, assignment == fold) for fold in range(self.fold_count)]

    def hold_out(self, data: Dataset, fraction: float) -> Fold:
        """One share of the rows to test on. Every class keeps at least one row to train on."""
        order = _stratified_order(data, self.seed)
        held = np.diff(np.floor(np.arange(data.rows + 1) * fraction + 0.5)) > 0
        strata = data.targets[order] if data.classes else np.zeros(data.rows)
        firsts = np.flatnonzero(np.diff(strata, prepend=-1))
        held[firsts[np.logical_and.reduceat(held, firsts)]] = False
        if not held.any():
            raise TreecliError(
                f"{spell('test_size', fraction)} leaves nothing to test on among {counted(data.rows, 'row')}."
            )
        held = held[order.argsort()]
        return Fold(~held, held)

    def bootstrap(self, data: Dataset, seed: int) -> Ints:
        """How often one of a forest's trees trains on each row. It holds out those that come up 0 times."""
        sampling, draws = self.sampling, self.sampling.draws or data.rows
        if not sampling.bootstrap:
            return np.ones(data.rows, np.uint8)
        if sampling.by_weight or draws != data.rows:
            chances = data.weights if sampling.by_weight else np.ones(data.rows)
            return np.random.default_rng(seed).multinomial(draws, chances / chances.sum())
        counts: Ints = bootstrap(data.rows, seed)
        return counts

    def subsample(self, data: Dataset, rows: int) -> Ints:
        """So many rows, ascending, for a trial that has to be quick."""
        return np.sort(np.random.default_rng(self.seed).choice(data.rows, rows, replace=False))


def _stratified_order(data: Dataset, seed: int) -> Ints:
    """The rows shuffled, then grouped by class or by tenth of the target."""
    order = _order_by_content(data)[np.random.default_rng(seed).permutation(data.rows)]
    targets = data.targets[order]
    strata = targets if data.classes else np.searchsorted(np.quantile(targets, np.arange(1, 10) / 10), targets)
    return order[strata.astype(np.int16).argsort(kind="stable")]


def _order_by_content(data: Dataset) -> Ints:
    """An order that does not depend on how the file was sorted, so that neither does the pruned tree."""
    digest = (data.targets + 0.0).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for ranks in rank(data).ranks:
        mixed = (ranks + np.int64(ranks.sum(dtype=np.int64) * 4099)).view(np.uint64) * np.uint64(0xBF58476D1CE4E5B9)
        digest += (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
    return digest.argsort(kind="stable")
