"""Choosing the terms of a short model, by forward selection.

It adds, one at a time, the term whose effects, times some factor, bring the sum nearest to that of all the terms. So of
two columns or words that say the same, one goes.
"""

from dataclasses import replace

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.kernel.common.dtypes import HAS_TERM
from treecli.learn.additive.draft import Draft
from treecli.learn.additive.tables import TableSet

_MOST_CANDIDATES, _MOST_ROWS = 200, 20_000  # of tables, and of words
_NO_TEXT = -1


def shortened(draft: Draft, hessians: Floats, price: float, most_words: int) -> Draft:
    """The draft with only the terms that each save `price`. Its scores are still those of all."""
    data, tables, parts = draft.rows.data, draft.tables.tables, draft.tables.parts(draft.effects)
    rows = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(draft.train))[:_MOST_ROWS])
    weights = hessians[rows] * (draft.row_count / len(rows)) + 1e-300
    table_spreads = np.array([table.spread(own, hessians) for table, own in zip(tables, parts, strict=True)])
    leading, words = (
        (-spreads).argsort(kind="stable")[:_MOST_CANDIDATES]
        for spreads in (table_spreads, draft.words.spreads(draft.word_effects, hessians))
    )
    shapes, terms = (
        [parts[at][tables[at].codes[rows]] for at in leading],
        draft.words.features[words] - data.dense_count,
    )
    if len(words):
        shapes += list((data.terms.take(rows).values(terms) == HAS_TERM) * draft.word_effects[words, None])
    centred = (shapes - np.average(shapes, 1, weights, keepdims=True)) * np.sqrt(weights)
    texts = np.append(np.full(len(leading), _NO_TEXT), data.terms.sources[terms])
    chosen = _forward_selection(centred @ centred.T, price, texts, most_words)
    kept = np.sort(leading[chosen[chosen < len(leading)]]).tolist()
    kept_words = words[chosen[chosen >= len(leading)] - len(leading)]
    return replace(
        draft.keeping_words(np.isin(np.arange(len(draft.word_effects)), kept_words)),
        tables=TableSet([tables[at] for at in kept]),
        effects=np.concatenate([np.zeros(0), *(parts[at] for at in kept)]),
    )


def _forward_selection(products: Floats, price: float, texts: Ints, most_words: int) -> Ints:
    """`products` are of every two candidates' effects. Of equal gains the first wins, whatever the rounding."""
    wanted, whole, is_open = products.sum(axis=1), products.diagonal().copy(), np.ones(len(texts), bool)
    chosen: list[int] = []
    for _ in texts:
        left = products.diagonal()
        is_open &= left > 1e-6 * whole
        gains = np.divide(wanted**2, left, out=np.zeros(len(left)), where=is_open & (wanted > 0))
        if gains[best := int(np.argmax(gains >= gains.max() * (1 - 1e-9)))] <= price:
            break
        chosen.append(best)
        if texts[best] != _NO_TEXT and (texts[chosen] == texts[best]).sum() == most_words:
            is_open &= texts != texts[best]
        along = products[best] / left[best]
        wanted, products = wanted - along * wanted[best], products - np.outer(along, products[best])
    return np.array(chosen, np.intp)
