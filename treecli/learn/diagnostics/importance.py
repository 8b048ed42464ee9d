"""Each feature's share of the loss that an ensemble removes on rows that it did not train on.

A split's gain is counted on held-out rows, as the step from a node's value to its child's, times those rows' error at
the node (Zhou and Hooker 2021, "Unbiased measurement of feature importance in tree-based methods"). A split on noise
steps either way, so its gain is 0 on average. In a booster the error is what the earlier trees have left.

An additive model's terms have no order, so each one's gain is what the loss would rise by without it. A pair's goes to
its two columns equally.
"""

from collections.abc import Callable
from itertools import islice

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask, sampled_rows, sums_by
from treecli.data.dataset import Dataset
from treecli.model.ensemble import Ensemble
from treecli.model.trees.tree import Tree

_MOST_ROWS, _ENOUGH_ROWS = 30_000, 2000
_MOST_TREES, _LEAST_TREES, _TREES_TIMES_CLASSES = 40, 10, 200  # of a forest
_MOST_CLASSES = 32
_LEAST_ROWS_TO_TRUST = 50
_LEAST_ROWS_TO_TEST, _STANDARD_ERRORS = 100, 2


class HeldOutGains:
    def __init__(self, data: Dataset, by_medians: bool) -> None:
        self._sample = sampled_rows(data.rows, _MOST_ROWS)
        count = len(self._sample)
        self._data = data = data.unranked() if count == data.rows else data.unranked().take(self._sample)
        self._outputs = data.telling_outputs(_MOST_CLASSES)
        # A model of medians is blind to how far its outliers lie.
        self._targets = np.clip(data.targets, *np.quantile(data.targets, [0.01, 0.99])) if by_medians else data.targets
        self._unit = 1.0 if data.classes else float(np.ptp(self._targets)) or 1.0  # keeps products finite
        self._gains, self._counted = np.zeros(data.feature_count), np.zeros(count, bool)
        self._moves = np.zeros((len(self._outputs), count))  # how far the trees took each row from their roots

    @property
    def has_enough(self) -> bool:
        return bool(self._counted.sum() >= _ENOUGH_ROWS)

    def add(self, ensemble: Ensemble, unseen: Mask | Callable[[int], Mask]) -> None:
        """Count an ensemble's gains. `unseen` marks the rows that it did not train on, or gives those of each tree."""
        unseen_by = unseen if callable(unseen) else lambda _: unseen
        if ensemble.is_boosted:
            (self._add_terms if ensemble.is_additive else self._add_booster)(ensemble, self._rows(unseen_by(0)))
            return
        count = np.clip(_TREES_TIMES_CLASSES // len(self._outputs), _LEAST_TREES, _MOST_TREES)
        for number, (_, tree) in enumerate(islice(ensemble.summands(), count)):
            rows = self._rows(unseen_by(number))
            leaves = tree.find_leaves(self._data.features, rows)
            held = _node_sums(tree, leaves, self._data.weights[rows])
            trusted = np.inf if ensemble.is_geometric else _LEAST_ROWS_TO_TRUST  # a logarithm is no guess of the truth
            for at, output in enumerate(self._outputs):
                values = _node_means(tree, tree.leaves.output(output)) / self._unit
                truth = _node_sums(tree, leaves, self._data.weights[rows] * self._truth(output, rows)) / self._unit
                self._add_splits(tree, values, truth, held, trusted)
                self._moves[at, rows] += values[~tree.is_split][leaves] - values[0]

    def _add_booster(self, ensemble: Ensemble, rows: Ints) -> None:
        totals, weights = np.tile(np.array(ensemble.base), (len(rows), 1)), self._data.weights[rows]
        outputs = start = ensemble.linked(totals).copy()
        places = np.arange(len(rows), dtype=np.int32)
        for scale, tree in ensemble.summands() if len(rows) else ():
            if not (index := tree.leaves.adds_to):  # each class has had its turn
                outputs = ensemble.linked(totals)
            output, leaves = index + (len(self._data.classes) == 2), tree.find_leaves(self._data.features, rows)
            errors = weights * (self._truth(output, rows) - outputs[:, output]) / self._unit
            added = scale * tree.leaves.output(index)
            self._add_splits(tree, _node_means(tree, added) / self._unit, _node_sums(tree, leaves, errors))
            tree.leaves.add_to(totals, places, leaves, scale)
        if len(rows):
            self._moves[:, rows] += (ensemble.linked(totals) - start)[:, self._outputs].T / self._unit

    def _add_terms(self, ensemble: Ensemble, rows: Ints) -> None:
        features, output = self._data.features.take(rows), self._outputs[0]
        raw, truth = ensemble.raw_predict(features, 1), self._truth(output, rows)
        outputs = ensemble.linked(raw)[:, output]
        for tree in ensemble.trees:
            effects = tree.leaves.output(0)[tree.find_leaves(features)]
            errors = truth - ensemble.linked(raw - effects[:, None] / 2)[:, output]  # the loss's slope, half way
            gain = (self._data.weights[rows] * (effects / self._unit) * (errors / self._unit)).sum()
            asked = np.unique(tree.split_features)
            self._gains[asked] += gain / max(len(asked), 1)
        self._moves[0, rows] += (outputs - ensemble.linked(np.array([ensemble.base]))[0, output]) / self._unit

    def _add_splits(
        self, tree: Tree, values: Floats, sums: Floats, held: Floats | None = None, trusted: float = 0
    ) -> None:
        """Count one tree's gains. `sums` are each node's total error, or with `held` weights its total truth.

        A node's own value is then its guess only if it has `trusted` rows or more.
        """
        splits = np.flatnonzero(tree.is_split)
        if held is not None:
            # A small node's own value is overfitted, and any split that undid that would seem to gain.
            is_small = tree.sum_up(tree.leaves.rows.astype(np.float64))[splits] < trusted
            centres = np.divide(sums[splits], held[splits], out=values[splits], where=is_small & (held[splits] > 0))
        for children in (splits + 1, tree.nodes["no"][splits]):
            errors = sums[children] if held is None else sums[children] - held[children] * centres
            self._gains += np.bincount(
                tree.split_features, (values[children] - values[splits]) * errors, len(self._gains)
            )

    def _rows(self, unseen: Mask) -> Ints:
        self._counted |= unseen[self._sample]
        return np.flatnonzero(unseen[self._sample]).astype(np.int32)

    def _truth(self, output: int, rows: Ints | slice = slice(None)) -> Floats:
        return 1.0 * (self._targets[rows] == output) if self._data.classes else self._targets[rows]

    def shares(self, used: list[int]) -> list[float] | None:
        """Each feature's share of the gain. All are 0 if it is within chance; None if the rows are too few to say."""
        gains = np.zeros(len(self._gains))
        gains[used] = np.maximum(self._gains[used], 0)
        # Among thousands of terms many gain by chance, so a text's losing terms are set against its gaining ones.
        owners = self._data.owners
        net, gross = (np.bincount(owners, own) for own in (self._gains, gains))
        gains *= np.divide(net, gross, out=np.zeros(len(net)), where=(gross > 0) & (net > 0))[owners]
        if self._data.rows < _LEAST_ROWS_TO_TEST:
            return list(map(float, gains / gains.sum())) if gains.any() else None
        return list(map(float, gains / (gains.sum() or 1) * self._beats_chance()))

    def _beats_chance(self) -> bool:
        """Whether the moves are correlated with the truth. Otherwise noise would share out all the importance."""
        truth = np.array([self._truth(output) for output in self._outputs]) / self._unit
        truth -= np.average(truth, axis=1, weights=self._data.weights)[:, None]
        truth *= self._data.weights  # an exposure weights the truth: a rate is the noisier the shorter it is
        variance = np.square(truth).mean(axis=1) @ np.square(self._moves).sum(axis=1)
        return bool((truth * self._moves).sum() > _STANDARD_ERRORS * np.sqrt(variance))


def _node_sums(tree: Tree, leaves: Ints, amounts: Floats) -> Floats:
    return tree.sum_up(sums_by(leaves, amounts, tree.leaf_count))


def _node_means(tree: Tree, leaf_values: Floats) -> Floats:
    """Each node's mean leaf value, weighted as in training so that a split's two steps cancel on noise."""
    return tree.sum_up(tree.leaves.weights * leaf_values) / tree.sum_up(tree.leaves.weights)
