"""Scoring a model on labelled rows, all together or by a column, and trying other thresholds on them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import Struct

from treecli.common.json_values import to_json_value
from treecli.common.messages import Note, UsageError, spell
from treecli.data.breakdown import Breakdown, by_value_or_month
from treecli.data.dataset import Dataset
from treecli.data.labelled import labelled_rows
from treecli.data.new_rows import open_rows
from treecli.io.options import Data, ReadOptions
from treecli.model.decision import Cutoff, DecisionOptions
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.metrics.ranking import Ranking
from treecli.model.metrics.scores import Scores
from treecli.model.trained import Trained
from treecli.tasks.scoring import are_training_rows, score_model, share_seen

_THRESHOLDS = [0.01, 0.02, 0.03, *(step / 20 for step in range(1, 20))]
_FOR_RARE_CLASSES = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005)


class ThresholdScores(Struct, frozen=True, omit_defaults=True):
    threshold: float
    flagged: float
    precision: float | None
    recall: float | None
    cost: float | None = None  # in false alarms for each row


class GroupScores(Struct, frozen=True):
    value: str | None  # None for the rows that have none
    scores: Scores


@dataclass(frozen=True)
class Evaluation:
    model: Trained  # with the decision that was scored
    scores: Scores
    seen: float | None  # the share of the rows that it trained on
    groups: list[GroupScores]
    thresholds: list[ThresholdScores] | None = None
    cost_ratio: float | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            **to_json_value(self.scores),
            "seen": self.seen,
            **({"groups": to_json_value(self.groups)} if self.groups else {}),
            **({"thresholds": to_json_value(self.thresholds)} if self.thresholds else {}),
        }


def evaluate(
    model: Trained,
    data: Data,
    given: DecisionOptions,
    thresholds: bool,
    by: str | None,
    options: ReadOptions,
    note: Note,
) -> Evaluation:
    # A ratio gives weighted probabilities no threshold, but it still prices each one that is tried.
    model = model.deciding(replace(given, cost_ratio=None) if thresholds and model.is_reweighted else given)
    if thresholds and len(model.schema.classes) != 2:
        count = len(model.schema.classes) or "none"
        raise UsageError(f"{spell('thresholds')} needs two classes, but this model has {count}.")
    with open_rows(data, model.schema, model.used_features, options, note, every_row=False) as reader:
        by = None if by is None else reader.header.require_one(by, "by")
        rows, table = labelled_rows(reader, note, [by] if by else [])
    breakdown = by_value_or_month(table, by, model.schema, options, note) if by else None
    outcomes = model.outcomes(rows)
    groups = _group_scores(model, rows, outcomes, breakdown) if breakdown else []
    found = Evaluation(model, score_model(model, rows, outcomes), share_seen(model, rows), groups)
    positive = model.decision.positive
    if not thresholds or positive is None or not (ranking := outcomes.ranking(rows, model.decision)):
        return found
    if found.seen is None and are_training_rows(model, rows):
        note("These seem to be the training rows, which flatter every threshold. Choose one on other rows.")
    cost_ratio = given.cost_ratio or model.decision.cost_ratio
    cutoffs = (Cutoff(positive, threshold) for threshold in _worth_trying(model, positive))
    return replace(found, thresholds=[_tried(one, ranking, cost_ratio) for one in cutoffs], cost_ratio=cost_ratio)


def _group_scores(model: Trained, rows: Dataset, outcomes: Outcomes, breakdown: Breakdown) -> list[GroupScores]:
    parts = np.split(breakdown.codes.argsort(kind="stable"), np.bincount(breakdown.codes).cumsum()[:-1])
    return [
        GroupScores(value, score_model(model, rows.take(own, columns=slice(0)), outcomes.take(own)))
        for value, own in zip(breakdown.values, parts, strict=True)
    ]


def _worth_trying(model: Trained, positive: int) -> list[float]:
    low = [threshold for threshold in _FOR_RARE_CLASSES if threshold > model.report.baseline[positive] / 4]
    own = model.decision.threshold
    return sorted({*low, *_THRESHOLDS, *([] if own is None else [own])})


def _tried(cutoff: Cutoff, ranking: Ranking, cost_ratio: float | None) -> ThresholdScores:
    hits, false_alarms, misses = ranking.flagged(cutoff.least)
    return ThresholdScores(
        threshold=cutoff.threshold,
        flagged=min(hits + false_alarms, 1.0),
        precision=hits / (hits + false_alarms) if hits + false_alarms else None,
        recall=hits / (hits + misses) if hits + misses else None,
        cost=None if cost_ratio is None else false_alarms + cost_ratio * misses,
    )
