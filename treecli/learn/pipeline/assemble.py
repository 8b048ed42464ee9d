"""The last step of a fit: make the model ready to keep, with nothing of the table that it does not need."""

from dataclasses import dataclass, replace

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


def assemble(request: FitRequest, rows: SplitRows, training: Training, model: Trained) -> FitOutcome:
    result, schema, given = training.validated.result, model.schema, request.config.settings
    splits = np.bincount(model.ensemble.trees[0].split_features, minlength=rows.train.feature_count)
    telling = sorted(model.used_features, key=lambda at: -splits[at])[:MOST_FEATURES]
    marked = model.reporting(fingerprints=Fingerprints.of(rows.train, sorted(telling)))
    return FitOutcome(
        replace(marked, schema=schema.without_unused_cells(model.used_features)),
        [name for name in result.settings if result.chose_settings and given.get(name) is None],
        None if request.options.task else task_of(schema).other_reading(schema, rows.table.dataset),
        result.held_out,
    )
