"""What a model records of how it was trained: its settings, and what was found on the way."""

from dataclasses import replace
from typing import Any

import numpy as np

from treecli.data.dataset import Dataset
from treecli.data.derived.date_parts import DatePart
from treecli.data.roles import DIRECTION_NAMES
from treecli.data.schema import Schema
from treecli.data.training import TrainingData
from treecli.kernel.common.median import median
from treecli.learn.config import FitContext, LearnerConfig
from treecli.learn.diagnostics.refits import Validated
from treecli.learn.pipeline.request import FitRequest
from treecli.learn.pipeline.split import SplitRows
from treecli.model.metrics.scores import Scores
from treecli.model.report import DetectedScheme, Report
from treecli.model.settings import Settings
from treecli.model.trained import Trained
from treecli.tasks import task_of


def unscored_model(
    request: FitRequest, rows: SplitRows, config: LearnerConfig, context: FitContext, validated: Validated
) -> Trained:
    data, result, detected = rows.train, validated.result, rows.detected
    folds = len(result.held_out.folds) if result.held_out else 0
    own_folds = len(validated.shuffled.folds) if validated.shuffled and result.held_out else folds
    report: Report[Scores] = Report(
        data.rows,
        replace(
            _settings(request, rows.table, config, context), **result.settings, cv=own_folds or context.cv.fold_count
        ),
        rows.table.left_out,
        data.mean_output(),
        pruning=result.pruning,
        candidates=result.candidates,
        median=float(median(data.targets, data.weights)) if context.objective.predicts_median else None,
        found=DetectedScheme(detected.by, detected.column, folds) if detected else None,
        importances=validated.importances,
    )
    return Trained(_with_latest(rows.table, data), result.ensemble, report, context.decision, survival=result.survival)


def _settings(request: FitRequest, table: TrainingData, config: LearnerConfig, context: FitContext) -> Settings:
    """With nothing of where the fit ran, so that the model is the same anywhere."""
    options, roles, positive = request.options, table.roles, context.decision.positive
    directions: dict[str, Any] = {
        option: [name for name, own in roles.directions.items() if own == sign] or None
        for sign, option in DIRECTION_NAMES.items()
    }
    return Settings(
        model=config.name,
        task=task_of(table.schema).family,
        criterion=context.objective.name,
        monotonic_class=table.schema.classes[positive] if roles.directions and positive is not None else None,
        class_weight=options.class_weight,
        test_size=options.test_size,
        seed=options.seed,
        weight=roles.weight,
        exposure=request.columns.exposure and roles.companion,
        event=request.columns.event and roles.companion,
        group=roles.group,
        group_duplicates=bool(request.columns.group_duplicates),
        shuffle=bool(options.shuffle),
        time=roles.time,
        date_parts=DatePart in request.columns.derivations,
        **config.settings | directions,
    )


def _with_latest(table: TrainingData, data: Dataset) -> Schema:
    """Where each date ends, and the time column if it is a number, in the rows that were trained on."""
    features = list(table.schema.features)
    for at, column in enumerate(features):
        is_time = column.kind == "date" or (column.kind == "numeric" and column.name == table.roles.time)
        if is_time and np.isfinite(latest := np.fmax.reduce(data.values[at])):
            features[at] = replace(column, latest=float(latest))
    return replace(table.schema, features=features)
