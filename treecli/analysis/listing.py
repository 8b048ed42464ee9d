"""Walking the part of a tree that a view shows."""

import heapq
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from treecli.common.arrays import Floats, Ints, Mask
from treecli.common.messages import UsageError, spell
from treecli.model.conditions import Condition, Question, question_at
from treecli.model.decision import Decision
from treecli.model.trained import Trained

_LEAST_SHARE_TO_OPEN = 0.08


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
        self.tree, self.adds = self.stats.tree, model.ensemble.is_boosted
        self.classes = [] if self.adds else model.schema.classes  # those that its nodes answer
        if not 0 <= top < len(self.tree.nodes):
            raise UsageError(f"There is no node {top}: the ids run from 0 to {len(self.tree.nodes) - 1}.")
        if collapse:
            model.require_classes(spell("collapse"))
            self.require_answers(spell("collapse"))
        self._opens = self._has_several_classes() if collapse else self.tree.is_split
        self._cut: frozenset[int] = frozenset()  # splits at which it ends, besides those at `depth`

    def require_answers(self, purpose: str, cure: str = "") -> None:
        if self.adds:
            raise UsageError(
                f"{purpose} needs a tree that gives answers, but this model's trees only add to a sum.{cure}"
            )

    @property
    def positive(self) -> int | None:
        """The class to rate all nodes by. With none named, a boosted tree is about the one that it adds to."""
        positive = self.model.decision.positive
        return self.tree.leaves.adds_to if positive is None and self.adds and self.model.schema.classes else positive

    @cached_property
    def answers(self) -> Floats | Ints:
        """Each node's number or class index, or what it adds. A hard vote is cast before any threshold applies."""
        if self.adds:
            ensemble = self.model.ensemble
            return self.stats.predictions * (ensemble.scales[self.number - 1] * self.addition[1]) + 0.0
        return self.stats.answers(Decision() if self.model.ensemble.hard_voting else self.model.decision)

    @property
    def addition(self) -> tuple[int, int]:
        """The output that a boosted tree is shown adding to, and the sign of its leaves there."""
        output = self.model.decision.positive if len(self.model.schema.classes) == 2 else None
        output = self.tree.leaves.adds_to if output is None else output
        return output, self.model.ensemble.sum_for(output)[1]

    @cached_property
    def true_weights(self) -> Floats:
        """Each node's weight with any class weights undone, up to a constant factor."""
        return self.stats.weights_times(self.model.class_factors) if self.model.balances_classes else self.stats.weights

    def true_shares(self, label: int) -> Floats:
        shares: Floats = self.stats.weights_of(label) * self.model.class_factors[label] / self.true_weights
        return shares

    def rated_class(self, node: int) -> int | None:
        """The class whose share tells most of a node: the positive one, or else its own answer."""
        positive = self.positive
        return int(self.answers[node]) if positive is None and self.classes else positive

    @cached_property
    def figures(self) -> Floats:
        """Each node's number, or the true share of its rated class."""
        stats, positive = self.stats, self.model.decision.positive
        if not self.classes:
            return self.answers.astype(np.float64)
        if positive is not None:
            return self.true_shares(positive)
        factors = self.model.class_factors[stats.predictions.astype(np.intp)]
        shares: Floats = stats.confidences * factors * (stats.weights / self.true_weights)
        return shares

    def _has_several_classes(self) -> Mask:
        answers = self.answers[~self.tree.is_split]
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

    def strongest(self, leaves: int) -> "Listing":
        """This listing with at most so many ends, opened where that gains most, but not to part a few rows."""
        least = _LEAST_SHARE_TO_OPEN * self.stats.rows[self.top] if self.leaves_under(self.top) > leaves else 0
        ends, frontier, shut = 1, [(0.0, self.top)], []
        while frontier and ends < leaves:
            _, node = heapq.heappop(frontier)
            if self.stats.rows[node] < least:
                shut.append(node)
            elif self._opens[node] and self.stats.depths[node] - self.stats.depths[self.top] != self.depth:
                ends += 1
                for child in (node + 1, self.no_child(node)):
                    heapq.heappush(frontier, (-float(self.stats.gains[child]), child))
        cut = copy(self)
        cut._cut = frozenset([*shut, *(node for _, node in frontier)])
        return cut

    @property
    def is_cut(self) -> bool:
        return any(visit.hidden_leaves for visit in self)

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
            elif level == self.depth or node in self._cut:
                yield Visit(node, level, yes, None, self.leaves_under(node))
            else:
                yield Visit(node, level, yes, question_at(self.tree, node, self.model.schema))
                pending += [(self.no_child(node), level + 1, False), (node + 1, level + 1, True)]

    def rules(self) -> Iterator[tuple[int, list[Condition]]]:
        """Each node where the listing ends, with the conditions that lead there from the root."""
        conditions: dict[str, Condition] = {}
        path = self.stats.path_to(self.top)
        for node, child in pairwise(path):
            conditions = narrowed(conditions, question_at(self.tree, node, self.model.schema), child == node + 1)
        waiting = {self.top: conditions}
        for visit in self:
            conditions = waiting.pop(visit.node)
            if visit.question:
                waiting[visit.node + 1] = narrowed(conditions, visit.question, True)
                waiting[self.no_child(visit.node)] = narrowed(conditions, visit.question, False)
            else:
                yield visit.node, list(conditions.values())

    def prediction(self, node: int) -> str | float:
        value = self.answers[node]
        return self.classes[int(value)] if self.classes else float(value)


def narrowed(conditions: dict[str, Condition], question: Question, yes: bool) -> dict[str, Condition]:
    """A path's conditions by column, after one more answer."""
    name = question.column.name
    return conditions | {name: (conditions.get(name) or Condition(question.column)).narrowed(question, yes)}
