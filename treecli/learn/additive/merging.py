"""From fine tables to a few steps: cells of about the same effect are merged, and terms that add little are dropped."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Floats, sums_by
from treecli.learn.additive.draft import CellTotals, Draft
from treecli.learn.additive.selection import shortened
from treecli.learn.additive.tables import BinTable, StepRules, TableSet


class _Prices(NamedTuple):
    """What each thing must save, in weighted squared error."""

    step: float
    pair_step: float
    column: float
    pair: float
    word: float
    selection: float = 0  # for a term to join a short model, given those already in it


# A price is so many times the noise, plus such a share of the loss.
_USUAL = _Prices(0.1, 0.2, 0.5, 3, 0.1), _Prices(1e-5, 1e-5, 2e-5, 1e-4, 2e-6)
_SHORT = _Prices(1, 2, 1, 3, 0.1, 3), _Prices(3e-4, 5e-4, 3e-4, 2e-3, 2e-6, 2e-3)
_WITH_JUMPS = _Prices(3, 0, 3, 0, 0)  # where effects jump, a small step is more likely noise than part of a curve
_ROUGHNESS_PRICE = 1e-3
_LEAST_PRICE = 1e-7  # of the scores' variance, or a target with no noise would keep every rounding error
_LEAST_ROWS = 5


@dataclass(frozen=True)
class StepLimits:
    max_steps: int | None = None
    min_samples_leaf: int | None = None
    min_weight_fraction_leaf: float | None = None

    def sizes(self, rows: Floats, weights: Floats, whole: CellTotals) -> Floats:
        """Some cells' shares of the least that a step may hold, by the stricter limit."""
        sizes = rows / (self.min_samples_leaf or min(_LEAST_ROWS, max(int(whole.rows[0]) // 20, 1)))
        fraction = self.min_weight_fraction_leaf
        return np.minimum(sizes, weights / (fraction * whole.weights[0])) if fraction else sizes


def in_steps(draft: Draft, limits: StepLimits) -> Draft:
    """The draft with steps in place of bins. Each takes the mean of its cells' effects, weighted by their hessians."""
    now = draft.cycler(draft.scores)
    totals_in = draft.totals(hessians := now.derivatives[:, 1].copy())
    level = np.average(draft.scores, weights=hessians + 1e-300)
    least = _LEAST_PRICE * (hessians * (draft.scores - level) ** 2).sum() * (draft.row_count / draft.train.sum())
    own, shares = np.array(_SHORT if limits.max_steps else _USUAL)
    own = np.maximum(own, _WITH_JUMPS) if draft.params.takes_jumps else own
    prices = _Prices(*np.maximum(now.noise * (own + shares * draft.row_count), least))
    rules = StepRules(prices.step, prices.pair_step, _ROUGHNESS_PRICE if limits.max_steps else 0, limits.max_steps or 0)

    is_worthy = draft.words.spreads(draft.word_effects, hessians) > prices.word
    whole = totals_in(None)
    present = [draft.words.totals(one * draft.train) for one in (np.ones(len(hessians)), draft.rows.data.weights)]
    for side in (present, [whole.rows - present[0], whole.weights - present[1]]):
        is_worthy &= limits.sizes(side[0], side[1], whole) > 1 - 1e-9
    draft = draft.keeping_words(is_worthy)
    if limits.max_steps:
        draft = shortened(draft, hessians, prices.selection, limits.max_steps)
    tables, effects = [], []
    for table, shape in zip(draft.tables.tables, draft.tables.parts(draft.effects), strict=True):
        assert isinstance(table, BinTable)
        price = prices.pair if table.layout.width > 1 else prices.column
        weights, *sizes = totals_in(table)
        centred = shape - np.average(shape, weights=weights + 1e-300)
        if ((totals := weights * centred) * centred).sum() <= price:  # steps can be worth no more than their cells
            continue
        cell_sizes = limits.sizes(sizes[0], sizes[1], whole)
        steps, leaves = table.merged(np.stack([weights, totals, cell_sizes], axis=1), rules)
        weights, totals = (sums_by(leaves, one, steps.layout.height) for one in (weights, totals))
        if ((means := totals / (weights + 1e-300)) * totals).sum() > price:
            tables.append(steps)
            effects.append(means)

    scores = draft.words.added(draft.word_effects, len(hessians))
    for steps, means in zip(tables, effects, strict=True):
        scores += means[steps.codes]
    base = float(level - np.average(scores, weights=hessians + 1e-300))
    return replace(
        draft,
        params=replace(
            draft.params, rate=1.0, doubt=20.0, cell_doubt=20.0, word_doubt=20.0, takes_jumps=False, sharpens=False
        ),
        base=base,
        whole=None,
        scores=scores + base,
        tables=TableSet(tables),
        effects=np.concatenate([np.zeros(0), *effects]),
    )
