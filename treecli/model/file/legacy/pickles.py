"""Models and estimators that earlier releases pickled.

Release 0.1.0 pickled a model object by object, and not as its file's bytes, so such a pickle names the inner classes
of that time. Those objects are read only as holders of their old fields, and restated as a file of version 1.
"""

import io
import math
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from treecli.common.json_values import to_json_value
from treecli.data.schema import Schema
from treecli.model.file import v3
from treecli.model.file.legacy import v1
from treecli.model.file.packing import pack
from treecli.model.trained import Trained
from treecli.model.trees.leaves import ClassLeaves, ValueLeaves
from treecli.model.trees.tree import Tree

_OLD_CLASSES = {
    "treecli.data.schema": ("Schema", "Column", "Vocabulary", "Markers"),
    "treecli.model.model": ("Trained", "Report"),
    "treecli.model.tree": ("Tree",),
    "treecli.model.leaves": ("MeanLeaves", "ClassLeaves"),
}


class _Fields:
    """Stands in for a class that has moved or gone."""

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state[1] if isinstance(state, tuple) else state)  # a tuple if the class had slots


def provide_old_classes() -> None:
    """Let `pickle` find the old names. It must be called when `Model` is imported, which such a pickle names first."""
    for path, names in _OLD_CLASSES.items():
        try:
            module = import_module(path)
        except ModuleNotFoundError:
            module = sys.modules[path] = ModuleType(path)
        for name in names:
            vars(module).setdefault(name, _Fields)


def upgrade_estimator(state: dict[str, Any]) -> dict[str, Any]:
    """A fitted estimator's pickled attributes, with those that 0.1.0 read from its model."""
    if "model_" not in state:
        return state
    model, added = state["model_"]._trained, {}
    if "classes_" in state:
        added["_class_indices"] = np.array(model.schema.labels)
    if scores := model.report.scores.get("oob"):
        score = scores.accuracy if "classes_" in state else scores.r2
        added["oob_score_"] = state.get("_oob_score", math.nan if score is None else score)
    return added | state


def was_fitted_on_floats(schema: Schema) -> bool:
    """Up to 0.2.0 an estimator cast a polars frame, dates and all, so its model must go on getting it that way."""
    return not schema.reads_as_shown and all(column.kind == "numeric" for column in schema.columns)


def migrated(old: Any) -> Trained:
    schema = {
        "features": [_column(column) for column in old.schema.features],
        "target": _column(old.schema.target),
        "weight": old.schema.weight and _column(old.schema.weight),
        "markers": _fields(old.schema.markers, "added", "removed"),
        "labels": old.schema.labels,
    }
    layouts = pack(map(_tree, old.trees), block := io.BytesIO())
    arrays = block.getvalue()
    return v3.read(
        v1.upgraded(to_json_value(schema), to_json_value(vars(old.report)), layouts), memoryview(arrays), "The pickle"
    )


def _fields(old: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(old, name) for name in names}


def _column(old: Any) -> dict[str, Any]:
    vocabulary = _fields(old.vocabulary, "names", "listable", "other_spellings", "decimal", "case_sensitive")
    column = _fields(old, "name", "kind", "decimal", "date_style")
    return column | {"vocabulary": vocabulary if old.kind == "categorical" else None}


def _tree(old: Any) -> Tree:
    leaves = old.leaves
    if hasattr(leaves, "means"):
        return Tree(old.nodes, old.lists, ValueLeaves(leaves.rows, leaves.weights, leaves.means, leaves.variances))
    return Tree(
        old.nodes, old.lists, ClassLeaves(leaves.rows, leaves.weights, leaves.starts, leaves.classes, leaves.amounts)
    )
