"""Which boosters to try for the settings that a user has left open, and how much work they may take.

Work is a count of additions and never a time, so the same table gives the same model on any machine.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from treecli.common.messages import UsageError, spell
from treecli.data.dataset import Dataset
from treecli.kernel.common.dtypes import MAX_BINS
from treecli.learn.boosting.bins import BinLayout
from treecli.learn.boosting.rounds import BoostParams
from treecli.model.objectives import Objective


class Preset(NamedTuple):
    column_share: float
    params: BoostParams
    most_growth: float = 5  # of its trees, on a large table

    def changed(self, **params: Any) -> "Preset":
        return self._replace(params=replace(self.params, **params))

    def suited_to(self, data: Dataset, rows: int, objective: Objective) -> BoostParams:
        """The settings, scaled to a table of so many rows like these."""
        params, few_rows, size = self.params, max(rows // 20, 1), _size_of(rows)
        leaves = round(params.max_leaf_nodes * min(size**0.5, self.most_growth))
        return replace(
            params,
            max_step=np.inf if objective.link == "identity" else 1.0,  # a Newton step overshoots for what is rare
            l2=params.l2
            * objective.usual_hessian(data)
            / data.output_count,  # each class has that share of the hessian
            max_features=max(round(self.column_share * data.dense_count), 1),
            max_leaf_nodes=min(leaves, max(rows // params.trees_a_round(data.output_count) // _ROWS_A_LEAF, 4)),
            min_samples_leaf=min(round(params.min_samples_leaf * size**0.5), few_rows),
            category_rows=min(params.category_rows, few_rows),
        )


def _size_of(rows: int) -> float:
    return max(rows / _USUAL_ROWS, 1)


def _preset(column_share: float, **params: Any) -> Preset:
    usual = BoostParams(l2=2.0, category_rows=10, category_smoothing=10.0)
    return Preset(column_share, replace(usual, **params))


# Unlike each other, so that one suits most tables and their errors partly cancel. A large table gets the first few.
PRESETS = [
    _preset(0.5, learning_rate=0.06, max_leaf_nodes=16, min_samples_leaf=2, cuts=8, category_penalty=1.0),
    _preset(1.0, learning_rate=0.08, max_leaf_nodes=48, min_samples_leaf=1, cuts=2),
    _preset(
        0.3,
        learning_rate=0.06,
        max_leaf_nodes=10,
        min_samples_leaf=4,
        subsample=0.8,
        category_rows=1,
        category_smoothing=3.0,
        category_penalty=0.5,
    ),
    _preset(0.5, learning_rate=0.08, max_leaf_nodes=16, min_samples_leaf=3, subsample=0.8, cuts=1),
    _preset(0.4, learning_rate=0.12, max_leaf_nodes=3, min_samples_leaf=3, subsample=0.7, cuts=8, category_penalty=2.0),
]
# A text's signal is mostly spread thinly over many terms, so these let any of them in, and try few at a time.
TEXT_PRESETS = [
    _preset(0.5, max_leaf_nodes=64, min_samples_leaf=1, l2=0.5, cuts=8, category_penalty=1.0, term_share=0.025),
    _preset(0.3, max_leaf_nodes=16, min_samples_leaf=2, l2=1.0, cuts=8, category_penalty=1.0, term_share=0.15),
]
# For many classes. One tree serves them all, so it needs far fewer leaves and less time than a tree for each.
VECTOR_PRESETS = [
    one.changed(vector_leaves=True)
    for one in (
        _preset(1.0, learning_rate=0.08, max_leaf_nodes=48, min_samples_leaf=1, cuts=8),
        _preset(0.7, learning_rate=0.05, max_leaf_nodes=48, min_samples_leaf=1, cuts=2, category_penalty=1.0),
        _preset(0.4, learning_rate=0.1, max_leaf_nodes=5, min_samples_leaf=3, l2=8.0, cuts=8, category_penalty=2.0),
    )
]
_VECTOR_CLASSES, _LEAST_ROWS_TIMES_CLASSES = range(8, 101), 80_000
_VECTOR_FIGURES, _MOST_VECTOR_ROUNDS = 2_400_000, 2500  # the first is leaves times classes
_TEXT_RATE, _LEAST_TERMS_TRIED = 0.06, 20
_USUAL_ROWS = 20_000  # beyond so many rows trees grow
_ROWS_A_LEAF = 8  # of the class that a tree is for
_USUAL_LEAVES = 30_000  # in one booster of each class, so that a blend of them still fits in a query
_MOST_ROUNDS, _LEAST_ROUNDS, _MOST_TREES = 1500, 20, 10_000
_STEPS_A_PRESET, _STEPS_FOR_ALL = 80e9, 200e9  # over all their fits. A billion take a core about a second
_USUAL_ROUNDS, _ROUNDS_ON_DISK = 300, (150, 600)
_BINS_IN_ALL, _LEAST_BINS = 50_000, 15
_LEAST_REACH, _HIGHEST_RATE = 40, 0.4  # the rate is raised until the rounds allowed times the rate come to the reach


@dataclass(frozen=True)
class FixedParams:
    """The settings that the user gave, which no preset may change."""

    params: Mapping[str, Any] = field(default_factory=dict)  # fields of BoostParams
    rounds: int | None = None
    min_weight_fraction_leaf: float = 0.0
    seed: int = 0

    @property
    def is_exact(self) -> bool:
        return self.rounds is not None and "learning_rate" in self.params

    @property
    def leaves_rate_and_rounds_open(self) -> bool:
        return self.rounds is None and "learning_rate" not in self.params

    def most_bins(self, data: Dataset) -> int:
        """How many bins a column may have. A very wide table would spend all its work on scanning them."""
        return MAX_BINS - 1 if self.is_exact else min(max(_BINS_IN_ALL // data.dense_count, _LEAST_BINS), MAX_BINS - 1)


def settings_to_try(
    fixed: FixedParams, data: Dataset, bins: BinLayout, objective: Objective, fits: int, in_memory: bool = True
) -> list[tuple[BoostParams, range]]:
    """Settings, each with the rounds at which it may stop, that stay within the budget over so many `fits`.

    `data` may be only a sample of the rows that are binned.
    """
    unit, outputs = objective.usual_hessian(data), len(objective.start(data))

    def with_fixed(params: BoostParams, number: int) -> BoostParams:
        params = replace(
            params, min_hessian=params.min_hessian * min(unit, 1), seed=(fixed.seed, number), **fixed.params
        )
        return _with_least_weight(params, fixed.min_weight_fraction_leaf, data, bins.rows, objective)

    if fixed.rounds and fixed.is_exact:
        return [
            (
                with_fixed(BoostParams(max_features=data.dense_count, max_step=objective.max_step), 0),
                range(fixed.rounds, fixed.rounds + 1),
            )
        ]
    found: list[tuple[BoostParams, range]] = []
    size, steps = _size_of(bins.rows), 0.0
    by_vectors = in_memory and fixed.leaves_rate_and_rounds_open and _suits_vectors(data)
    for number, preset in enumerate(VECTOR_PRESETS if by_vectors else _presets_for(data, size)):
        params = with_fixed(preset.suited_to(data, bins.rows, objective), number)
        a_round = fits * params.steps(bins, outputs)
        if by_vectors:
            allowed = min(_VECTOR_FIGURES / outputs / params.max_leaf_nodes, _MOST_VECTOR_ROUNDS)
        else:
            allowed = min(_USUAL_LEAVES * size / params.max_leaf_nodes, _MOST_ROUNDS, _MOST_TREES / outputs)
        allowed = min(allowed, _STEPS_A_PRESET / a_round)
        most = fixed.rounds or max(int(allowed), _LEAST_ROUNDS)
        steps += min(most, _USUAL_ROUNDS) * a_round
        if found and steps > _STEPS_FOR_ALL:
            break
        rounds = range(fixed.rounds or 1, most + 1)
        found += [(replace(params, learning_rate=rate), rounds) for rate in _rates(fixed, params, most)]
    return found


def single_setting(
    fixed: FixedParams, data: Dataset, bins: BinLayout, objective: Objective
) -> tuple[BoostParams, range]:
    """The first of those, for a table on disk. Each round is several passes, so there are neither few nor very many."""
    params, rounds = settings_to_try(fixed, data, bins, objective, fits=2, in_memory=False)[0]
    most = fixed.rounds or int(np.clip(rounds[-1], *_ROUNDS_ON_DISK))
    (rate,) = _rates(replace(fixed, rounds=None), replace(PRESETS[0].params, **fixed.params), most)
    return replace(params, learning_rate=rate), range(rounds.start, most + 1)


def _suits_vectors(data: Dataset) -> bool:
    """On a smaller table a tree for each class is quick too, and makes a shorter query. A term tells of one class."""
    classes = len(data.classes)
    return classes in _VECTOR_CLASSES and data.rows * classes >= _LEAST_ROWS_TIMES_CLASSES and not data.terms.count


def _presets_for(data: Dataset, size: float) -> list[Preset]:
    """With terms, those for text join the usual ones."""
    if not (count := data.terms.count):
        return PRESETS
    # Trees of terms are chains, in which each leaf costs a pass over most rows. So the rate grows in their place.
    rate, least_share = round(_TEXT_RATE * min(size**0.6, 4), 2), min(_LEAST_TERMS_TRIED / count, 1.0)
    for_text = [
        one.changed(learning_rate=rate, term_share=max(one.params.term_share, least_share))._replace(most_growth=1)
        for one in TEXT_PRESETS
    ]
    # In the usual ones a term must gain more than the best of so many would by chance.
    usual = [one.changed(term_share=one.column_share, term_penalty=2 * math.log(count) + 2) for one in PRESETS]
    most = 2 if data.is_text.all() else 3 if size > 2 else None  # since each must total every term
    return [for_text[0], usual[0], *for_text[1:], *usual[1:]][:most]


def _rates(fixed: FixedParams, params: BoostParams, rounds: int) -> list[float]:
    if "learning_rate" in fixed.params:
        return [params.learning_rate]
    if fixed.rounds:  # then the rate alone says how far it goes
        return sorted({float(f"{min(reach / rounds, 1):.2g}") for reach in (0.1, 1, 3, 8, 20, 50)})
    return [max(params.learning_rate, float(f"{min(_LEAST_REACH / rounds, _HIGHEST_RATE):.2g}"))]


def _with_least_weight(
    params: BoostParams, fraction: float, data: Dataset, rows: int, objective: Objective
) -> BoostParams:
    """Restate a leaf's least weight as rows or as a hessian, which are all that a histogram counts."""
    if not fraction:
        return params
    if np.ptp(data.weights) == 0:
        least = int(np.ceil(fraction * params.subsample * rows - 1e-9))
        return replace(params, min_samples_leaf=max(params.min_samples_leaf, least))
    if objective.link != "identity":
        raise UsageError(
            f"With weights, a booster of classes or counts cannot follow {spell('min_weight_fraction_leaf')}. "
            f"Give {spell('min_samples_leaf')} instead."
        )
    weight = float(data.weights.sum()) * (rows / data.rows)
    return replace(params, min_hessian=max(params.min_hessian, fraction * params.subsample * weight))
