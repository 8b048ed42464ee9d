"""A model's schema and report, to and from JSON values. Reading checks the shape of all that is later relied on."""

from typing import Any

from treecli.data.schema import NO_VOCABULARY, Column, Schema, Vocabulary
from treecli.io.markers import Markers
from treecli.kernel.layout import COLUMN_KINDS, CRITERIA
from treecli.model.model import Report

# A shape is a type, a tuple of alternatives, a set of allowed texts, [the items' shape], {key: shape} or {str: shape}.
_NUMBER = (int, float)
_SCORE = (*_NUMBER, None)
_MARK = {".", ","}
_VOCABULARY = {
    "names": [str],
    "listable": int,
    "other_spellings": {str: int},
    "decimal": (_MARK, None),
    "case_sensitive": bool,
}
_COLUMN = {
    "name": str,
    "kind": set(COLUMN_KINDS),
    "decimal": _MARK,
    "date_style": str,
    "vocabulary": (_VOCABULARY, None),
}
_REGRESSION_SCORES = {"rows": int, "r2": _SCORE} | dict.fromkeys(["rmse", "mae", "baseline"], _NUMBER)
_CLASS_SCORES = {
    **dict.fromkeys(["accuracy", "balanced_accuracy", "macro_f1", "log_loss", "baseline"], _NUMBER),
    **dict.fromkeys(["auc", "average_precision"], _SCORE),
    "rows": int,
    "positive": (str, None),
    "classes": [str],
    "confusion": [[_NUMBER]],
    "precision": [_SCORE],
    "recall": [_SCORE],
}
_META = {
    "schema": {
        "features": [_COLUMN],
        "target": _COLUMN,
        "weight": (_COLUMN, None),
        "markers": {"added": [str], "removed": [str]},
        "labels": [(bool, int, float, str)],
    },
    "report": {
        "rows": int,
        "options": {
            "model": {"tree", "forest"},
            "criterion": set(CRITERIA),
            "voting": ({"soft", "hard"}, None),
            "class_weight": (str, None),
            "max_features": (int, None),
            "min_samples_leaf": int,
            "cv": int,
        },
        "left_out": {str: str},
        "baseline": [_NUMBER],
        "scores": dict,
        "pruning": [{"leaves": int, "chosen": bool} | dict.fromkeys(["alpha", "loss", "standard_error"], _NUMBER)],
    },
    "trees": [[[(str, int)]]],
}


def describe(schema: Schema, report: Report) -> dict[str, Any]:
    return {
        "schema": {
            "features": [_describe_column(column) for column in schema.features],
            "target": _describe_column(schema.target),
            "weight": schema.weight and _describe_column(schema.weight),
            "markers": {"added": schema.markers.added, "removed": schema.markers.removed},
            "labels": schema.labels,
        },
        "report": vars(report),
    }


def _describe_column(column: Column) -> dict[str, Any]:
    vocabulary = {key: getattr(column.vocabulary, key) for key in _VOCABULARY} if column.kind == "categorical" else None
    return {key: getattr(column, key) for key in _COLUMN} | {"vocabulary": vocabulary}


def restore(meta: Any) -> tuple[Schema, Report]:
    """Raises ValueError or TypeError unless `meta` describes a model."""
    if not _fits(meta, _META):
        raise ValueError("impossible description")
    described = meta["schema"]
    schema = Schema(
        [_restore_column(column) for column in described["features"]],
        _restore_column(described["target"]),
        Markers(**described["markers"]),
        described["labels"],
        described["weight"] and _restore_column(described["weight"]),
    )
    report, classes = Report(**meta["report"]), len(schema.classes)
    if not (
        schema.features
        and len(schema.labels) == classes
        and len(report.baseline) == max(classes, 1)
        and (classes or report.options["voting"] != "hard")
        and set(report.scores) <= {"train", "cv", "oob", "test"}
        and all(_are_scores(scores, classes) for scores in report.scores.values())
    ):
        raise ValueError("impossible description")
    return schema, report


def _restore_column(described: dict[str, Any]) -> Column:
    vocabulary = Vocabulary(**described["vocabulary"]) if described["vocabulary"] else NO_VOCABULARY
    count = len(vocabulary.names)
    if not 0 <= vocabulary.listable <= count or not all(0 <= at < count for at in vocabulary.other_spellings.values()):
        raise ValueError("impossible categories")
    return Column(described["name"], described["kind"], described["decimal"], described["date_style"], vocabulary)


def _are_scores(scores: Any, classes: int) -> bool:
    if not classes:
        return _fits(scores, _REGRESSION_SCORES)
    if not _fits(scores, _CLASS_SCORES):
        return False
    rows = [scores["precision"], scores["recall"], scores["confusion"], *scores["confusion"]]
    return len(scores["classes"]) >= classes and all(len(row) == len(scores["classes"]) for row in rows)


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, tuple):
        return type(value) in shape or any(_fits(value, alternative) for alternative in shape)
    if isinstance(shape, set):
        return isinstance(value, str) and value in shape
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            return False
        if str in shape:
            return _fits(list(value.values()), [shape[str]])
        return all(key in value and _fits(value[key], part) for key, part in shape.items())
    return value is None if shape is None else type(value) is shape
