"""A tree written as a list of its splits, which is easier to put together than the kernel's arrays."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Array, Floats, Ints
from treecli.kernel.common.dtypes import MASK_BITS, NODE, SplitKind
from treecli.kernel.predict import traversal
from treecli.kernel.tree import shape


class SketchedSplit(NamedTuple):
    feature: int
    kind: SplitKind
    threshold: float = np.nan
    categories: Sequence[int] = ()  # ascending


Sketch = list[SketchedSplit | None]  # depth first, Yes before No, with None for a leaf
LEAF: Sketch = [None]


def is_missing(feature: int) -> SketchedSplit:
    return SketchedSplit(feature, SplitKind.IS_MISSING)


def at_most(feature: int, threshold: float) -> SketchedSplit:
    return SketchedSplit(feature, SplitKind.THRESHOLD, threshold)


def among(feature: int, categories: Sequence[int]) -> SketchedSplit:
    kind = SplitKind.FEW_CATEGORIES if categories[-1] < MASK_BITS else SplitKind.MANY_CATEGORIES
    return SketchedSplit(feature, kind, categories=categories)


def chain(splits: Sequence[SketchedSplit]) -> Sketch:
    """Each split's Yes is a leaf, and its No leads to the next."""
    return [node for split in splits for node in (split, None)] + LEAF


def nodes_of(sketch: Sketch) -> tuple[Array, Ints]:
    """A `Tree`'s nodes and lists. Missing values answer No to all but `is_missing`, and every view is to say so."""
    records, lists = [], list[int]()
    for split in sketch:
        feature, kind, threshold, categories = split or (0, SplitKind.LEAF, np.nan, ())
        if kind == SplitKind.MANY_CATEGORIES:
            listed = len(lists)
            lists += [len(categories), *categories]
        else:
            listed = sum(1 << category for category in categories)
        records.append((threshold, feature, 0, listed, kind, kind == SplitKind.IS_MISSING, split is not None))
    nodes = np.array(records, NODE)
    shape.link_nodes(nodes)
    return nodes, np.array(lists, np.int32)


def leaves_of(sketch: Sketch, values: Mapping[int, Floats]) -> Ints:
    """The leaf of each of some rows, given their values of the features that are asked about, in ascending order."""
    nodes, lists = nodes_of(sketch)
    nodes["feature"] = np.searchsorted(list(values), nodes["feature"])
    table = np.array(list(values.values()))
    leaves = np.empty(table.shape[1], np.int32)
    traversal.find_leaves(nodes, lists, table, np.arange(len(leaves), dtype=np.int32), True, True, leaves)
    return leaves
