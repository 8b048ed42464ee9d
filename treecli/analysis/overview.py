"""All that a report tells of a model: how it fared, its segments, and what its leading columns do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from treecli.analysis.effect import Dependence, dependence, grid_for
from treecli.analysis.importance import FeatureImportance, own_importance
from treecli.analysis.listing import Listing
from treecli.analysis.segments import Segment, SegmentCurve, segment_curves, segments
from treecli.common.arrays import Floats, sampled_rows
from treecli.data.dataset import Dataset
from treecli.model.metrics.curves import Curves
from treecli.model.metrics.outcomes import Outcomes
from treecli.model.metrics.scores import Scores
from treecli.model.trained import Trained
from treecli.tasks import task_of
from treecli.tasks.scoring import score_model, share_seen_or_all

# The learners give this: from a model and its outcomes on some rows to a tree of so many leaves, and its fidelity.
Surrogate = Callable[[Trained, Dataset, Outcomes, int], tuple[Trained, float]]

_SURROGATE_LEAVES = 8
MOST_LEAVES = 12  # that read well as a table or a picture
_LEAST_IMPORTANCE = 0.0005
_MOST_COLUMNS, _MOST_EFFECTS, _MOST_CATEGORIES = 12, 4, 12
_ROWS_FOR_EFFECTS = 2000


@dataclass(frozen=True)
class Evidence:
    scores: Scores
    curves: Curves
    source: str | None = None  # the given rows' name; None for those that training held out


@dataclass(frozen=True)
class Overview:
    listing: Listing  # cut to its strongest questions
    held_out: Evidence | None
    given: Evidence | None
    seen: float  # the share of the given rows that it trained on
    segmented: Listing  # that one, or the small tree that stands in for a model of several
    fidelity: float | None  # of such a tree
    segments: list[Segment]
    survival_curves: list[SegmentCurve]  # of those
    columns: list[FeatureImportance]
    method: str  # of their importance
    effects: list[Dependence]

    @property
    def model(self) -> Trained:
        return self.listing.model

    @property
    def evidence(self) -> Evidence | None:
        """The rows to judge it by, which are never those that it trained on."""
        return self.given if self.given and not self.seen else self.held_out


def overview(whole: Listing, data: Dataset | None, source: str | None, surrogate: Surrogate) -> Overview:
    model, listing, given = whole.model, whole.strongest(MOST_LEAVES), None
    importance = own_importance(model)
    columns = [one for one in importance.features if one.importance >= _LEAST_IMPORTANCE]
    segmented, fidelity = listing, None
    if data is not None:
        outcomes = model.outcomes(data)
        given = Evidence(
            score_model(model, data, outcomes), task_of(data).curves(data, outcomes, model.decision), source
        )
        if not model.ensemble.is_readable and model.used_features:  # one tree of several is no finding of the model's
            mimic, fidelity = surrogate(model, data, outcomes, _SURROGATE_LEAVES)
            segmented = Listing(mimic)
    has_segments = segmented.model.ensemble.is_single_tree and segmented.tree.leaf_count > 1
    found = segments(segmented, data) if has_segments else []
    return Overview(
        listing=listing,
        held_out=Evidence(held_out[1], model.report.curves) if (held_out := model.report.held_out) else None,
        given=given,
        seen=0.0 if data is None else share_seen_or_all(model, data) or 0.0,
        segmented=segmented,
        fidelity=fidelity,
        segments=found,
        survival_curves=segment_curves(segmented, found, data),
        columns=columns[:_MOST_COLUMNS],
        method=importance.method,
        effects=[] if data is None else _effects(model, data, columns[:_MOST_EFFECTS]),
    )


def _effects(model: Trained, data: Dataset, columns: list[FeatureImportance]) -> list[Dependence]:
    if data.rows > _ROWS_FOR_EFFECTS:
        data = data.take(sampled_rows(data.rows, _ROWS_FOR_EFFECTS))
    places = {column.name: at for at, column in enumerate(model.schema.features)}
    grids = {places[column.name]: _grid(model, places[column.name], data.values) for column in columns}
    return [dependence(model, at, grid, data.features, data.row_weights) for at, grid in grids.items() if len(grid) > 1]


def _grid(model: Trained, feature: int, values: Floats) -> Floats:
    """The values at which to draw a column's effect. Of many categories, only the commonest."""
    grid, column = grid_for(model, feature, values), model.schema.features[feature]
    if column.kind == "text":
        return grid[:_MOST_CATEGORIES]
    if column.kind != "categorical" or len(grid) <= _MOST_CATEGORIES:
        return grid
    own = values[feature][values[feature] < column.vocabulary.frequent_count]
    categories, counts = np.unique(own, return_counts=True)
    return np.sort(categories[(-counts).argsort(kind="stable")[:_MOST_CATEGORIES]])
