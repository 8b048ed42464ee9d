"""The bootstrap: which rows each tree of a forest trains on, and so which are out of bag."""

from dataclasses import dataclass, replace

import numpy as np

from treecli.common.arrays import Ints
from treecli.data.dataset import AnyDataset, Dataset
from treecli.kernel.common.rng import bootstrap


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """How a forest's tree draws ungrouped rows. By default: as many as there are, all as likely, with their weights."""

    bootstrap: bool = True  # if not, it gets every row once
    draws: int | None = None
    by_weight: bool = False  # weights set the chances instead, as in scikit-learn
    balanced: bool = False  # each sample gives every class the same total weight

    def weighted(self, data: AnyDataset, counts: Ints) -> AnyDataset:
        sample = replace(data, weights=counts.astype(np.float64)) if self.by_weight else data.reweighted(counts)
        return sample.balanced() if self.balanced else sample

    def counts(self, data: Dataset, seed: int) -> Ints:
        """How often one tree trains on each row. Groups are drawn whole."""
        draws = self.draws or data.rows
        counts: Ints
        if not self.bootstrap:
            counts = np.ones(data.rows, np.uint8)
        elif data.groups is not None:
            counts = bootstrap(data.group_count, seed)[data.groups]
        elif self.by_weight or draws != data.rows:
            chances = data.weights if self.by_weight else np.ones(data.rows)
            counts = np.random.default_rng(seed).multinomial(draws, chances / chances.sum())
        else:
            counts = bootstrap(data.rows, seed)
        return counts
