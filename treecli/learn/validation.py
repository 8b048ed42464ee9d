"""Trying a learned model's settings again on other folds: for a cautious score, and for held-out importance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from treecli.data.dataset import Dataset
from treecli.learn.cross_validator import CrossValidator
from treecli.learn.dealers import Fold
from treecli.learn.importance import HeldOutGains
from treecli.learn.learner import HeldOut, Learned, predict_in_turn
from treecli.learn.monitor import Monitor
from treecli.learn.options import Options
from treecli.model.ensemble import Ensemble

_FOLDS_OF_A_LARGE_TABLE = 2


@dataclass(frozen=True)
class Validated:
    learned: Learned  # whose `held_out` rows are the cautious ones
    shuffled: HeldOut | None = None  # if those were found unasked
    importances: list[float] | None = None


def validated(learned: Learned, data: Dataset, options: Options, is_found: bool, monitor: Monitor) -> Validated:
    """`data` has the groups or times to hold out by. If they were found, the learner has not been told of them."""
    cv, ensemble = CrossValidator(options.cv, options.seed), learned.ensemble
    done = replace(learned, refit=None, out_of_bag=None)  # which hold on to the ranks and bins
    if not options.cv or not cv.most_folds(data):
        return Validated(done)
    gains = None if ensemble.is_single_tree else HeldOutGains(data, options.criterion == "absolute_error")
    refits, shuffled = _Refits(learned, gains, monitor), None
    if is_found and learned.held_out:
        shuffled, folds = learned.held_out, cv.folds(data)
        folds = folds[-_FOLDS_OF_A_LARGE_TABLE:] if len(shuffled.folds) == 1 else folds
        with monitor.stage("Scoring with more caution", len(folds)):
            done = replace(done, held_out=predict_in_turn(data, folds, refits.on(folds), options.jobs))
    elif gains and learned.out_of_bag and not is_found:
        gains.add(ensemble, learned.out_of_bag)
    elif gains:
        with monitor.stage("Weighing the columns", options.cv):
            for _ in refits.on(cv.folds(data)[::-1]):
                if gains.has_enough:
                    break
    if is_found and options.test_size and learned.refit:
        fold = cv.folds(replace(data, groups=None, times=None))[0]
        shuffled = predict_in_turn(data, [fold], [learned.refit(fold.train)], options.jobs)
    return Validated(done, shuffled, gains.shares(ensemble.trees.used_features(data.feature_count)) if gains else None)


@dataclass(frozen=True)
class _Refits:
    learned: Learned
    gains: HeldOutGains | None
    monitor: Monitor

    def on(self, folds: Sequence[Fold]) -> Iterator[Ensemble]:
        """Each fold's ensemble, once its gains have been counted."""
        assert self.learned.refit
        for fold in folds:
            with self.monitor.step():
                ensemble = self.learned.refit(fold.train)
            if self.gains:
                self.gains.add(ensemble, fold.held_out)
            yield ensemble
