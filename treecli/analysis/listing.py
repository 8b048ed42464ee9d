"""Walking the part of a tree that a view shows."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from treecli.arrays import Ints, Mask
from treecli.errors import UsageError
from treecli.model.conditions import Condition, Question, question_at
from treecli.model.model import Trained
from treecli.options import spell


@dataclass(frozen=True)
class Visit:
    node: int
    level: int  # below the listing's top
    yes: bool | None  # the answer that leads here; None at the top
    question: Question | None  # None where the listing ends
    hidden_leaves: int = 0  # how many leaves a depth limit cut off below


class Listing:
    """One tree of a model, from `top` down to `depth` levels; `collapse` ends each subtree of one class."""

    def __init__(
        self, model: Trained, tree: int = 1, top: int = 0, depth: int | None = None, collapse: bool = False
    ) -> None:
        self.model, self.stats, self.number, self.top, self.depth = model, model.ensemble.stats(tree), tree, top, depth
        self.tree = self.stats.tree
        if not 0 <= top < len(self.tree.nodes):
            raise UsageError(f"There is no node {top}: the ids run from 0 to {len(self.tree.nodes) - 1}.")
        if collapse:
            model.require_classes(spell("collapse"))
        self._opens = self._has_several_classes() if collapse else self.tree.is_split

    def _has_several_classes(self) -> Mask:
        answers = self.stats.leaf_predictions
        changes = np.concatenate([[0], np.cumsum(answers[1:] != answers[:-1])])
        several: Mask = changes[self.stats.last_leaves - 1] > changes[self.stats.first_leaves]
        return several

    def fitted_to(self, nodes: int) -> "Listing":
        """This listing, cut at the greatest depth that shows no more than so many nodes."""
        end = self.top + 2 * self.leaves_under(self.top) - 1
        levels = self.stats.depths[self.top : end][self._opens[self.top : end]] - self.stats.depths[self.top]
        sizes = 1 + 2 * np.bincount(levels).cumsum()
        depth = max(int((sizes <= nodes).sum()), 1)
        if depth >= len(sizes) or (self.depth is not None and self.depth <= depth):
            return self
        fitted = copy(self)
        fitted.depth = depth
        return fitted

    def leaves_under(self, node: int) -> int:
        return int(self.stats.last_leaves[node] - self.stats.first_leaves[node])

    def no_child(self, node: int) -> int:
        return int(self._no_children[node])

    @cached_property
    def _no_children(self) -> Ints:
        return self.tree.nodes["no"]

    def __iter__(self) -> Iterator[Visit]:
        """Depth first, Yes before No."""
        pending: list[tuple[int, int, bool | None]] = [(self.top, 0, None)]
        while pending:
            node, level, yes = pending.pop()
            if not self._opens[node]:
                yield Visit(node, level, yes, None)
            elif level == self.depth:
                yield Visit(node, level, yes, None, self.leaves_under(node))
            else:
                yield Visit(node, level, yes, question_at(self.tree, node, self.model.schema))
                pending += [(self.no_child(node), level + 1, False), (node + 1, level + 1, True)]

    def rules(self) -> Iterator[tuple[int, list[Condition]]]:
        """Each node where the listing ends, with the conditions that lead there from the root."""
        conditions: dict[str, Condition] = {}
        path = self.stats.path_to(self.top)
        for node, child in pairwise(path):
            conditions = _narrowed(conditions, question_at(self.tree, node, self.model.schema), child == node + 1)
        waiting = {self.top: conditions}
        for visit in self:
            conditions = waiting.pop(visit.node)
            if visit.question:
                waiting[visit.node + 1] = _narrowed(conditions, visit.question, True)
                waiting[self.no_child(visit.node)] = _narrowed(conditions, visit.question, False)
            else:
                yield visit.node, list(conditions.values())

    def prediction(self, node: int) -> str | float:
        value = self.stats.predictions[node]
        return self.model.schema.classes[int(value)] if self.model.schema.classes else float(value)


def _narrowed(conditions: dict[str, Condition], question: Question, yes: bool) -> dict[str, Condition]:
    name = question.column.name
    return conditions | {name: (conditions.get(name) or Condition(question.column)).narrowed(question, yes)}
