"""A model's intervals as part of its program: two more sums of trees, which also ask about the prediction."""

from dataclasses import replace

import numpy as np

from treecli.data.schema import Column, Schema
from treecli.model.intervals import Intervals


class IntervalProgram:
    """An end is prediction + unit * (centre + (scale + LEAST_SCALE) * z), and never on the prediction's wrong side."""

    def __init__(self, intervals: Intervals, level: float, schema: Schema) -> None:
        self.level, self.unit, self.never_negative = level, intervals.unit, intervals.never_negative
        self.z = intervals.z_scores(level)
        # The prediction is one more dense feature, so the terms move up by one.
        self.prediction, self.name = schema.dense_count, "prediction"
        while any(column.name == self.name for column in schema.features):
            self.name = f"({self.name})"
        dense, terms = schema.features[: self.prediction], schema.features[self.prediction :]
        self.schema = replace(schema, features=[*dense, Column(self.name, "numeric"), *terms])
        places = np.array([*(at + (at >= self.prediction) for at in intervals.features), self.prediction])
        self.centre, self.scale = intervals.centre.renumbered(places), intervals.scale.renumbered(places)
        self.features = schema.owners_of(list(intervals.features))  # the model's own dense ones that they may read
