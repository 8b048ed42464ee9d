"""The best single question on each of some columns."""

from collections.abc import Iterator, Sequence

import numpy as np

from treecli.data.dataset import Dataset
from treecli.learn.grow import grow_tree
from treecli.learn.monitor import Monitor
from treecli.learn.ranked import rank
from treecli.learn.tree_params import TreeParams
from treecli.model.model import Trained
from treecli.model.node_stats import NodeStats


def stumps(model: Trained, data: Dataset, features: Sequence[int]) -> Iterator[NodeStats]:
    """By the model's criterion and least leaf. One that finds no question is a single leaf."""
    criterion, ranked = model.ensemble.criterion, rank(data.learnable())
    params = TreeParams(criterion=criterion, max_depth=1, min_samples_leaf=model.report.options.min_samples_leaf or 1)
    for feature in features:
        yield NodeStats(grow_tree(ranked, params, Monitor(), columns=np.array([feature])), criterion)
