"""Where two trees ask different questions, found by walking both from the root."""

from dataclasses import dataclass
from typing import Any

from treecli.analysis.listing import narrowed
from treecli.model.conditions import Condition, Question, exact_rule, question_at
from treecli.model.trained import Trained


@dataclass(frozen=True)
class QuestionChange:
    node: int  # in the first tree
    path: list[Condition]  # to there
    share: float  # of the first tree's training rows
    before: Question | None  # None at a leaf
    now: Question | None

    @property
    def is_adjustment(self) -> bool:
        """Whether both ask the same, but for the threshold or for a minority of the categories."""
        if not (self.before and self.now):
            return False
        kinds = {(one.column.name, one.contains, one.threshold is None) for one in (self.before, self.now)}
        names, others = set(self.before.category_names), set(self.now.category_names)
        return len(kinds) == 1 and 2 * len(names & others) >= len(names | others)

    def as_json(self) -> dict[str, Any]:
        before, now = self.texts
        return {"node": self.node, "rule": exact_rule(self.path), "share": self.share, "before": before, "now": now}

    @property
    def texts(self) -> list[str | None]:
        return [one.text(exact=True) if one else None for one in (self.before, self.now)]


def differing_questions(first: Trained, other: Trained) -> list[QuestionChange]:
    """Those that most rows meet come first. Below two questions on different things, nothing is compared."""
    stats, trees = first.ensemble.stats(), (first.ensemble.trees[0], other.ensemble.trees[0])
    pending: list[tuple[list[int], dict[str, Condition]]] = [([0, 0], {})]
    found = []
    while pending:
        nodes, path = pending.pop()
        before, now = (
            question_at(tree, node, model.schema) if tree.nodes["kind"][node] else None
            for tree, node, model in zip(trees, nodes, (first, other), strict=True)
        )
        change = QuestionChange(nodes[0], [*path.values()], float(stats.rows[nodes[0]] / stats.rows[0]), before, now)
        if len(set(change.texts)) > 1:
            found.append(change)
        if before and change.is_adjustment:
            no_children = [int(tree.nodes["no"][node]) for tree, node in zip(trees, nodes, strict=True)]
            pending += [
                ([node + 1 for node in nodes], narrowed(path, before, True)),
                (no_children, narrowed(path, before, False)),
            ]
    return sorted(found, key=lambda one: (-one.share, one.node))
