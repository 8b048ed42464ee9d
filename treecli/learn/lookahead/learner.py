"""A single tree from the look-ahead search."""

from dataclasses import dataclass, fields, replace

import numpy as np

from treecli.data.dataset import Dataset
from treecli.kernel.criteria.mistakes import Mistakes
from treecli.kernel.tree.builder import TreeBuilder
from treecli.learn.lookahead.problem import Problem, Solution
from treecli.learn.lookahead.search import LookaheadSearch
from treecli.learn.monitor import Monitor
from treecli.learn.ranked import RankedDataset
from treecli.learn.tree.grow import BranchDict, finish_tree, grow_best_first, grow_tree, tree_from_builder
from treecli.learn.tree.learner import CartLearner
from treecli.learn.tree.params import TreeParams
from treecli.model.objectives import SQUARED_ERROR
from treecli.model.trees.node_stats import NodeStats
from treecli.model.trees.tree import Tree

_CELLS = 2.5e8  # for one search: about a second and a half
_CELLS_AT_DEPTH_2 = 4e9  # where it usually ends long before, with a proof
_LEAST_PASSES = 50  # over a large table
_GINI_SHARES = (0.25, 1.0)  # the second is tried if the first leaves too much impurity
_TIE = 1e-11


@dataclass(frozen=True, kw_only=True)
class LookaheadLearner(CartLearner):
    @property
    def rival(self) -> CartLearner:
        return CartLearner(**{field.name: getattr(self, field.name) for field in fields(CartLearner)})

    def sure_features(self, data: Dataset) -> list[int]:
        return []

    def _raw_tree(self, data: RankedDataset) -> tuple[Tree, bool]:
        params = replace(self.params, cardinality_penalty=False, ccp_alpha=0.0)
        greedy = grow_tree(data, params, Monitor())
        most = _impurity(greedy, params)
        tree, proved = self._searched(data, params, params)
        if not proved and _weighs_mistakes(data, params):
            # The last little impurity often costs accuracy, so with no proof to give, it is not worth having.
            for share in _GINI_SHARES:
                rival, _ = self._searched(data, params, params.searching_by(Mistakes(share)))
                if _impurity(rival, params) < most * (1 - _TIE):
                    return rival, False
        return tree if _impurity(tree, params) < most * (1 - _TIE) else greedy, proved

    def _searched(self, data: RankedDataset, params: TreeParams, aim: TreeParams) -> tuple[Tree, bool]:
        """The best tree found by the `aim`'s criterion, and whether it is proved so."""
        assert params.max_depth
        rows, depth = np.flatnonzero(data.weights).astype(np.int32), params.max_depth
        searches = 1 + len(_GINI_SHARES) * _weighs_mistakes(data, params)
        cells = _CELLS_AT_DEPTH_2 if depth == 2 else _CELLS if searches > 1 else 2 * _CELLS
        work = max(cells, _LEAST_PASSES * len(rows) * data.dense_count)
        search = LookaheadSearch(
            data, aim, lambda done: self.monitor.advance(done / work / searches), proves=aim is params
        )
        solution = search.solve(Problem(rows, depth, min(params.max_leaf_nodes or 1 << depth, 1 << depth)), work)
        builder = TreeBuilder(data.targets, data.weights)
        _build(builder, builder.root(), solution, data, aim)
        return tree_from_builder(builder, data, params), solution.proved and search.is_exact


def _weighs_mistakes(data: RankedDataset, params: TreeParams) -> bool:
    """A least gain is in the criterion's own units, so a search by another could not keep to it."""
    return bool(data.classes) and (params.max_depth or 0) > 2 and not params.min_impurity_decrease


def _impurity(raw: Tree, params: TreeParams) -> float:
    return NodeStats(finish_tree(raw, params), params.criterion).leaf_impurity


def _build(
    builder: TreeBuilder, branch: BranchDict, solution: Solution, data: RankedDataset, params: TreeParams
) -> None:
    if not (split := solution.split):
        splitter = params.splitter_for(data, builder, np.arange(data.dense_count))
        top = branch | {"range": dict(zip(("low", "high"), solution.problem.range, strict=True))}
        grow_best_first(builder, splitter, top, solution.problem.leaves, Monitor())
        return
    marks = np.zeros(data.rows, np.uint8)
    marks[split.rows[: split.cut]] = 1
    finder = TreeParams(objective=SQUARED_ERROR)
    children = builder.impose(finder.splitter_for(data, builder, np.array([split.feature])), branch, marks)
    for child, own in zip(children, solution.sides, strict=True):
        _build(builder, child, own, data, params)
