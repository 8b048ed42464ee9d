"""Finding the text columns that are noise, so that no learner spends its search on thousands of useless terms.

A small forest on the other columns leaves each row an out-of-bag error. A column is kept if its terms go with those
errors more closely than with any of 99 shuffles of them: by its best term, or by all together. That is a permutation
test, stopped as soon as its result is plain (Besag and Clifford 1991, "Sequential Monte Carlo p-values").

It passes or fails a whole column. Which terms to ask about is left to each fit, on its own training rows.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from treecli.common.arrays import Floats, Ints, centred_ranks
from treecli.data.dataset import Dataset
from treecli.learn.forest.learner import ForestLearner
from treecli.learn.tree.params import TreeParams
from treecli.learn.validation.cross_validator import CrossValidator
from treecli.tasks import task_of

_MOST_ROWS, _MOST_CLASSES = 50_000, 8
_TREES, _ROWS_A_LEAF = 24, 5
_SHUFFLES, _LEAST_SHUFFLES, _FAR_BEYOND = 99, 8, 10  # the last in standard deviations of the shuffles


def noise_texts(data: Dataset, exempt: Collection[int], seed: int, jobs: int | None) -> list[int]:
    """The text columns that say nothing more of the target. None, if that would leave no column to learn from."""
    doubted = [at for at in np.flatnonzero(data.is_text).tolist() if at not in exempt]
    if not doubted or data.dense_count == 1:
        return []
    cv, data = CrossValidator(seed=seed), task_of(data).as_plain(data)
    sample = data if data.rows <= _MOST_ROWS else data.unranked().take(cv.subsample(data, _MOST_ROWS))
    errors = _errors(sample, np.flatnonzero(~data.is_text), seed, jobs)
    noise = [at for at in doubted if not _goes_with(errors, *_entries(sample, at), np.random.default_rng(seed))]
    return noise if len(noise) < data.dense_count else []


def _errors(data: Dataset, others: Ints, seed: int, jobs: int | None) -> Floats:
    """What the `others` leave unexplained, as outputs by rows. Each output is standardised."""
    outputs = data.telling_outputs(_MOST_CLASSES)
    errors = np.array([data.truth(output) for output in outputs])
    if len(others):
        params = TreeParams(
            objective=task_of(data).objective(data),
            min_samples_leaf=_ROWS_A_LEAF,
            max_features=max(len(others) // 2, 1),
            cardinality_penalty=True,
        )
        rows = replace(data.unranked().take(np.arange(data.rows), others), times=None)
        held_out = ForestLearner(params=params, n_trees=_TREES, seed=[seed, 5], jobs=jobs).learn(rows, True).held_out
        assert held_out
        errors = np.nan_to_num(errors - held_out.outputs_of(slice(0, data.rows))[:, outputs].T)
    if not data.classes:  # or a few far targets would decide the test
        errors = centred_ranks(errors[0])[None]
    errors -= errors.mean(axis=1, keepdims=True)
    standardised: Floats = errors / np.maximum(errors.std(axis=1, keepdims=True), 1e-300)
    return standardised


def _entries(data: Dataset, column: int) -> tuple[Ints, Ints]:
    """The row and the term of each of a column's entries. To be missing counts as one more term."""
    matrix, missing = data.terms, np.flatnonzero(np.isnan(data.values[column]))
    is_own = matrix.sources[matrix.indices] == column
    terms = np.append(matrix.indices[is_own], np.full(len(missing), matrix.count))
    return np.append(matrix.entry_rows[is_own], missing), terms


def _goes_with(errors: Floats, rows: Ints, terms: Ints, random: np.random.Generator) -> bool:
    count, sizes = errors.shape[1], np.bincount(terms, minlength=1)
    scales = np.divide(count, sizes * (count - sizes), out=np.zeros(len(sizes)), where=sizes % count > 0)

    def strengths(own: Floats) -> Floats:
        """The greatest and the sum of the terms' squared z-scores."""
        squares = np.array([np.bincount(terms, output[rows], len(sizes)) for output in own]) ** 2 * scales
        return np.array([squares.max(), squares.sum()])

    found, by_chance = strengths(errors), np.empty((0, 2))
    while len(by_chance) < _SHUFFLES:
        by_chance = np.vstack([by_chance, strengths(errors[:, random.permutation(count)])])
        leads = found > by_chance.max(axis=0) * (1 + 1e-9)
        if not leads.any():
            return False
        is_far = found > by_chance.mean(axis=0) + _FAR_BEYOND * by_chance.std(axis=0)
        if len(by_chance) >= _LEAST_SHUFFLES and (leads & is_far).any():
            break
    return True
