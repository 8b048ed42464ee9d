"""A model's headline facts, and what a reader should be warned of. Every summary draws on these."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from treecli.data.schema import ColumnKind
from treecli.model.metrics.scores import ClassificationScores, Scores
from treecli.model.report import CandidateScore, Lookahead, ModelWarning, Scheme, ScoredRows
from treecli.model.settings import Settings
from treecli.model.trained import Trained
from treecli.tasks import task_of


class Feature(Struct, frozen=True):
    name: str
    kind: ColumnKind


class LeftOut(Struct, frozen=True):
    name: str
    reason: str


class DecisionSummary(Struct, frozen=True):
    positive: str
    threshold: float | None  # None: the likelier class is answered
    cost_ratio: float | None


class Summary(Struct, frozen=True, omit_defaults=True):
    model: str
    task: str
    target: str
    rows: int
    features: list[Feature]
    left_out: list[LeftOut]
    options: Settings
    trees: int
    leaves: int
    depth: int
    decision: DecisionSummary | None  # with two classes
    scores: Mapping[ScoredRows, Scores]
    held_out: Scheme | None
    warnings: Sequence[ModelWarning]
    out_of_core: bool
    candidates: Sequence[CandidateScore] | None = None
    optimal: bool | None = None
    lookahead: Lookahead | None = None


def summarise(model: Trained, warnings: Sequence[ModelWarning] = ()) -> Summary:
    schema, report, trees = model.schema, model.report, model.ensemble.trees
    positive, threshold, cost_ratio = model.decision.positive, model.decision.threshold, model.decision.cost_ratio
    return Summary(
        model=model.ensemble.kind,
        task=task_of(schema).family,
        target=schema.target.name,
        rows=report.rows,
        features=[Feature(column.name, column.kind) for column in schema.columns],
        left_out=[LeftOut(name, reason) for name, reason in report.left_out.items()],
        options=report.options,
        trees=len(trees),
        leaves=trees.leaf_count,
        depth=max(tree.height for tree in trees),
        decision=None if positive is None else DecisionSummary(schema.classes[positive], threshold, cost_ratio),
        scores=report.scores,
        held_out=report.scheme,
        warnings=list(warnings),
        out_of_core=report.out_of_core is not None,
        candidates=report.candidates or None,
        optimal=report.lookahead.optimal if report.lookahead else None,
        lookahead=report.lookahead,
    )


def never_predicted(model: Trained, scores: ClassificationScores, by_leaves: bool) -> list[str]:
    """The model's classes that the scored rows have, but that were never the answer, or that no leaf answers."""
    if by_leaves:
        answered = set(model.leaf_answers().tolist())
    elif scores.threshold != model.decision.threshold:
        return []  # those answers were by another decision
    else:
        answered = {at for at, precision in enumerate(scores.precision) if precision is not None}
    return [
        name for at, name in enumerate(model.schema.classes) if at not in answered and scores.recall[at] is not None
    ]


def shuffled_date(model: Trained) -> str | None:
    """A date column, if groups were asked for, and so no time was looked for."""
    scheme = model.report.scheme
    if not scheme or scheme.found or scheme.by not in ("group", "duplicates"):
        return None
    return next((column.name for column in model.schema.features if column.kind == "date"), None)
