"""Format version 1, read by restating it as version 3. Its arrays hold the same, but are known by their order."""

from typing import Any

from treecli.model.file import v3
from treecli.model.trained import Trained

_COMMON = ("nodes", "features", "thresholds", "masks", "list_sizes", "lists", "rows")
_REGRESSION = (*_COMMON, "weights", "values", "impurities")
_CLASSIFICATION = (*_COMMON, "class_counts", "classes", "class_weights")
_MISSING_AMONG_NUMBERS = ("N/A", "NaN", "null", "None", "?", "-", "#N/A", "NA")


def read(document: Any, arrays: memoryview, name: str) -> Trained:
    names = _CLASSIFICATION if document["schema"]["labels"] else _REGRESSION
    layouts: list[Any] = []
    offset = 0
    for contents in document["trees"]:
        layouts.append({})
        for array, (dtype, length) in zip(names, contents, strict=True):
            layouts[-1][array] = dtype, offset, length
            offset += int(dtype[-1]) * int(length)
    return v3.read(upgraded(document["schema"], document["report"], layouts), arrays, name)


def upgraded(schema: Any, report: Any, layouts: list[Any]) -> Any:
    """The meta of version 3. Version 1 kept no ensemble: it was always a mean, and the options said the rest."""
    options = report["options"]
    columns = {
        "features": [_column(column) for column in schema["features"]],
        "target": _column(schema["target"]),
        "weight": schema["weight"] and _column(schema["weight"]),
        "markers": schema["markers"] | {"built_in": _MISSING_AMONG_NUMBERS},
    }
    ensemble = {
        "kind": options["model"],
        "criterion": options["criterion"],
        "base": [0.0] * len(report["baseline"]),
        "divisor": len(layouts),
        "link": "identity",
        "hard_voting": options["voting"] == "hard",
        "trees": [{"arrays": layout} for layout in layouts],
    }
    return {"schema": schema | columns, "report": report, "ensemble": ensemble}


def _column(old: Any) -> Any:
    column = old | {"written": None}
    if vocabulary := column.pop("vocabulary"):
        column["vocabulary"] = vocabulary | {"frequent_count": vocabulary["listable"]}
    return column
