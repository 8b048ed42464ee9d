"""Spotting a column that gives the target away."""

import numpy as np

from treecli.learn.grow import grow_tree
from treecli.learn.options import Options
from treecli.learn.ranked import Ranked
from treecli.learn.watch import Watch
from treecli.metrics import squared_losses
from treecli.model.model import Trained
from treecli.model.voting import mean_output

_LEAST_ROWS = 1000
_MOST_ROWS = 8000
_TREES_ASKED = 2


def leaking_feature(data: Ranked, model: Trained) -> int | None:
    """A column whose own tree removes nearly all loss on rows it did not see. Only the leading ones can be such."""
    if data.rows < _LEAST_ROWS:
        return None
    gains = np.zeros(data.features)
    for number in range(1, min(len(model.trees), _TREES_ASKED) + 1):
        stats = model.stats(number)
        gains += np.bincount(stats.tree.nodes["feature"], stats.gains, data.features)
    rows = np.random.default_rng(0).choice(data.rows, min(data.rows, _MOST_ROWS), replace=False)
    trains = np.arange(len(rows)) % 4 > 0
    options = Options(criterion="gini" if data.class_count else "squared_error", min_samples_leaf=3)
    for feature in (-gains).argsort(kind="stable")[:2]:
        alone = data.take(rows, slice(feature, feature + 1))
        tree = grow_tree(alone, trains.astype(np.float64), options, Watch())
        losses = squared_losses(
            alone.targets, mean_output([tree], alone.values, data.class_count, 1), bool(data.class_count)
        )
        if data.class_count:
            nearly_none = 0.05 * (1 - ((np.bincount(alone.targets.astype(np.intp)) / len(rows)) ** 2).sum())
        else:
            nearly_none = 0.01 * alone.targets.var()
        if losses[~trains].mean() < nearly_none:
            return int(feature)
    return None
