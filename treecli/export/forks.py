"""A tree as the tests that can change its answer: as arrays for ONNX, and as shallow chains for SQL and Python."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecli.arrays import Ints
from treecli.data.schema import Schema
from treecli.kernel import shape
from treecli.model.conditions import Question, question_at
from treecli.model.tree import Tree


@dataclass(frozen=True)
class Forks:
    """Splits, depth first. A branch is the position of a later one among them, or ~n for the tree's leaf n."""

    nodes: Ints
    yes: Ints
    no: Ints


def forks_of(tree: Tree, *answers: NDArray[Any]) -> Forks:
    """`answers` have a value for each leaf. A subtree whose leaves all agree in them stands as its first leaf."""
    changes = np.r_[0, np.cumsum(np.logical_or.reduce([values[1:] != values[:-1] for values in answers]))]
    _, _, first_leaves, last_leaves = shape.outline(tree.nodes)
    matters = changes[last_leaves - 1] > changes[first_leaves]
    nodes, branches = np.flatnonzero(matters), np.where(matters, np.cumsum(matters) - 1, ~first_leaves)
    return Forks(nodes, branches[nodes + 1], branches[tree.nodes["no"][nodes]])


@dataclass(frozen=True)
class Test:
    """Passes if the question about this feature is answered `yes`."""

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
    forks = forks_of(tree, np.array(leaf_values, object))
    nodes, yes, no = forks.nodes.tolist(), forks.yes.tolist(), forks.no.tolist()
    features = tree.nodes["feature"][forks.nodes].tolist()
    nestings: dict[int, int] = {}
    for fork in reversed(range(len(nodes))):
        simpler, other = sorted((nestings.get(yes[fork], 0), nestings.get(no[fork], 0)))
        nestings[fork] = max(simpler + 1, other)
    pending = [(0 if nodes else ~0, 0)]
    while pending:
        fork, nesting = pending.pop()
        if fork < 0:
            yield Step(nesting, None, leaf_values[~fork])
            continue
        nests_yes = nestings.get(yes[fork], 0) <= nestings.get(no[fork], 0)
        nested, following = (yes[fork], no[fork]) if nests_yes else (no[fork], yes[fork])
        test = Test(features[fork], question_at(tree, nodes[fork], schema), nests_yes)
        yield Step(nesting, test, leaf_values[~nested] if nested < 0 else None)
        pending.append((following, nesting))
        if nested >= 0:
            pending.append((nested, nesting + 1))
