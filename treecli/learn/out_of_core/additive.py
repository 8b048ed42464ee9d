"""An additive model on blocks.

In memory each term takes its turn, which here would be a pass for each. So the terms are first learned on the pool,
as in memory. Then each pass over all the rows moves every term at once, before and after they are merged into steps.
"""

from dataclasses import replace

import numpy as np

from treecli.common.arrays import Floats, Mask, sums_by
from treecli.data.dataset import Dataset
from treecli.data.large.holdout import Role
from treecli.learn.additive.bins import bin_column
from treecli.learn.additive.draft import Draft, ScaledRows
from treecli.learn.additive.finishing import ensemble_of
from treecli.learn.additive.learner import AdditiveLearner
from treecli.learn.additive.merging import in_steps
from treecli.learn.boosting.bins import BinLayout, layout_by
from treecli.learn.learner import FitResult
from treecli.learn.out_of_core.cell_sums import CellSummer
from treecli.learn.out_of_core.learner import ALL_ROLES, Attempt, BlockLearner, SpilledRows
from treecli.learn.validation.nested_split import Fold, NestedSplit
from treecli.model.ensemble import Ensemble

_MOST_PASSES, _PATIENCE = (8, 3), 2  # before and after merging
_REPEATS = 200  # of a term's update, from one histogram
# The share by which a pass may raise the held-out loss, in which what it learns of rare rows hardly shows.
_HARMLESS = 1e-4


class BlockAdditive(BlockLearner):
    chooses = True

    def __init__(self, learner: AdditiveLearner, sample: Dataset) -> None:
        self._learner, self._sample = learner, sample

    def layout(self, sample: Dataset, jobs: int | None) -> BinLayout:
        return layout_by(sample, lambda feature: bin_column(sample, feature, 0).examples[1:-1].tolist(), jobs)

    def attempt(self, rows: SpilledRows) -> Attempt:
        learner, pool, train = self._learner, rows.pool, rows.roles == Role.TRAIN
        weighted = learner.weighted(pool)
        scaled = ScaledRows.of(pool, weighted, learner.objective, learner.monotonic_cst, learner.jobs, self._sample)
        split = NestedSplit([Fold(train, rows.chooses, is_scored=False), Fold(train, rows.chooses, [0])])
        trial, whole = learner.fine_drafts(scaled, split)
        factors = pool.class_weights() if learner.balance_classes else None
        summer = CellSummer(rows, Role.TRAIN, factors, learner.objective.usual_hessian(weighted))
        with learner.monitor.stage("Trying it on the other rows", sum(_MOST_PASSES)):
            tried, passes = self._finished(trial, summer, _MOST_PASSES, rows.chooses)

        def finish() -> FitResult:
            with learner.monitor.stage("Learning from every row", max(sum(passes), 1)):
                final = self._finished(whole, replace(summer, last=ALL_ROLES), passes, None)[0]
            return FitResult(final, settings=learner.settings)

        return Attempt(tried, finish)

    def _finished(
        self, draft: Draft, summer: CellSummer, passes: tuple[int, int], choosing: Mask | None
    ) -> tuple[Ensemble, tuple[int, int]]:
        """The model, and how many of the passes it kept, which is all unless they did harm on `choosing` rows."""
        draft, fine = self._refined(draft, summer, passes[0], choosing)
        draft = in_steps(replace(draft, whole=summer.totals(draft)), self._learner.limits)
        draft, merged = self._refined(draft, summer, passes[1], choosing)
        return ensemble_of(replace(draft, whole=summer.totals(draft)), summer.rows.least_target), (fine, merged)

    def _refined(self, draft: Draft, summer: CellSummer, passes: int, choosing: Mask | None) -> tuple[Draft, int]:
        kept, least = (draft, 0), _loss(draft, choosing)
        for done in range(1, passes + 1):
            draft = _moved(draft, summer.derivatives(draft))
            self._learner.monitor.advance(1)
            if (loss := _loss(draft, choosing)) <= least * (1 + _HARMLESS):
                kept, least = (draft, done), min(least, loss)
            elif done - kept[1] >= _PATIENCE:
                break
        return kept


def _loss(draft: Draft, rows: Mask | None) -> float:
    if rows is None:
        return 0.0
    scaled = draft.rows
    return float(
        (scaled.weights[rows] * scaled.objective.of_scores(scaled.targets[rows], draft.scores[rows, None])).sum()
    )


def _moved(draft: Draft, derivatives: list[Floats]) -> Draft:
    """The base takes a Newton step, and then each term its own update, all shortened by one factor.

    Terms that say the same would overshoot together. So the pool shows each what the earlier ones did to its cells.
    """
    (((gradient, hessian),), *sums), tables, now = derivatives, draft.tables, draft.cycler(draft.scores)
    shift = float(np.clip(-gradient / (hessian + 1e-300), -draft.params.max_step, draft.params.max_step))
    moves, slope, curvature = [np.zeros(0)], 0.0, 1e-300
    by_row, apart, hessians = np.zeros(len(draft.scores)), 1e-300, now.derivatives[:, 1]
    for table, effects, own in zip(tables.tables, tables.parts(draft.effects), sums, strict=True):
        gradients, codes, count = own[:, 0] + shift * own[:, 1], table.codes, len(effects)
        earlier = sums_by(codes, hessians * by_row, count) / (sums_by(codes, hessians, count) + 1e-300)
        own[:, 0] = gradients + earlier * own[:, 1]
        move = now.updated({"start": 0, **table.layout._asdict()}, table.positions, effects, own, _REPEATS) - effects
        moves.append(move := move - np.average(move, weights=own[:, 1] + 1e-300))
        slope, curvature = slope + (gradients * move).sum(), curvature + (own[:, 1] * move**2).sum()
        by_row, apart = by_row + move[codes], apart + (hessians * move[codes] ** 2).sum()
    overlap = (hessians * by_row**2).sum() / apart or 1.0
    share = float(np.clip(-slope / (curvature * overlap), 0, 1))
    scores, effects = draft.scores + shift + share * by_row, draft.effects + share * np.concatenate(moves)
    return replace(draft, base=draft.base + shift, scores=scores, effects=effects)
