"""The learner that tries every other kind of model, and a blend, on the same folds, and keeps the best.

The blend is greedy ensemble selection (Caruana, Niculescu-Mizil, Crew and Ksikes 2004): ten equal shares are handed out
one at a time, each to the member that then lowers the held-out loss most. Hazards are then averaged further.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Floats, Mask
from treecli.common.threads import map_in_order, thread_count
from treecli.data.dataset import Dataset
from treecli.learn.additive.learner import AdditiveLearner
from treecli.learn.boosting.learner import BoostLearner, TriedBoosters
from treecli.learn.forest.learner import ForestLearner
from treecli.learn.learner import FitResult, Learner
from treecli.learn.ranked import rank
from treecli.learn.tree.learner import CartLearner
from treecli.learn.validation.nested_split import NestedSplit
from treecli.model.decision import Decision
from treecli.model.ensemble import Ensemble, ModelKind
from treecli.model.report import CandidateScore

_SHARES = 10  # a blend is made of so many equal ones
_FOREST_GAIN = 0.005  # the share of the loss that a forest must save a blend, since it makes the model far larger
_FOREST_CELLS = 500_000_000  # rows times columns times trees, over all fits
_LEAST_TREES, _TREES_A_FOLD = 16, 40


class _Candidate(NamedTuple):
    """One candidate after its trial."""

    kind: ModelKind
    outputs: Sequence[Floats]  # for each fold, with no choice made on its own rows
    learn: Callable[[], FitResult]  # on all rows


@dataclass(frozen=True, kw_only=True)
class BestLearner(Learner):
    boost: BoostLearner
    tree: CartLearner
    forest: ForestLearner
    additive: AdditiveLearner | None = None
    decision: Decision = field(default_factory=Decision)  # by which accuracy is counted

    def learn(self, data: Dataset, validate: bool) -> FitResult:
        data = rank(data, self.jobs)
        split = self.cv.split_for_choosing(data)
        if not split.folds:
            return self.tree.learn(data, validate)
        tried = list(self._candidates(data, split))
        own, kept = split.least(
            [split.losses(data, self.boost.objective.for_choosing, candidate.outputs) for candidate in tried]
        )
        outputs = [tried[choice].outputs[at] for at, choice in enumerate(own)]
        candidates = [self._score_of(candidate, data, split, at == kept) for at, candidate in enumerate(tried)]
        held_out = split.held_out(data, outputs) if validate else None
        return replace(tried[kept].learn(), held_out=held_out, candidates=candidates)

    def _score_of(self, candidate: _Candidate, data: Dataset, split: NestedSplit, kept: bool) -> CandidateScore:
        objective = split.mean(data, self.boost.objective.for_choosing, candidate.outputs)
        if not data.classes:
            return CandidateScore(candidate.kind, self.boost.objective.shown(objective), kept)
        accuracy = split.mean(
            data, lambda targets, outputs: 1.0 * (self.decision.classes(outputs) == targets), candidate.outputs
        )
        return CandidateScore(candidate.kind, objective, kept, accuracy)

    def _candidates(self, data: Dataset, split: NestedSplit) -> Iterator[_Candidate]:
        """The candidates from the simplest on, since the first wins a tie."""
        yield self._tree_candidate(self.tree, data, split)
        others = [_additive_candidate(self.additive, data, split)] if self.additive else []
        others.append(forest := self._forest_candidate(self.forest, data, split))
        yield from others
        boosters = self.boost.run_trials_on(data, split)
        scores, trial = boosters.best()
        yield (boost := _Candidate("boost", boosters.outputs(scores), lambda: boosters.learned(trial)))
        # A forest's mean cannot be added to log-odds or logarithms, and a mean of medians is no median.
        is_mean = boosters.objective.link == "identity" and not boosters.objective.predicts_median
        blend = _blend_candidate(boosters, forest if is_mean else None)
        if boosters.objective.forest_link == "log":
            yield _geometric_mean([blend or boost, *others])
        elif blend:
            yield blend

    def _tree_candidate(self, tree: CartLearner, data: Dataset, split: NestedSplit) -> _Candidate:
        each = replace(tree, jobs=-(-thread_count(self.jobs) // len(split.fits)))
        with self.monitor.stage("Trying a tree", len(split.fits) * (1 + tree.prune * tree.cv.fold_count)):
            fitted = map_in_order(
                lambda train: each.fit(data.reweighted(train)), split.fits, self.jobs, self.monitor.stop
            )
            return _Candidate(
                "tree", list(split.predict(data, fitted, self.jobs)), lambda: tree.learn(data, validate=False)
            )

    def _forest_candidate(self, forest: ForestLearner, data: Dataset, split: NestedSplit) -> _Candidate:
        most = max(_FOREST_CELLS // data.cell_count, _LEAST_TREES)
        each = replace(forest, n_trees=max(min(_TREES_A_FOLD, most // len(split.fits)), _LEAST_TREES))
        with self.monitor.stage("Trying a forest", len(split.fits) * each.n_trees):
            outputs = list(split.predict(data, (each.fit(data.reweighted(train)) for train in split.fits), self.jobs))
        return _Candidate(
            "forest", outputs, lambda: replace(forest, n_trees=min(forest.n_trees, most)).learn(data, validate=False)
        )


def _additive_candidate(additive: AdditiveLearner, data: Dataset, split: NestedSplit) -> _Candidate:
    result, outputs = additive.tried(data, split)
    return _Candidate("additive", outputs, lambda: result)


def _geometric_mean(members: Sequence[_Candidate]) -> _Candidate:
    """The blend of hazards, in equal shares. Events are too few and too noisy to choose shares by."""
    shares = [1 / len(members)] * len(members)

    def learn() -> FitResult:
        results = [one.learn() for one in members]
        return FitResult(
            Ensemble.blend_of([one.ensemble for one in results], shares),
            refit=lambda train: Ensemble.blend_of([one.refit(train) for one in results if one.refit], shares),
        )

    by_fold = zip(*(one.outputs for one in members), strict=True)
    return _Candidate("blend", [np.exp(np.log(outputs).mean(axis=0)) for outputs in by_fold], learn)


def _blend_candidate(boosters: TriedBoosters, forest: _Candidate | None) -> _Candidate | None:
    """The blend of the boosters and any forest. None if it would give every share to one member."""
    split, data, objective, trials = boosters.split, boosters.data, boosters.objective, boosters.trials
    members = [*(trial.scores for trial in trials), *([forest.outputs] if forest else [])]

    def shares_by(selection: Sequence[int]) -> Floats:
        if not selection:
            return np.full(len(members), 1 / len(members))
        rows = np.concatenate([split.folds[at].rows for at in selection])
        scores = [np.concatenate([member[at] for at in selection]) for member in members]
        targets, weights = data.targets[rows], data.weights[rows]

        def loss_of(blended: Floats) -> float:
            return float((weights * objective.of_scores(targets, blended)).sum())

        shares, least = _shares(scores[: len(trials)], loss_of)
        if not forest:
            return shares
        with_forest, lower = _shares(scores, loss_of)
        return with_forest if lower < least * (1 - _FOREST_GAIN) else np.append(shares, 0)

    own, shares = split.choices(shares_by)
    if shares.max() == 1:
        return None

    def learn() -> FitResult:
        kept = [trial for trial, share in zip(trials, shares, strict=False) if share]
        forests = [forest.learn()] if forest and shares[-1] else []

        def refit(train: Mask) -> Ensemble:
            members = [*boosters.refitted(kept, train), *(one.refit(train) for one in forests if one.refit)]
            return Ensemble.blend_of(members, shares[shares > 0].tolist())

        members = [*boosters.fitted(kept), *(one.ensemble for one in forests)]
        return FitResult(Ensemble.blend_of(members, shares[shares > 0].tolist()), refit=refit)

    blended = [
        np.sum([share * one[at] for share, one in zip(mix, members, strict=True)], axis=0) for at, mix in enumerate(own)
    ]
    return _Candidate("blend", boosters.outputs(blended), learn)


def _shares(members: Sequence[Floats], loss_of: Callable[[Floats], float]) -> tuple[Floats, float]:
    """Each member's share of the blend, and the blend's loss."""
    counts, total, least = np.zeros(len(members)), np.zeros_like(members[0]), 0.0
    for count in range(1, _SHARES + 1):
        least, best = min((loss_of((total + one) / count), at) for at, one in enumerate(members))
        counts[best], total = counts[best] + 1, total + members[best]
    return counts / _SHARES, least
