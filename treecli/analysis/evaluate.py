"""Scoring a model on labelled rows, and trying other thresholds on them."""

from dataclasses import dataclass, replace
from typing import Any

from msgspec import Struct

from treecli.data.labelled import read_labelled
from treecli.errors import UsageError
from treecli.io.options import ReadOptions
from treecli.io.source import Data
from treecli.model.decision import Cutoff, DecisionOptions
from treecli.model.model import Trained
from treecli.model.ranking import Ranking
from treecli.model.scores import Scores
from treecli.options import spell
from treecli.plain import plain
from treecli.words import Note

_THRESHOLDS = [0.01, 0.02, 0.03, *(step / 20 for step in range(1, 20))]
_FOR_RARE_CLASSES = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005)


class Threshold(Struct, frozen=True, omit_defaults=True):
    threshold: float
    flagged: float
    precision: float | None
    recall: float | None
    cost: float | None = None  # in false alarms for each row


@dataclass(frozen=True)
class Evaluation:
    model: Trained  # with the decision that was scored
    scores: Scores
    seen: float | None  # the share of the rows that it trained on
    thresholds: list[Threshold] | None = None
    cost_ratio: float | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            **plain(self.scores),
            "seen": self.seen,
            **({"thresholds": plain(self.thresholds)} if self.thresholds else {}),
        }


def evaluate(
    model: Trained, data: Data, given: DecisionOptions, thresholds: bool, options: ReadOptions, note: Note
) -> Evaluation:
    # A ratio gives weighted probabilities no threshold, but it still prices each one that is tried.
    model = model.deciding(replace(given, cost_ratio=None) if thresholds and model.is_reweighted else given)
    if thresholds and len(model.schema.classes) != 2:
        count = len(model.schema.classes) or "none"
        raise UsageError(f"{spell('thresholds')} needs two classes, but this model has {count}.")
    rows = read_labelled(data, model.schema, model.used_features, options, note)
    outcomes = model.outcomes(rows)
    scores, positive = model.score(rows, outcomes), model.decision.positive
    seen = model.seen(rows)
    if not thresholds or positive is None or not (ranking := outcomes.ranking(rows, model.decision)):
        return Evaluation(model, scores, seen)
    if seen is None and model.trained_on(rows):
        note("These seem to be the training rows, which flatter every threshold. Choose one on other rows.")
    cost_ratio = given.cost_ratio or model.decision.cost_ratio
    cutoffs = (Cutoff(positive, threshold) for threshold in _worth_trying(model, positive))
    return Evaluation(model, scores, seen, [_tried(cutoff, ranking, cost_ratio) for cutoff in cutoffs], cost_ratio)


def _worth_trying(model: Trained, positive: int) -> list[float]:
    low = [threshold for threshold in _FOR_RARE_CLASSES if threshold > model.report.baseline[positive] / 4]
    own = model.decision.threshold
    return sorted({*low, *_THRESHOLDS, *([] if own is None else [own])})


def _tried(cutoff: Cutoff, ranking: Ranking, cost_ratio: float | None) -> Threshold:
    hits, false_alarms, misses = ranking.flagged(cutoff.least)
    return Threshold(
        threshold=cutoff.threshold,
        flagged=min(hits + false_alarms, 1.0),
        precision=hits / (hits + false_alarms) if hits + false_alarms else None,
        recall=hits / (hits + misses) if hits + misses else None,
        cost=None if cost_ratio is None else false_alarms + cost_ratio * misses,
    )
