"""The few columns that most account for each row's answer."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecli.analysis.rows import Rows
from treecli.analysis.shapley import outputs_to_explain, shapley_values
from treecli.arrays import Floats
from treecli.io.table import Cells
from treecli.model.model import Trained


class Reason(NamedTuple):
    """For each row; empty and NaN where it has fewer."""

    texts: Cells
    effects: Floats


def reasons_for(model: Trained, rows: Rows, answers: NDArray[Any], count: int) -> Iterator[Reason]:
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
