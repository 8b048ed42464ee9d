"""A tree as the tests that can change its answer: as arrays for ONNX, and as shallow chains for SQL and Python."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from treecli.common.arrays import Array, Ints
from treecli.data.schema import Schema
from treecli.kernel.tree import shape
from treecli.model.conditions import Question, question_at
from treecli.model.trees.tree import Tree


@dataclass(frozen=True)
class TreeArrays:
    """Splits, depth first. A branch is the position of a later one among them, or ~n for the tree's leaf n."""

    nodes: Ints
    yes: Ints
    no: Ints


def tree_arrays_of(tree: Tree, *answers: Array) -> TreeArrays:
    """`answers` have a value for each leaf. A subtree whose leaves all agree in them stands as its first leaf."""
    changes = np.r_[0, np.cumsum(np.logical_or.reduce([values[1:] != values[:-1] for values in answers]))]
    _, _, first_leaves, last_leaves = shape.outline(tree.nodes)
    matters = changes[last_leaves - 1] > changes[first_leaves]
    nodes, branches = np.flatnonzero(matters), np.where(matters, np.cumsum(matters) - 1, ~first_leaves)
    return TreeArrays(nodes, branches[nodes + 1], branches[tree.nodes["no"][nodes]])


@dataclass(frozen=True)
class Test:
    """Passes if the question about this dense feature is answered `yes`."""

    feature: int
    question: Question
    yes: bool

    @property
    def passes_missing(self) -> bool:
        return self.question.missing_yes == self.yes


@dataclass(frozen=True)
class Step:
    """If `test` passes: give `value`, or open a chain. With no test, end a chain with `value`."""

    nesting: int
    test: Test | None
    value: str | None


def steps(tree: Tree, schema: Schema, leaf_values: Sequence[str]) -> Iterator[Step]:
    """Parsers limit nesting, and trees can be thousands of levels deep.

    So each split nests only its simpler branch, and carries on with the other in the same chain. Nesting then grows
    with the logarithm of the leaves, at worst.
    """
    arrays = tree_arrays_of(tree, np.array(leaf_values, object))
    nodes, yes, no = arrays.nodes.tolist(), arrays.yes.tolist(), arrays.no.tolist()
    features = schema.owners[tree.nodes["feature"][arrays.nodes]].tolist()
    nestings: dict[int, int] = {}
    for split in reversed(range(len(nodes))):
        simpler, other = sorted((nestings.get(yes[split], 0), nestings.get(no[split], 0)))
        nestings[split] = max(simpler + 1, other)
    pending = [(0 if nodes else ~0, 0)]
    while pending:
        split, nesting = pending.pop()
        if split < 0:
            yield Step(nesting, None, leaf_values[~split])
            continue
        nests_yes = nestings.get(yes[split], 0) <= nestings.get(no[split], 0)
        nested, following = (yes[split], no[split]) if nests_yes else (no[split], yes[split])
        test = Test(features[split], question_at(tree, nodes[split], schema), nests_yes)
        yield Step(nesting, test, leaf_values[~nested] if nested < 0 else None)
        pending.append((following, nesting))
        if nested >= 0:
            pending.append((nested, nesting + 1))
