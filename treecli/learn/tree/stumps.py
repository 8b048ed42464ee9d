"""The best single question on each of some columns."""

from collections.abc import Iterator, Sequence

import numpy as np

from treecli.data.dataset import Dataset
from treecli.learn.monitor import Monitor
from treecli.learn.ranked import rank
from treecli.learn.tree.grow import grow_tree
from treecli.learn.tree.params import TreeParams
from treecli.model.trained import Trained
from treecli.model.trees.node_stats import NodeStats
from treecli.tasks import task_of


def stumps(model: Trained, data: Dataset, features: Sequence[int]) -> Iterator[NodeStats]:
    """A one-split tree on each feature, by the model's criterion and least leaf. With no split it is a single leaf."""
    ranked = rank(data.with_safe_weights())
    objective = task_of(data).objective(ranked, model.ensemble.objective.name)
    params = TreeParams(objective=objective, max_depth=1, min_samples_leaf=model.report.options.min_samples_leaf or 1)
    for feature in features:
        yield NodeStats(grow_tree(ranked, params, Monitor(), columns=np.array([feature])), objective.criterion)
