"""Running an export on a file by one loader, beside `predict`."""

import csv

import numpy as np
import pytest
from engines import SQL_LOADERS, Rows

LOADERS = [*SQL_LOADERS, *(f"*{loader}" for loader in SQL_LOADERS), "dict_reader", "pandas_records", "onnx"]


def written(path, columns, separator=","):
    with open(path, "w", newline="", encoding="utf-8") as file:
        rows = ([k, *row] for k, row in enumerate(zip(*columns.values(), strict=True)))
        csv.writer(file, delimiter=separator).writerows([["k", *columns], *rows])
    return path


def is_same(got, right):
    return got == right or (got is not None and not isinstance(right, str) and got == pytest.approx(right, 1e-12))


def outcome(model, rows, loader, doubles, caplog):
    """How many rows differ from `predict`, how many are NULL instead, and the export's warnings."""
    proba, method = bool(model.classes), loader.lstrip("*")
    expected = np.c_[model.predict(rows.path), *([model.predict_proba(rows.path)] if proba else [])].tolist()
    caplog.clear()
    if method in SQL_LOADERS:
        dialect = None if loader.startswith("*") else SQL_LOADERS[method]
        answers = getattr(rows, method)(model.export("sql", keep="k", proba=proba, dialect=dialect))
    elif method == "onnx":
        answers = rows.onnx(model.export("onnx"), doubles)
    else:
        answers = getattr(rows, method)(model.export("python", proba=proba))
    nulls = sum(set(answer) == {None} for answer in answers)
    same = sum(all(map(is_same, got, right)) for got, right in zip(answers, expected, strict=True))
    assert len(answers[0]) == len(expected[0])
    return len(answers) - same - nulls, nulls, caplog.text


def rows_of(path, kinds, socket, separator=","):
    types = {name: kind.postgresql for name, kind in kinds.items() if kind.postgresql != "text"}
    return Rows(path, types, separator=separator, socket=socket)
