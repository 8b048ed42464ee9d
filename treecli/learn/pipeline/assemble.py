"""The last step of a fit: make the model ready to keep, with nothing of the table that it does not need."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from treecli.learn.pipeline.learn import Training
from treecli.learn.pipeline.request import FitRequest
from treecli.learn.pipeline.split import SplitRows
from treecli.learn.validation.nested_split import HeldOut
from treecli.model.fingerprints import MOST_FEATURES, Fingerprints
from treecli.model.trained import Trained
from treecli.tasks import task_of


@dataclass(frozen=True)
class FitOutcome:
    """The model, and what a summary should say was decided for the user."""

    model: Trained
    chosen: list[str]  # the settings that came from held-out loss
    other_task: str | None  # if the task was inferred, and the target might equally be this one
    held_out: HeldOut | None


def assemble(
    request: FitRequest,
    rows: SplitRows,
    training: Training,
    model: Trained,
    fingerprints_by: Callable[[list[int]], Fingerprints] | None = None,
) -> FitOutcome:
    """`fingerprints_by` some features are needed if the rows are only a sample."""
    result, schema, given = training.validated.result, model.schema, request.config.settings
    splits = np.bincount(model.ensemble.trees[0].split_features, minlength=rows.train.feature_count)
    telling = sorted(model.used_features, key=lambda at: -splits[at])[:MOST_FEATURES]
    fingerprints_by = fingerprints_by or partial(Fingerprints.of, rows.train)
    marked = model.reporting(fingerprints=fingerprints_by(schema.owners_of(telling)))
    final = _with_final_features(marked, rows)
    return FitOutcome(
        replace(final, schema=final.schema.without_unused_cells(final.used_features)),
        [name for name in result.settings if result.chose_settings and given.get(name) is None],
        None if request.options.task else task_of(schema).other_reading(schema, rows.table.dataset),
        result.held_out,
    )


def _with_final_features(model: Trained, rows: SplitRows) -> Trained:
    """The model with every column that was read, and only the terms that it asks about."""
    as_read = rows.as_read
    final = np.union1d(np.arange(as_read.dense_count), rows.kept[model.used_features])
    if np.array_equal(final, rows.kept):
        return model
    features = list(as_read.features)
    for at, column in zip(rows.kept.tolist(), model.schema.columns, strict=False):
        features[at] = column
    return model.renumbered(replace(as_read, features=features).keeping(final.tolist()), final.searchsorted(rows.kept))
