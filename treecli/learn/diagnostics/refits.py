"""Fitting a model's chosen settings again on other folds: for a stricter score, and for held-out importance."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from treecli.data.dataset import Dataset
from treecli.learn.diagnostics.importance import HeldOutGains
from treecli.learn.learner import FitResult, Learner
from treecli.learn.validation.nested_split import Fold, HeldOut, NestedSplit
from treecli.model.ensemble import Ensemble
from treecli.model.objectives import Objective

_FOLDS_OF_A_LARGE_TABLE = 2


@dataclass(frozen=True)
class Validated:
    result: FitResult  # whose `held_out` rows keep to any groups or times that were detected
    shuffled: HeldOut | None = None  # then the rows held out at random, too
    importances: list[float] | None = None


def revalidate(
    result: FitResult, data: Dataset, learner: Learner, objective: Objective, is_detected: bool, has_test_rows: bool
) -> Validated:
    """`data` has the groups or times to hold out by. If they were detected, the learner has not been told of them."""
    cv, ensemble, monitor = learner.cv, result.ensemble, learner.monitor
    done = replace(result, refit=None, out_of_bag=None)  # which hold on to the ranks and bins
    if not cv.fold_count or not cv.most_folds(data) or not (refit := result.refit):
        return Validated(done)
    gains, shuffled = None if ensemble.is_single_tree else HeldOutGains(data, objective.predicts_median), None

    def refit_and_count(fold: Fold) -> Ensemble:
        with monitor.step():
            refitted = refit(fold.train)
        if gains:
            gains.add(refitted, fold.held_out)
        return refitted

    def held_out(folds: Sequence[Fold], ensembles: Iterable[Ensemble]) -> HeldOut:
        split = NestedSplit(folds)
        return split.held_out(data, split.predict(data, ensembles, learner.jobs))

    if is_detected and result.held_out:
        shuffled, folds = result.held_out, cv.split(data).folds
        folds = folds[-_FOLDS_OF_A_LARGE_TABLE:] if len(shuffled.folds) == 1 else folds
        with monitor.stage("Scoring with more caution", len(folds)):
            done = replace(done, held_out=held_out(folds, map(refit_and_count, folds)))
    elif gains and result.out_of_bag and not is_detected:
        gains.add(ensemble, result.out_of_bag)
    elif gains:
        with monitor.stage("Weighing the columns", cv.fold_count):
            own_folds = result.held_out.folds if result.held_out else ()  # a learner may have kept its fits on these
            for fold in (own_folds or cv.split(data).folds)[::-1]:
                refit_and_count(fold)
                if gains.has_enough:
                    break
    if is_detected and has_test_rows:
        fold = cv.split(replace(data, groups=None, times=None)).folds[0]
        shuffled = held_out([fold], [refit(fold.train)])
    return Validated(done, shuffled, gains.shares(ensemble.trees.used_features(data.feature_count)) if gains else None)
