"""A small tree that mimics a model of many, so that its leaves are segments of the whole model's answers."""

from dataclasses import replace

import numpy as np

from treecli.data.dataset import Dataset
from treecli.learn.monitor import Monitor
from treecli.learn.ranked import rank
from treecli.learn.tree.grow import grow_tree
from treecli.learn.tree.params import TreeParams
from treecli.model.decision import Decision
from treecli.model.ensemble import Ensemble
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.objectives import GINI, SQUARED_ERROR, Objective
from treecli.model.trained import Trained
from treecli.model.trees.leaves import ClassLeaves
from treecli.model.trees.node_stats import NodeStats
from treecli.tasks import task_of

_LEAST_SHARE, _LEAST_ROWS = 0.02, 5  # in a leaf
_LEAST_GAIN = 0.002  # of a split, as a share of the answers' variation


def surrogate(model: Trained, data: Dataset, outcomes: Outcomes, leaves: int) -> tuple[Trained, float]:
    """The tree as a model of its own, and the share of the variation in the model's answers that it accounts for.

    It is fitted to the number or to the positive class's probability; among more classes, to the answers themselves.
    It sees no true target, so the rows can still show how its segments really fare.
    """
    classes, positive, in_logs = model.schema.classes, model.decision.positive, task_of(data).averages_logs
    rows = replace(data, weights=data.row_weights, follow_up=None, classes=[]).with_safe_weights()
    objective: Objective
    if len(classes) > 2:
        objective, rows = GINI, replace(rows, targets=outcomes.answers.astype(np.float64), classes=classes)
    else:
        outputs = outcomes.outputs[:, positive or 0]
        objective, rows = SQUARED_ERROR, replace(rows, targets=np.log(outputs) if in_logs else outputs.copy())
    params = TreeParams(
        objective=objective,
        max_leaf_nodes=leaves,
        min_samples_leaf=max(round(_LEAST_SHARE * rows.rows), _LEAST_ROWS),
        min_impurity_decrease=_LEAST_GAIN * rows.impurity(),
    )
    columns = np.array(model.schema.owners_of(model.used_features), np.intp)
    tree = grow_tree(rank(rows), params, Monitor(), columns=columns)
    stats = NodeStats(tree, objective.criterion)
    fidelity = 1 - stats.leaf_impurity / stats.impurities[0] if tree.leaf_count > 1 else 0.0
    if classes:  # so that a leaf answers what the model mostly does there, whatever its threshold or class weights
        totals = np.zeros((tree.leaf_count, len(classes)))
        np.add.at(totals, (tree.find_leaves(rows.features), outcomes.answers), rows.weights)
        objective, tree = GINI, replace(tree, leaves=ClassLeaves.of(tree.leaves.rows, totals))
    elif in_logs:
        tree = stats.with_values(np.exp(stats.predictions))
    elif model.objective.predicts_median:  # so that its segments are told by their medians too
        objective = model.objective
    mimic = replace(
        model.reporting(options=replace(model.report.options, class_weight=None)),
        ensemble=Ensemble.mean_of("tree", [tree], objective, max(len(classes), 1)),
        decision=Decision(positive),
    )
    return mimic, float(fidelity)
