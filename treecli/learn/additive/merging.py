"""From fine tables to a few steps: cells of about the same effect are merged, and terms that add little are dropped."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Floats, Mask, sums_by
from treecli.learn.additive.draft import Draft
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
_SHORT = _Prices(1, 2, 1, 3, 3, 3), _Prices(3e-4, 5e-4, 3e-4, 2e-3, 2e-3, 2e-3)
_WITH_JUMPS = _Prices(3, 0, 3, 0, 0)  # where effects jump, a small step is more likely noise than part of a curve
_ROUGHNESS_PRICE = 1e-3
_LEAST_PRICE = 1e-7  # of the scores' variance, or a target with no noise would keep every rounding error
_LEAST_ROWS = 5
_MOST_CANDIDATES, _ROWS_TO_COMPARE = 200, 20_000


@dataclass(frozen=True)
class StepLimits:
    max_steps: int | None = None
    min_samples_leaf: int | None = None
    min_weight_fraction_leaf: float | None = None

    def sizes(self, weights: Floats) -> list[Floats]:
        """For each limit, each row's share of the least that a step may hold."""
        rows = self.min_samples_leaf or min(_LEAST_ROWS, max(int(np.count_nonzero(weights)) // 20, 1))
        fraction = self.min_weight_fraction_leaf
        return [(weights > 0) / rows, *([weights / (fraction * weights.sum())] if fraction else [])]


def in_steps(draft: Draft, limits: StepLimits) -> Draft:
    """The draft with steps in place of bins. Each takes the mean of its cells' effects, weighted by their hessians."""
    now, rows = draft.cycler(draft.scores), draft.rows
    hessians, sizes = now.derivatives[:, 1].copy(), limits.sizes(rows.data.weights * draft.train)
    level = np.average(draft.scores, weights=hessians + 1e-300)
    least = _LEAST_PRICE * (hessians * (draft.scores - level) ** 2).sum()
    own, shares = np.array(_SHORT if limits.max_steps else _USUAL)
    own = np.maximum(own, _WITH_JUMPS) if draft.params.takes_jumps else own
    prices = _Prices(*np.maximum(now.noise * (own + shares * draft.train.sum()), least))
    rules = StepRules(prices.step, prices.pair_step, _ROUGHNESS_PRICE if limits.max_steps else 0, limits.max_steps or 0)

    shapes = list(zip(draft.tables.tables, draft.tables.parts(draft.effects), strict=True))
    if limits.max_steps:
        shapes = [shapes[at] for at in _needed(draft, hessians, prices.selection)]
    tables, effects = [], []
    for table, shape in shapes:
        assert isinstance(table, BinTable)
        price = prices.pair if table.layout.width > 1 else prices.column
        if table.spread(shape, hessians) <= price:
            continue
        weights, *counts = (sums_by(table.codes, one, len(shape)) for one in (hessians, *sizes))
        totals = weights * (shape - np.average(shape, weights=weights + 1e-300))
        steps, leaves = table.merged(np.stack([weights, totals, np.min(counts, axis=0)], axis=1), rules)
        weights, totals = (sums_by(leaves, one, steps.layout.height) for one in (weights, totals))
        if ((means := totals / (weights + 1e-300)) * totals).sum() > price:
            tables.append(steps)
            effects.append(means)

    is_kept = _kept_words(draft, hessians, sizes, prices.word, limits.max_steps)
    words, word_effects = draft.words.keeping(is_kept), draft.word_effects[is_kept]
    scores = words.added(word_effects, len(hessians))
    for steps, means in zip(tables, effects, strict=True):
        scores += means[steps.codes]
    base = float(level - np.average(scores, weights=hessians + 1e-300))
    return replace(
        draft,
        params=replace(
            draft.params, rate=1.0, doubt=20.0, cell_doubt=20.0, word_doubt=20.0, takes_jumps=False, sharpens=False
        ),
        base=base,
        scores=scores + base,
        tables=TableSet(tables),
        effects=np.concatenate([np.zeros(0), *effects]),
        words=words,
        word_effects=word_effects,
    )


def _needed(draft: Draft, hessians: Floats, price: float) -> list[int]:
    """Forward selection of the tables whose effects, each times a factor, add up to nearly those of all.

    So of two columns that say the same, one goes.
    """
    rows = np.flatnonzero(draft.train)
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:_ROWS_TO_COMPARE])
    weights = hessians[rows] * (draft.train.sum() / len(rows)) + 1e-300
    tables, parts = draft.tables.tables, draft.tables.parts(draft.effects)
    candidates = sorted(range(len(parts)), key=lambda at: -tables[at].spread(parts[at], hessians))[:_MOST_CANDIDATES]
    shapes = np.array([parts[at][tables[at].codes[rows]] for at in candidates])
    shapes = (shapes - np.average(shapes, 1, weights, keepdims=True)) * np.sqrt(weights)
    products, kept = shapes @ shapes.T, []
    wanted, whole = products.sum(axis=1), products.diagonal().copy()
    for _ in candidates:
        left = products.diagonal()
        gains = np.divide(wanted**2, left, out=np.zeros(len(left)), where=(left > 1e-6 * whole) & (wanted > 0))
        if gains[best := int(np.argmax(gains >= gains.max() * (1 - 1e-9)))] <= price:
            break
        kept.append(candidates[best])
        along = products[best] / left[best]
        wanted, products = wanted - along * wanted[best], products - np.outer(along, products[best])
    return sorted(kept)


def _kept_words(draft: Draft, hessians: Floats, sizes: list[Floats], price: float, most: int | None) -> Mask:
    """Those that are worth their price, and no more than `most` of any one text."""
    words, weights = draft.words, draft.words.totals(hessians)
    worths = weights * (1 - weights / (hessians.sum() + 1e-300)) * draft.word_effects**2
    is_kept: Mask = worths > price
    for size in sizes:
        is_kept &= np.minimum(own := words.totals(size), size.sum() - own) > 1 - 1e-9
    owners = draft.rows.data.owners[words.features]
    for owner in np.unique(owners) if most else ():
        rivals = np.flatnonzero(is_kept & (owners == owner))
        is_kept[rivals[(-worths[rivals]).argsort(kind="stable")[most:]]] = False
    return is_kept
