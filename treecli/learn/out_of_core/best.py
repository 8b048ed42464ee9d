"""The best of several learners on the same blocks, by their trials' loss on the rows that choose."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from msgspec import structs

from treecli.common.arrays import Floats
from treecli.data.dataset import Dataset
from treecli.learn.learner import FitResult
from treecli.learn.out_of_core.learner import Attempt, BlockLearner, SpilledRows
from treecli.model.ensemble import ModelKind
from treecli.model.objectives import Objective
from treecli.model.report import CandidateScore


class BlockBest(BlockLearner):
    chooses = True

    def __init__(self, candidates: Mapping[ModelKind, BlockLearner], objective: Objective) -> None:
        """From the simplest on, since the first wins a tie."""
        self._candidates, self._objective = candidates, objective

    def attempt(self, rows: SpilledRows) -> Attempt:
        choosing, scores = rows.pool.take(np.flatnonzero(rows.chooses)), list[CandidateScore]()
        best, kept = None, 0
        for kind, learner in self._candidates.items():
            tried = learner.attempt(rows)
            assert tried.trial
            scores.append(score := self._score(kind, choosing, tried.trial.predict(choosing.features), rows))
            if best is None or score.loss < scores[kept].loss:
                best, kept = tried, len(scores) - 1
        assert best
        scores[kept] = structs.replace(scores[kept], kept=True)
        finish_best = best.finish

        def finish() -> FitResult:
            return replace(finish_best(), candidates=scores)

        return best._replace(finish=finish)

    def _score(self, kind: ModelKind, data: Dataset, outputs: Floats, rows: SpilledRows) -> CandidateScore:
        loss = float(np.average(self._objective.for_choosing(data.targets, outputs), weights=data.weights))
        if not data.classes:
            return CandidateScore(kind, self._objective.shown(loss), False)
        accuracy = np.average(rows.decision.classes(outputs) == data.targets, weights=data.weights)
        return CandidateScore(kind, loss, False, float(accuracy))
