"""The few columns that most account for each row's answer."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treecli.analysis.rows import NumberedRows
from treecli.analysis.shapley import outputs_to_explain, shapley_values
from treecli.common.arrays import Array, Floats
from treecli.io.table import Cells
from treecli.model.trained import Trained


class Reason(NamedTuple):
    """One rank of reason, for each row. It is empty and NaN for a row that has fewer."""

    texts: Cells
    effects: Floats


def reasons_for(model: Trained, rows: NumberedRows, answers: Array, count: int) -> Iterator[Reason]:
    """What most raises the positive class, or else the answered one; for a number, what moves it most either way."""
    schema, places = model.schema, np.arange(len(rows))
    outputs = outputs_to_explain(model, answers, model.decision.positive)
    effects = shapley_values(model, rows.values, outputs).contributions
    strengths = effects if schema.classes else np.abs(effects)
    for features in (-strengths).argsort(axis=0, kind="stable")[:count]:
        counts = strengths[features, places] > 0
        texts = [
            f"{schema.features[feature].name} = {rows.text(schema, feature, at) or 'missing'}" if counts[at] else ""
            for at, feature in enumerate(features.tolist())
        ]
        yield Reason(Cells(texts, places), np.where(counts, effects[features, places], np.nan))
    for _ in range(len(effects), count):
        yield Reason(Cells([""], np.zeros(len(rows), np.intp)), np.full(len(rows), np.nan))
