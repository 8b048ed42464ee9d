"""From a draft in steps to an ensemble: a tree for each term, strongest first, with effects short enough to print."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Floats, sums_by
from treecli.kernel.common.dtypes import TERM_THRESHOLD
from treecli.learn.additive.draft import CellTotals, Draft
from treecli.learn.additive.sketches import LEAF, Sketch, at_most, chain, nodes_of
from treecli.learn.additive.tables import EffectTable, StepTable
from treecli.model.ensemble import LOG_DECIMALS, Ensemble
from treecli.model.objectives import SQUARED_ERROR
from treecli.model.trees.leaves import ValueLeaves
from treecli.model.trees.tree import Tree
from treecli.model.trees.tree_list import TreeList

_FINER_THAN_ERRORS, _FINEST = 1e-3, 1e-5  # the last digit, against the usual error and against the largest effect
_EMPTY_SHARE = 1e-30  # the weight of a step with no rows. At 0, the means that every tree's reader takes would fail


class _Steps(NamedTuple):
    sketch: Sketch
    rows: Floats
    weights: Floats
    effects: Floats


def ensemble_of(draft: Draft, least_target: float = np.inf) -> Ensemble:
    """Each term's effects average 0 over the training rows. A step that had no rows gets that average.

    The `least_target` is that of any larger table for which the rows stand.
    """
    rows, totals_in = draft.rows, draft.totals(np.zeros(len(draft.train)))
    terms = list(_steps(draft, totals_in))
    means = [float((one.weights * one.effects).sum() / one.weights.sum()) for one in terms]
    effects = [(one.effects - mean) * rows.unit * (one.rows > 0) for one, mean in zip(terms, means, strict=True)]
    base = rows.origin + rows.unit * (draft.base + math.fsum(means))
    decimals = _decimals(draft, max((abs(own).max() for own in effects), default=0) or abs(base))
    base, effects = round(base, decimals), [np.round(own, decimals) + 0.0 for own in effects]
    terms = [one._replace(effects=own) for one, own in zip(terms, effects, strict=True) if own.any()]
    terms.sort(key=lambda one: -(one.weights * (one.effects / rows.unit) ** 2).sum())
    whole = _Steps(LEAF, *totals_in(None)[1:], np.zeros(1))
    can_undershoot = base + sum(one.effects.min() for one in terms) < 0 <= min(rows.data.targets.min(), least_target)
    return Ensemble(
        kind="additive",
        trees=TreeList(map(_tree, terms or [whole])),
        objective=SQUARED_ERROR,  # its trees hold numbers, whatever the task
        base=[base + 0.0],
        scales=[1.0] * max(len(terms), 1),
        link="non_negative" if rows.objective.link == "identity" and can_undershoot else rows.objective.link,
    )


def _steps(draft: Draft, totals_in: Callable[[EffectTable], CellTotals]) -> Iterator[_Steps]:
    by_row = draft.train.astype(np.float64), draft.rows.data.weights * draft.train
    for table, effects in zip(draft.tables.tables, draft.tables.parts(draft.effects), strict=True):
        assert isinstance(table, StepTable)
        sketch, leaves = table.without_repeats(effects)
        counts, weights = (sums_by(leaves, one) for one in totals_in(table)[1:])
        yield _Steps(sketch, counts, weights, effects[leaves.searchsorted(np.arange(len(counts)))])
    counts, weights = (np.stack([own := draft.words.totals(one), one.sum() - own], axis=1) for one in by_row)
    for at, feature in enumerate(draft.words.features.tolist()):
        sketch = chain([at_most(feature, TERM_THRESHOLD)])
        yield _Steps(sketch, counts[at], weights[at], np.array([draft.word_effects[at], 0]))


def _decimals(draft: Draft, largest: float) -> int:
    """How many to keep. The model holds no more than are printed, so the printed table gives its very answers."""
    rows = draft.rows
    if rows.objective.link != "identity":
        return LOG_DECIMALS
    error = rows.unit * np.median(abs(draft.scores - rows.targets)[draft.train])
    finest = max(min(error, largest) * _FINER_THAN_ERRORS, largest * _FINEST, 1e-300)
    return -int(f"{finest:e}".partition("e")[2])


def _tree(term: _Steps) -> Tree:
    weights = np.maximum(term.weights, _EMPTY_SHARE * term.weights.sum())
    leaves = ValueLeaves(term.rows.astype(np.int32), weights, term.effects, np.zeros(len(weights)))
    return Tree(*nodes_of(term.sketch), leaves)
