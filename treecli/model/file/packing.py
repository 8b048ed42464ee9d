"""Trees' named arrays in one block of little-endian bytes, from which a tree is unpacked only when it is wanted."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Any, get_args

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from treecli.arrays import Ints
from treecli.data.schema import Column
from treecli.io.dates import EARLIEST, LATEST
from treecli.io.times import DAY
from treecli.model.ensemble import Ensemble
from treecli.model.file.damage import refusing_damage, require
from treecli.model.file.tree_arrays import ArrayName, Columns, FloatArray, from_arrays, to_arrays
from treecli.model.runs import joined, parted
from treecli.model.tree import Tree
from treecli.model.trees import Trees

_Count = Annotated[int, Meta(ge=0)]
Layout = dict[ArrayName, tuple[str, _Count, _Count]]  # each array's type, offset in bytes and length

_ITEM_SIZES = {"<u1": 1, "<u2": 2, "<u4": 4, "<f8": 8}
_NAMES, _FLOAT_NAMES = get_args(ArrayName), get_args(FloatArray)
_ABSENT = ("<u1", 0, 0)
_LIMITS = {"date": (EARLIEST, LATEST), "time": (0.0, DAY)}


def pack(trees: Iterable[Tree], block: io.BytesIO) -> list[Layout]:
    layouts: list[Layout] = []
    for tree in trees:
        layouts.append({})
        for name, array in to_arrays(tree).items():
            if len(array):
                narrow = _narrowest(array)
                layouts[-1][name] = f"<{narrow.dtype.str[1:]}", block.tell(), len(narrow)
                block.write(narrow.tobytes())
    return layouts


def _narrowest(array: NDArray[Any]) -> NDArray[Any]:
    if array.min() >= 0 and (largest := array.max()) < 2**32:
        whole = array.astype(np.min_scalar_type(int(largest)).newbyteorder("<"))
        if (whole == array).all():
            return whole
    return array.astype("<f8", copy=False)


def packed_size(layouts: Iterable[Layout]) -> int:
    return sum(_ITEM_SIZES[dtype] * length for layout in layouts for dtype, _, length in layout.values())


class Run(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A tree; or `count` boosted ones in the same arrays, which add to the sums in turn."""

    arrays: Layout
    scale: Annotated[float, Meta(gt=-1e150, lt=1e150)] = 1.0
    adds_to: _Count = 0
    count: Annotated[int, Meta(ge=1, lt=2**31)] = 1


def pack_runs(ensemble: Ensemble, block: io.BytesIO) -> Iterator[Run]:
    def likeness(numbered: tuple[int, Tree]) -> object:
        at, tree = numbered
        is_boosted = ensemble.is_boosted and (tree.inner is not None or tree.leaf_count == 1)
        return (ensemble.scales[at], (at - tree.leaves.adds_to) % len(ensemble.base)) if is_boosted else at

    for _, run in groupby(enumerate(ensemble.trees), likeness):
        places, trees = zip(*run, strict=True)
        (layout,) = pack([joined(trees) if len(trees) > 1 else trees[0]], block)
        yield Run(layout, ensemble.scales[places[0]], trees[0].leaves.adds_to, len(trees))


def packed_trees(
    runs: Sequence[Run], sums: int, block: memoryview, features: Sequence[Column], class_count: int, file_name: str
) -> Trees:
    kinds = np.array([column.kind for column in features])
    frequent_counts = np.array([column.vocabulary.frequent_count for column in features])
    limits = np.array([_LIMITS.get(column.kind, (-np.inf, np.inf)) for column in features])
    columns = Columns(limits, kinds == "categorical", frequent_counts, class_count)
    trees: list[Tree | _PackedTree] = []
    for run in runs:
        packed = _PackedTree(run, block, columns, file_name)
        if run.count > 1:
            trees += parted(packed.unpack(), sums)
        else:
            trees.append(packed if len(runs) > 1 else packed.unpack())  # a lone tree is sure to be wanted
    return Trees(trees)


@dataclass
class _PackedTree:
    run: Run
    block: memoryview
    columns: Columns
    file_name: str

    @property
    def leaf_count(self) -> int:
        return self.run.arrays.get("rows", _ABSENT)[2]

    @property
    def split_features(self) -> Ints:
        with refusing_damage(self.file_name):
            features = self._array("features")
            require(features.max(initial=0) < len(self.columns.limits), "column numbers")
        return features

    def unpack(self) -> Tree:
        with refusing_damage(self.file_name):
            return from_arrays(
                {name: self._array(name) for name in _NAMES}, self.columns, self.run.adds_to, self.run.count
            )

    def _array(self, name: ArrayName) -> NDArray[Any]:
        dtype, offset, length = self.run.arrays.get(name, _ABSENT)
        stored = np.frombuffer(self.block, dtype, length, offset)
        if name in _FLOAT_NAMES:
            return stored.astype(np.float64)
        require(dtype != "<f8", "array types")
        return stored
