"""Models that release 0.1.0 pickled object by object, rather than as their file's bytes.

Such a pickle names `Trained` and `Report` in model/model.py, `Tree`, `MeanLeaves` and `ClassLeaves` in model/tree.py
and model/leaves.py, and `Schema`, `Column`, `Vocabulary` and `Markers` in data/schema.py. Those names must stay.
Python fills today's classes with the old fields, so here they are only read as holders of those.
"""

import io
from typing import Any

from treecli.model.file import v1, v3
from treecli.model.file.packing import pack
from treecli.model.leaves import ClassLeaves, ValueLeaves
from treecli.model.model import Trained
from treecli.model.tree import Tree
from treecli.plain import plain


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
    return v3.read(v1.upgraded(plain(schema), plain(vars(old.report)), layouts), memoryview(arrays), "The pickle")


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
