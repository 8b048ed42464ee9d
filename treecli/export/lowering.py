"""A model as a program: read each input, sum trees of tests, link, and decide. SQL, Python and ONNX print this."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from treecli.common.arrays import Ints
from treecli.common.messages import Note, TreecliError, either, exact_number, quoted, spell
from treecli.export.category_input import CategoryInput
from treecli.export.derived import DERIVED_INPUTS
from treecli.export.derived.base import DerivedInput
from treecli.export.inputs import DateInput, Input, NumberInput, TextInput, TimeInput
from treecli.export.intervals import IntervalProgram
from treecli.export.options import ExportOptions
from treecli.model.ensemble import Ensemble
from treecli.model.points import PointsScale, in_points
from treecli.model.trained import Trained
from treecli.views.descriptions import points_meaning, predicted_text, title


class Program:
    def __init__(self, model: Trained, asked: ExportOptions, note: Note) -> None:
        self.schema, self.ensemble, self.decision, self._model = model.schema, model.ensemble, model.decision, model
        self.baselines = model.baselines(asked)  # each risk is 1 - exp(-baseline * prediction)
        level = asked.interval
        self.intervals = IntervalProgram(model.require_intervals(level, note), level, model.schema) if level else None

    @cached_property
    def inputs(self) -> dict[int, Input]:
        """The columns that it reads, by their index among the features."""
        return {feature: self.input_of(feature) for feature in self._model.used_columns}

    @cached_property
    def derived(self) -> dict[int, DerivedInput[Any]]:
        """The features to compute from the inputs, by index."""
        return {
            at: DERIVED_INPUTS[type(one)](self.schema.features[at], one, self.inputs[one.source])
            for at, one in self.schema.derivations(self._model.used_features).items()
        }

    def input_of(self, feature: int) -> Input:
        column = self.schema.features[feature]
        markers = column.markers or self.schema.markers
        if column.kind == "categorical":
            return CategoryInput(column, markers, self._signatures[feature])
        if column.kind == "date":
            return DateInput(column, markers, list(self._model.derived_from(feature).values()))
        if column.kind == "text":
            return TextInput(column, markers, [one.text for one in self.schema.terms.values() if one.source == feature])
        return (NumberInput if column.kind == "numeric" else TimeInput)(column, markers)

    def knows_column(self, name: str) -> bool:
        """Whether the training table had it."""
        given, left_out = self._model.report.options, self._model.report.left_out
        others = self.schema.target.name, given.weight, given.group, given.exposure, given.event, *left_out
        return name in others or any(column.name == name for column in self.schema.columns)

    @property
    def only_answer(self) -> str | None:
        """The class that every leaf answers, if the leaves differ and a threshold would tell them apart."""
        if len(self.schema.classes) != 2 or not self.ensemble.is_single_tree or self.ensemble.trees.leaf_count == 1:
            return None
        answers = set(self.leaf_classes().tolist())
        return self.schema.classes[answers.pop()] if len(answers) == 1 else None

    @cached_property
    def warnings(self) -> list[str]:
        return [warning for one in self.inputs.values() for warning in one.warnings]

    @property
    def description(self) -> Iterator[str]:
        """Sentences for the top of the export."""
        yield f"{title(self._model)}, exported by treecli."
        if self.schema.companion:
            yield f"Its prediction is {predicted_text(self._model)}."
        if self.baselines:
            yield f"It also gives the chance of the event by some time, as {either([*self.baselines], 'and')}."
        if self.intervals:
            level = exact_number(round(100 * self.intervals.level, 6))
            yield f"It also gives lower and upper, between which about {level} in 100 true values lie."
        if cutoff := self.decision.cutoff:
            positive, least = quoted(self.schema.classes[cutoff.positive]), exact_number(cutoff.threshold)
            yield f"It answers {positive} from a probability of {least} up."
        elif self.decision.class_weights:
            yield "Its answers are tilted towards rare classes, but its probabilities are the true ones."
        if self._model.is_reweighted:
            yield "Its probabilities are weighted as if all classes were equally common."

    def in_points(self, scale: PointsScale) -> Ensemble:
        """Its trees ask what the model's do, so they read the same inputs."""
        return in_points(self._model, scale)

    def description_of_points(self, scale: PointsScale) -> list[str]:
        return [next(self.description), points_meaning(self._model, scale)]

    def leaf_classes(self) -> Ints:
        """The class that each leaf of a single tree answers."""
        return self._model.leaf_answers().astype(np.intp)

    def too_large(self, target: str, instead: str = "") -> TreecliError:
        sizes = ["max_depth", "max_leaf_nodes", "min_samples_leaf"]
        options = either([spell(name) for name in (sizes if self.ensemble.is_single_tree else ["n_trees", *sizes])])
        remedy = f"Export it with {spell('format', instead)}, or fit" if instead else "Fit"
        if self.intervals:
            target, remedy = f"{target}, together with its intervals", f"Leave out {spell('interval')}, or fit"
        return TreecliError(
            f"With {self.ensemble.trees.leaf_count:,} leaves, this model is too large for {target}. "
            f"{remedy} a smaller one with {options}."
        )

    @cached_property
    def _signatures(self) -> list[Ints]:
        """For each feature, a number for each category and then one for missing.

        It is a sum of random tags, one for each test that answers Yes. So two are equal if no test tells them apart,
        and an unseen category's is 0.
        """
        ends = np.cumsum([len(column.vocabulary.names) + 1 for column in self.schema.features])
        starts, sums, random = np.r_[0, ends[:-1]], np.zeros(ends[-1], np.int64), np.random.default_rng(0)
        schema, more = self.schema, []
        if intervals := self.intervals:  # whose schema has the categories in the same places
            schema, more = intervals.schema, [*intervals.centre.trees, *intervals.scale.trees]
        is_categorical = np.array([column.kind == "categorical" for column in schema.features])
        for tree in chain(self.ensemble.trees, more):
            splits = np.flatnonzero(tree.is_split & is_categorical[tree.nodes["feature"]])
            features, tags = tree.nodes["feature"][splits], random.integers(1, 2**63, len(splits))
            owners, categories = tree.listed_categories(splits)
            np.add.at(sums, starts[features[owners]] + categories, tags[owners])
            np.add.at(sums, ends[features] - 1, tags * tree.nodes["missing_yes"][splits])
        return np.split(sums, ends[:-1])
