"""Why a row got its prediction: its path through a tree, and each column's Shapley value."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, field

from treecli.analysis.rows import NumberedRows, blocks_of_rows
from treecli.analysis.shapley import outputs_to_explain, shapley_values
from treecli.common.arrays import Floats
from treecli.common.messages import Note, TreecliError, UsageError, counted, spell
from treecli.data.new_rows import open_rows
from treecli.data.schema import Schema
from treecli.io.options import Data, ReadOptions
from treecli.model.decision import DecisionOptions, class_named
from treecli.model.links import Scale
from treecli.model.trained import Trained
from treecli.model.trees.node_stats import NodeStats


class TermContribution(Struct, frozen=True):
    term: str
    contains: bool  # whether the row does
    contribution: float


class Explanation(Struct, frozen=True, kw_only=True, omit_defaults=True):
    row: int
    prediction: str | float
    explained: str | None = field(default=None, name="class")  # whose `output` it is
    output: float  # the raw output: base plus contributions
    scale: Scale
    probability: float | None = None  # of that class, where the output is not
    path: list[int] | None = None  # a single tree's nodes
    base: float
    contributions: dict[str, float]
    values: dict[str, str | None]  # the row's own, for the columns that the model uses
    terms: dict[str, list[TermContribution]] | None = None  # for each text column, those that add or take most


def for_explaining(model: Trained, given: DecisionOptions) -> tuple[Trained, int | None]:
    """The model, and the class to explain: the one named, or of two the positive. To name it changes no answer."""
    if given.positive is not None and given == DecisionOptions(positive=given.positive):
        model.require_classes(spell("positive"))
        return model, class_named(given.positive, model.schema)
    model = model.deciding(given)
    return model, model.decision.positive


def explain_rows(
    model: Trained, data: Data, numbers: Sequence[int], explained: int | None, options: ReadOptions, note: Note
) -> list[Explanation]:
    """Explain rows by number, from 1. With no `explained` class, each row's own answer is explained."""
    rows, ensemble, schema = _read(model, data, numbers, options, note), model.ensemble, model.schema
    raw = ensemble.raw_predict(rows.features)
    answers = model.answers_from(linked := ensemble.linked(raw))
    outputs = outputs_to_explain(model, answers, explained)
    sums = list(map(ensemble.sum_for, outputs.tolist()))
    shapley = shapley_values(model, rows.features, outputs)
    contributions, names = shapley.by_column(schema), [column.name for column in schema.features[: schema.dense_count]]
    used = schema.owners_of(model.used_features)
    paths = _paths(ensemble.stats(), rows) if ensemble.is_single_tree else None
    found = {
        number: Explanation(
            row=number,
            prediction=schema.classes[answers[at]] if schema.classes else float(answers[at]),
            explained=schema.classes[outputs[at]] if schema.classes else None,
            output=float(raw[at, sums[at][0]]) * sums[at][1] + 0.0,
            scale=model.scale,
            probability=float(linked[at, outputs[at]]) if model.scale == "log_odds" else None,
            path=paths[at] if paths else None,
            base=float(shapley.bases[at]),
            contributions=dict(zip(names, contributions[:, at].tolist(), strict=True)),
            values={names[index]: rows.text(schema, index, at) for index in used},
            terms=_leading_terms(schema, rows, at, shapley.contributions[:, at]) or None,
        )
        for at, number in enumerate(rows.numbers.tolist())
    }
    return [found[number] for number in numbers]


def _leading_terms(
    schema: Schema, rows: NumberedRows, row: int, contributions: Floats
) -> dict[str, list[TermContribution]]:
    return {
        schema.features[column].name: [
            TermContribution(schema.terms[at].text, rows.features.has_term(at, row), float(contributions[at]))
            for at in leaders
        ]
        for column in schema.text_columns
        if (leaders := schema.leading_terms(column, np.abs(contributions)))
    }


def _paths(stats: NodeStats, rows: NumberedRows) -> list[list[int]]:
    return list(map(stats.path_to, stats.tree.find_nodes(rows.features).tolist()))


def _read(model: Trained, data: Data, numbers: Sequence[int], options: ReadOptions, note: Note) -> NumberedRows:
    """The rows of these numbers. Reading stops at the last."""
    if not numbers or min(numbers) < 1:
        raise UsageError(f"{spell('row')} takes a row's number, from 1 up.")
    parts, passed = [], 0
    with open_rows(data, model.schema, model.used_features, options, note) as reader:
        for block in blocks_of_rows(reader, model.schema):
            own = {number - passed - 1 for number in numbers if passed < number <= passed + len(block)}
            parts.append(block.take(np.array(sorted(own), np.intp)))
            passed += len(block)
            if passed >= max(numbers):
                return NumberedRows.joined(parts)
        raise TreecliError(f"There is no row {max(numbers)}: {reader.header.source} has {counted(passed, 'row')}.")
