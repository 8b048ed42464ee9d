"""Partial dependence (Friedman 2001): the mean prediction with one column set to each of some values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import Struct

from treecli.analysis.importance import feature_shares
from treecli.common.arrays import Floats, Label
from treecli.common.messages import Note, TreecliError, UsageError, quoted
from treecli.data.derived.base import SourceValues
from treecli.data.feature_matrix import FeatureMatrix
from treecli.data.schema import Column, Vocabulary
from treecli.data.term_matrix import TermMatrix
from treecli.data.text.matching import TermMatcher
from treecli.io.column_names import Header
from treecli.io.options import Data, ReadOptions
from treecli.io.table import Cells
from treecli.model.decision import DecisionOptions
from treecli.model.trained import Trained
from treecli.tasks import task_of

_MOST_POINTS = 20


class Point(Struct, frozen=True, omit_defaults=True):
    value: float | str
    prediction: float | str  # among several classes with none named, the likeliest
    proba: list[float] | None = None  # and then each one's mean probability


class Effect(Struct, frozen=True, omit_defaults=True):
    column: str
    points: list[Point]
    positive: str | None = None
    classes: list[str] | None = None  # of `proba`

    def records(self) -> list[dict[str, float | str]]:
        """The points as a flat table."""
        names = [f"proba_{label}" for label in self.classes or ()]
        return [
            {"value": one.value, "prediction": one.prediction, **dict(zip(names, one.proba or (), strict=True))}
            for one in self.points
        ]


@dataclass(frozen=True)
class Dependence:
    model: Trained
    feature: int
    rows: int
    grid: Floats
    means: Floats  # points by outputs
    average: Floats  # of each output, with the rows as they are
    terms: Sequence[str] = ()  # for a text: what is added to it, in place of values to set it to

    @property
    def column(self) -> Column:
        """A text's terms stand as its categories."""
        own = self.model.schema.features[self.feature]
        return (
            Column(own.name, "categorical", vocabulary=Vocabulary([*self.terms], len(self.terms)))
            if self.terms
            else own
        )

    @property
    def outputs(self) -> list[int]:
        """The outputs worth showing: the positive class's, or else all."""
        positive = self.model.decision.positive
        return list(range(len(self.average))) if positive is None else [positive]

    def effect(self) -> Effect:
        column, classes = self.column, self.model.schema.classes
        values, (output, *others) = map(column.shown, self.grid.tolist()), self.outputs
        if others:
            answers = (classes[answer] for answer in self.model.decision.classes(self.means))
            return Effect(column.name, list(map(Point, values, answers, self.means.tolist())), classes=classes)
        points = list(map(Point, values, self.means[:, output].tolist()))
        return Effect(column.name, points, positive=classes[output] if classes else None)


def read_dependence(
    model: Trained, data: Data, name: str, positive: Label | None, options: ReadOptions, note: Note
) -> Dependence:
    from treecli.data.new_rows import open_rows  # pandas, which a page with no rows can do without

    model = model.deciding(DecisionOptions(positive=positive), ranks=True)
    feature, schema = _feature_named(model, name), model.schema
    with open_rows(data, schema, sorted({*model.used_features, feature}), options, note) as reader:
        features, weights = reader.all_weighted()
    model = replace(model, schema=reader.schema)
    if schema.features[feature].kind == "text" and feature not in schema.owners[schema.dense_count :]:
        raise TreecliError(f"The model asks about no word in {quoted(schema.features[feature].name)}.")
    if feature not in {*model.used_features, *model.used_columns}:
        note(f"The model asks nothing about {quoted(schema.features[feature].name)}, so it has no effect.")
    if not len(grid := grid_for(model, feature, features.values)):
        raise TreecliError(f"{reader.header.source} has no value in {quoted(schema.features[feature].name)}.")
    return dependence(model, feature, grid, features, weights)


def _feature_named(model: Trained, name: str) -> int:
    names = Header("the model", [column.name for column in model.schema.features[: model.schema.dense_count]])
    if name in model.report.left_out and name not in names.positions:
        raise UsageError(f"{quoted(name)} was left out of the model: {model.report.left_out[name]}.")
    if name == model.schema.target.name:
        raise UsageError(f"{quoted(name)} is what the model predicts. Name a column that it predicts from.")
    return names.positions[names.require_one(name, "column")]


def grid_for(model: Trained, feature: int, values: Floats) -> Floats:
    """Every category; or the distinct values, if few; or else the middles of twenty equal bands of the rows.

    For a text, its leading terms' places among the features.
    """
    column, own = model.schema.features[feature], values[feature][np.isfinite(values[feature])]
    if column.kind == "text":
        _, shares = feature_shares(model)
        leaders = model.schema.leading_terms(feature, shares + 1e-9, _MOST_POINTS)  # those with no share come last
        return np.array(leaders, np.float64)
    if column.kind == "categorical":
        return np.arange(len(column.vocabulary.names), dtype=np.float64)
    if len(distinct := np.unique(own)) <= _MOST_POINTS:
        return distinct
    return np.unique(np.quantile(own, (np.arange(_MOST_POINTS) + 0.5) / _MOST_POINTS, method="inverted_cdf"))


def dependence(model: Trained, feature: int, grid: Floats, features: FeatureMatrix, weights: Floats) -> Dependence:
    schema, changed, shares = model.schema, features.values.copy(), weights / weights.sum()
    column, derived = schema.features[feature], model.derived_from(feature)
    offset = column.cell_format.offset if column.cell_format else None

    def mean_output(terms: TermMatrix = features.terms) -> Floats:
        slices = model.ensemble.predict_in_slices(FeatureMatrix(changed, terms))
        if task_of(schema).averages_logs:
            return np.asarray(np.exp(sum(shares[rows] @ np.log(outputs) for rows, outputs in slices)))
        return np.asarray(sum(shares[rows] @ outputs for rows, outputs in slices))

    def mean_at(value: float) -> Floats:
        changed[feature] = value
        for at, derivation in derived.items():  # a date's weekday moves with it
            changed[at] = derivation.values(SourceValues(np.array([value]), offsets=offset))
        return mean_output()

    average = mean_output()
    if column.kind == "text":
        changed[feature] = 0  # no text is missing once it has a term
        texts = [schema.terms[int(at)].text for at in grid]
        # Read as a text of its own, a pair brings its words too.
        cells, filled = Cells(texts, np.arange(len(texts))), [np.zeros(len(texts))] * schema.dense_count
        added = TermMatcher([*schema.terms.values()]).matrix({feature: cells}, filled)
        means = [mean_output(features.terms.with_added(own)) for own in np.split(added.indices, added.starts[1:-1])]
        return Dependence(
            model, feature, len(weights), np.arange(len(texts), dtype=np.float64), np.array(means), average, texts
        )
    encoded = np.minimum(grid, column.vocabulary.frequent_count) if column.kind == "categorical" else grid
    distinct, places = np.unique(encoded, return_inverse=True)
    return Dependence(model, feature, len(weights), grid, np.array(list(map(mean_at, distinct)))[places], average)
