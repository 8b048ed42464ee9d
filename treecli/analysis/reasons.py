"""The few columns that most account for each row's answer."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treecli.analysis.rows import NumberedRows
from treecli.analysis.shapley import outputs_to_explain, shapley_values
from treecli.common.arrays import Array, Floats
from treecli.data.schema import Schema
from treecli.io.table import Cells
from treecli.model.conditions import containment
from treecli.model.trained import Trained


class Reason(NamedTuple):
    """One rank of reason, for each row. It is empty and NaN for a row that has fewer."""

    texts: Cells
    effects: Floats


def reasons_for(model: Trained, rows: NumberedRows, answers: Array, count: int) -> Iterator[Reason]:
    """What most raises the positive class, or else the answered one; for a number, what moves it most either way."""
    schema, places = model.schema, np.arange(len(rows))
    outputs = outputs_to_explain(model, answers, model.decision.positive)
    found = shapley_values(model, rows.features, outputs)
    effects = found.by_column(schema)
    named = {at: _leading_terms(schema, rows, at, found.contributions, effects[at]) for at in schema.text_columns}

    def text(feature: int, row: int) -> str:
        if (value := rows.text(schema, feature, row)) and feature in named:
            return named[feature][row]
        return f"{schema.features[feature].name} = {value or 'missing'}"

    strengths = effects if schema.classes else np.abs(effects)
    for features in (-strengths).argsort(axis=0, kind="stable")[:count]:
        counts = strengths[features, places] > 0
        texts = [text(feature, at) if counts[at] else "" for at, feature in enumerate(features.tolist())]
        yield Reason(Cells(texts, places), np.where(counts, effects[features, places], np.nan))
    for _ in range(len(effects), count):
        yield Reason(Cells([""], np.zeros(len(rows), np.intp)), np.full(len(rows), np.nan))


def _leading_terms(
    schema: Schema, rows: NumberedRows, column: int, contributions: Floats, effects: Floats
) -> list[str]:
    """For each row, the term that does most to give a text column its effect, by being there or by its absence."""
    name, own = schema.features[column].name, np.flatnonzero(schema.owners == column)  # the column, and then its terms
    leaders = own[(contributions[own] * np.sign(effects)).argmax(axis=0)].tolist()
    return [
        f"{name} is not missing"
        if at == column
        else containment(name, [schema.terms[at].text], rows.features.has_term(at, row))
        for row, at in enumerate(leaders)
    ]
