"""Trying a tree, a forest, boosters and their blend on the same held-out rows, and keeping the one that does best."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from treecli.arrays import Floats, Mask
from treecli.data.dataset import Dataset
from treecli.learn.boosting import Boosters, BoostLearner
from treecli.learn.cart import CartLearner
from treecli.learn.forest import ForestLearner
from treecli.learn.learner import Learned, Learner
from treecli.learn.plan import Plan
from treecli.learn.ranked import rank
from treecli.model.decision import Decision
from treecli.model.ensemble import Ensemble, Kind
from treecli.model.report import Candidate
from treecli.threads import map_in_order, thread_count

_SHARES = 10  # a blend is made of so many equal ones
_FOREST_GAIN = 0.005  # the share of the loss that a forest must save a blend, since it makes the model far larger
_FOREST_CELLS = 500_000_000  # rows times columns times trees, over all fits
_LEAST_TREES, _TREES_A_FOLD = 16, 40


class Entry(NamedTuple):
    """One candidate after its trial."""

    kind: Kind
    outputs: Sequence[Floats]  # for each part, with no choice made on its own rows
    learn: Callable[[], Learned]  # on all rows


@dataclass(frozen=True, kw_only=True)
class BestLearner(Learner):
    boost: BoostLearner
    tree: CartLearner
    forest: ForestLearner
    decision: Decision = field(default_factory=Decision)  # by which accuracy is counted

    def learn(self, data: Dataset, validate: bool) -> Learned:
        data = rank(data, self.jobs)
        plan = Plan.for_choosing(self.cv, data)
        if not plan.parts:
            return self.tree.learn(data, validate)
        entries = list(self._entries(data, plan))
        own, kept = plan.least([plan.losses(data, self.boost.loss.for_choosing, entry.outputs) for entry in entries])
        outputs = [entries[choice].outputs[at] for at, choice in enumerate(own)]
        candidates = [self._candidate(entry, data, plan, at == kept) for at, entry in enumerate(entries)]
        held_out = plan.held_out(data, outputs) if validate else None
        return replace(entries[kept].learn(), held_out=held_out, candidates=candidates)

    def _candidate(self, entry: Entry, data: Dataset, plan: Plan, kept: bool) -> Candidate:
        loss = plan.mean(data, self.boost.loss.for_choosing, entry.outputs)
        if not data.classes:
            return Candidate(entry.kind, self.boost.loss.shown(loss), kept)
        accuracy = plan.mean(
            data, lambda targets, outputs: 1.0 * (self.decision.classes(outputs) == targets), entry.outputs
        )
        return Candidate(entry.kind, loss, kept, accuracy)

    def _entries(self, data: Dataset, plan: Plan) -> Iterator[Entry]:
        """The simplest first, since that wins a tie."""
        yield self._tree_entry(self.tree, data, plan)
        yield (forest := self._forest_entry(self.forest, data, plan))
        boosters = self.boost.tried(data, plan)
        scores, trial = boosters.best()
        yield Entry("boost", boosters.outputs(scores), lambda: boosters.learned(trial))
        # A forest's mean cannot be added to log-odds or logarithms, and a mean of medians is no median.
        if blend := _blend_entry(boosters, forest if boosters.loss.name == "squared_error" else None):
            yield blend

    def _tree_entry(self, tree: CartLearner, data: Dataset, plan: Plan) -> Entry:
        each = replace(tree, jobs=-(-thread_count(self.jobs) // len(plan.fits)))
        with self.monitor.stage("Trying a tree", len(plan.fits) * (1 + tree.prune * tree.cv.fold_count)):
            fitted = map_in_order(
                lambda train: each.fit(data.reweighted(train)), plan.fits, self.jobs, self.monitor.stop
            )
            return Entry("tree", plan.predicted(data, fitted, self.jobs), lambda: tree.learn(data, validate=False))

    def _forest_entry(self, forest: ForestLearner, data: Dataset, plan: Plan) -> Entry:
        most = max(_FOREST_CELLS // data.values.size, _LEAST_TREES)
        each = replace(forest, n_trees=max(min(_TREES_A_FOLD, most // len(plan.fits)), _LEAST_TREES))
        with self.monitor.stage("Trying a forest", len(plan.fits) * each.n_trees):
            outputs = plan.predicted(data, (each.fit(data.reweighted(train)) for train in plan.fits), self.jobs)
        return Entry(
            "forest", outputs, lambda: replace(forest, n_trees=min(forest.n_trees, most)).learn(data, validate=False)
        )


def _blend_entry(boosters: Boosters, forest: Entry | None) -> Entry | None:
    """None if all parts together would give every share to one member."""
    plan, data, loss, trials = boosters.plan, boosters.data, boosters.loss, boosters.trials
    members = [*(trial.scores for trial in trials), *([forest.outputs] if forest else [])]

    def shares_by(jury: Sequence[int]) -> Floats:
        if not jury:
            return np.full(len(members), 1 / len(members))
        rows = np.concatenate([plan.parts[at].rows for at in jury])
        scores = [np.concatenate([member[at] for at in jury]) for member in members]
        targets, weights = data.targets[rows], data.weights[rows]

        def loss_of(blended: Floats) -> float:
            return float((weights * loss.of_scores(targets, blended)).sum())

        shares, least = _shares(scores[: len(trials)], loss_of)
        if not forest:
            return shares
        with_forest, lower = _shares(scores, loss_of)
        return with_forest if lower < least * (1 - _FOREST_GAIN) else np.append(shares, 0)

    own, shares = plan.choices(shares_by)
    if shares.max() == 1:
        return None

    def learn() -> Learned:
        kept = [trial for trial, share in zip(trials, shares, strict=False) if share]
        forests = [forest.learn()] if forest and shares[-1] else []

        def refit(train: Mask) -> Ensemble:
            members = [*boosters.refitted(kept, train), *(one.refit(train) for one in forests if one.refit)]
            return Ensemble.blend_of(members, shares[shares > 0].tolist())

        members = [*boosters.fitted(kept), *(one.ensemble for one in forests)]
        return Learned(Ensemble.blend_of(members, shares[shares > 0].tolist()), refit=refit)

    blended = [
        np.sum([share * one[at] for share, one in zip(mix, members, strict=True)], axis=0) for at, mix in enumerate(own)
    ]
    return Entry("blend", boosters.outputs(blended), learn)


def _shares(members: Sequence[Floats], loss_of: Callable[[Floats], float]) -> tuple[Floats, float]:
    """Each share in turn goes to the member that then lowers the loss most. Also returns that loss."""
    counts, total, least = np.zeros(len(members)), np.zeros_like(members[0]), 0.0
    for count in range(1, _SHARES + 1):
        least, best = min((loss_of((total + one) / count), at) for at, one in enumerate(members))
        counts[best], total = counts[best] + 1, total + members[best]
    return counts / _SHARES, least
