"""The booster that corrects the baseline: which past forecasts it learns from, and its settings."""

import numpy as np

from treecli.common.arrays import Floats, Ints
from treecli.data.encode import as_dataset
from treecli.data.schema import Column, Schema
from treecli.data.series.panel import Panel
from treecli.io.cells.markers import Markers
from treecli.learn.boosting.learner import BoostLearner
from treecli.learn.boosting.presets import FixedParams
from treecli.learn.monitor import Monitor
from treecli.model.ensemble import Ensemble
from treecli.model.objectives import OBJECTIVES

LEAST_VALUES = 200  # to learn from. Fewer would only be memorised
_ROWS, _ROWS_A_SERIES, _MOST_ROWS = 60_000, 30, 500_000  # the usual number, unless the series are very many
_ROWS_A_VALUE = 20  # more would only repeat it
_CELLS, _LEAST_ORIGINS = 1_200_000, 200  # in the windows behind the usual rows, which take most of the time
_LEAST_STEPS = 8  # from each origin
_ROUNDS = 100
_PARAMS = {"learning_rate": 0.07, "max_leaf_nodes": 24, "min_samples_leaf": 40, "subsample": 0.7, "cuts": 8}


def draw_examples(panel: Panel, cutoff: int, least_age: int, width: int) -> tuple[Ints, Ints]:
    """Origins, drawn with a leaning to recent ones, and for each some steps ahead that are spread over the horizon."""
    random, horizon, origins = np.random.default_rng(0), panel.horizon, panel.origins(before=cutoff)
    origins = origins[panel.ages(origins) >= least_age]
    rows = min(max(_ROWS, _ROWS_A_SERIES * panel.count), _MOST_ROWS, _ROWS_A_VALUE * len(origins))
    most = min(rows // min(horizon, _LEAST_STEPS), max(_CELLS * max(rows // _ROWS, 1) // width, _LEAST_ORIGINS))
    if len(origins) > most:
        keys = random.exponential(size=len(origins)) * np.sqrt(cutoff - panel.periods(origins) + 3 * horizon)
        origins = origins[np.sort(np.argsort(keys)[:most])]
    count = min(horizon, rows // max(len(origins), 1))
    return origins, (np.arange(count) * horizon + random.integers(horizon, size=(len(origins), 1))) // count + 1


def fit_booster(values: Floats, drivers: list[Column], targets: Floats, jobs: int | None, monitor: Monitor) -> Ensemble:
    """`values` are features by rows: numbers, and then the drivers."""
    features = [Column("", "numeric")] * (len(values) - len(drivers)) + drivers
    schema = Schema(features, Column("", "numeric"), Markers(), [], "regression")
    fixed = FixedParams(_PARAMS | {"max_features": len(values) // 2}, _ROUNDS)
    learner = BoostLearner(objective=OBJECTIVES["absolute_error"], fixed=fixed, jobs=jobs, monitor=monitor)
    return learner.fit(as_dataset(schema, values, targets, np.ones(len(targets))))
