"""Trees' named arrays in one block of little-endian bytes, from which a tree is unpacked only when it is wanted."""

import io
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, NamedTuple, get_args

import numpy as np
from msgspec import Meta, Struct

from treecli.common.arrays import Array, Ints
from treecli.common.threads import map_in_order
from treecli.data.dataset import Dataset
from treecli.data.schema import Column
from treecli.io.cells.dates import EARLIEST, LATEST
from treecli.io.cells.times import DAY
from treecli.kernel.common.dtypes import COLUMN_KINDS
from treecli.model.ensemble import Ensemble
from treecli.model.file.damage import refusing_damage, require
from treecli.model.file.tree_arrays import ArrayName, Columns, FloatArray, from_arrays, to_arrays
from treecli.model.trees.concatenation import concatenate_trees, split_trees
from treecli.model.trees.tree import Tree
from treecli.model.trees.tree_list import PackedTree, TreeList

_Count = Annotated[int, Meta(ge=0)]
ArrayTable = dict[ArrayName, tuple[str, _Count, _Count]]  # each array's type, offset in bytes and length

_ITEM_SIZES = {"<u1": 1, "<u2": 2, "<u4": 4, "<f8": 8}
_NAMES, _FLOAT_NAMES = get_args(ArrayName), get_args(FloatArray)
_ABSENT = ("<u1", 0, 0)
_LIMITS = {"date": (EARLIEST, LATEST), "time": (0.0, DAY), "text": (np.inf, -np.inf)}  # a text has none
_LEAST_DEFLATED = 1000


class _Stored(NamedTuple):
    dtype: str
    length: int
    content: bytes


def pack(trees: Iterable[Tree], block: io.BytesIO) -> list[ArrayTable]:
    return [_written(_narrowed(tree), block) for tree in trees]


def _narrowed(tree: Tree) -> dict[ArrayName, _Stored]:
    arrays = {name: _narrowest(array) for name, array in to_arrays(tree).items() if len(array)}
    return {name: _Stored(f"<{array.dtype.str[1:]}", len(array), array.tobytes()) for name, array in arrays.items()}


def _written(arrays: dict[ArrayName, _Stored], block: io.BytesIO) -> ArrayTable:
    layout: ArrayTable = {}
    for name, array in arrays.items():
        layout[name] = array.dtype, block.tell(), array.length
        block.write(array.content)
    return layout


def _deflated(arrays: dict[ArrayName, _Stored]) -> dict[ArrayName, _Stored]:
    """Compress the arrays that repay it: long ones of floats whose start repeats itself, as thresholds do."""
    return {
        name: array._replace(content=zlib.compress(array.content, 1))
        for name, array in arrays.items()
        if array.dtype == "<f8" and array.length >= _LEAST_DEFLATED and _repeats_itself(array.content[:16384])
    }


def _repeats_itself(content: bytes) -> bool:
    return len(zlib.compress(content, 1)) < 0.7 * len(content)


def _narrowest(array: Array) -> Array:
    if array.min() >= 0 and (largest := array.max()) < 2**32:
        whole = array.astype(np.min_scalar_type(int(largest)).newbyteorder("<"))
        if (whole == array).all():
            return whole
    return array.astype("<f8", copy=False)


class Run(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A tree; or `count` boosted ones in the same arrays, which add to the sums in turn."""

    arrays: ArrayTable
    scale: Annotated[float, Meta(gt=-1e150, lt=1e150)] = 1.0
    adds_to: _Count = 0
    count: Annotated[int, Meta(ge=1, lt=2**31)] = 1
    deflated: dict[ArrayName, _Count] = {}  # the size in bytes of each that is a zlib stream

    @property
    def size(self) -> int:
        plain = {name: _ITEM_SIZES[dtype] * length for name, (dtype, _, length) in self.arrays.items()}
        return sum((plain | self.deflated).values())


def pack_runs(ensemble: Ensemble, block: io.BytesIO, jobs: int | None) -> Iterator[Run]:
    def likeness(numbered: tuple[int, Tree]) -> object:
        at, tree = numbered
        is_boosted = ensemble.is_boosted and (tree.inner is not None or tree.leaf_count == 1)
        turn = (at - tree.leaves.adds_to) % len(ensemble.base)
        return (ensemble.scales[at], turn, tree.leaves.width) if is_boosted else at

    def packed(run: list[tuple[int, Tree]]) -> tuple[Run, dict[ArrayName, _Stored]]:
        places, trees = zip(*run, strict=True)
        deflated = _deflated(arrays := _narrowed(concatenate_trees(trees) if len(trees) > 1 else trees[0]))
        sizes = {name: len(array.content) for name, array in deflated.items()}
        return Run({}, ensemble.scales[places[0]], trees[0].leaves.adds_to, len(trees), sizes), arrays | deflated

    runs = (list(run) for _, run in groupby(enumerate(ensemble.trees), likeness))
    worth_threads = ensemble.trees.leaf_count > _LEAST_DEFLATED * len(ensemble.trees)
    for run, arrays in map_in_order(packed, runs, jobs if worth_threads else 1):
        run.arrays = _written(arrays, block)
        yield run


def pack_in_memory(tree: Tree, data: Dataset) -> PackedTree:
    """The tree packed as a file would hold it, at under a third of its size."""
    (layout,) = pack([tree], block := io.BytesIO())
    limits = np.tile([-np.inf, np.inf], (data.feature_count, 1))
    kinds, frequent_counts = (np.pad(one, (0, data.terms.count)) for one in (data.kinds, data.frequent_counts))
    columns = Columns(limits, kinds == COLUMN_KINDS["categorical"], frequent_counts, len(data.classes))
    return _StoredTree(Run(layout), block.getvalue(), columns, "The forest")


def packed_trees(
    runs: Sequence[Run], sums: int, block: memoryview, features: Sequence[Column], class_count: int, file_name: str
) -> TreeList:
    kinds = np.array([column.kind for column in features])
    frequent_counts = np.array([column.vocabulary.frequent_count for column in features])
    limits = np.array([_LIMITS.get(column.kind, (-np.inf, np.inf)) for column in features])
    columns = Columns(limits, kinds == "categorical", frequent_counts, class_count, sums)
    trees: list[Tree | _StoredTree] = []
    for run in runs:
        packed = _StoredTree(run, block, columns, file_name)
        if run.count > 1:
            trees += split_trees(packed.unpack(), sums)
        else:
            trees.append(packed if len(runs) > 1 else packed.unpack())  # a lone tree is sure to be wanted
    return TreeList(trees)


@dataclass
class _StoredTree:
    run: Run
    block: bytes | memoryview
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

    def _array(self, name: ArrayName) -> Array:
        dtype, offset, length = self.run.arrays.get(name, _ABSENT)
        if name in self.run.deflated:
            # No more than the plain arrays call for, so that a small file cannot ask for vast memory.
            most = self.run.arrays.get("classes" if name == "class_weights" else "nodes", _ABSENT)[2]
            most = min(most, len(self.block)) * (self.columns.sums if name == "vectors" else 1)
            require(name in _FLOAT_NAMES and dtype == "<f8" and 0 < length <= most, "array sizes")
            content = zlib.decompressobj().decompress(self.block[offset : offset + self.run.deflated[name]], 8 * length)
            stored = np.frombuffer(content, dtype, length)
        else:
            stored = np.frombuffer(self.block, dtype, length, offset)
        if name in _FLOAT_NAMES:
            return stored.astype(np.float64)
        require(dtype != "<f8", "array types")
        return stored
