"""A listing's nodes and rules as values."""

from collections.abc import Sequence

from msgspec import UNSET, Struct, UnsetType

from treecli.analysis.competitors import Competitor
from treecli.analysis.listing import Listing, Visit
from treecli.analysis.segments import Segment
from treecli.model.links import Scale
from treecli.model.report import PruningStep
from treecli.model.trees.leaves import VectorLeaves
from treecli.tasks import task_of


class NodeSummary(Struct, omit_defaults=True):
    id: int
    depth: int
    rows: int
    weight: float
    impurity: float
    prediction: str | float
    proba: list[float] | None = None
    hidden_leaves: int = 0
    feature: str | None = None
    yes: int | None = None
    no: int | None = None
    missing: str | None = None
    threshold: float | str | None = None
    categories: list[str] | None = None
    contains: str | None = None
    adds: list[float] | None = None  # to each class's score, at a leaf of a tree that serves them all


class Rule(Struct, frozen=True):
    node: int
    conditions: list[str]
    prediction: str | float


class ShowDocument(Struct, frozen=True, omit_defaults=True):
    task: str
    target: str
    classes: list[str] | None
    trees: int
    nodes: list[NodeSummary]
    scale: Scale | None = None  # of what a boosted tree's nodes add, and for which class
    adds_to: str | None = None
    rules: list[Rule] | None = None
    pruning: Sequence[PruningStep] | None = None
    segments: list[Segment] | None = None
    competitors: list[Competitor] | None = None
    seen: float | UnsetType | None = UNSET


def shown(listing: Listing, rules: bool = False, pruning: bool = False) -> ShowDocument:
    model = listing.model
    return ShowDocument(
        task=task_of(model.schema).family,
        target=model.schema.target.name,
        classes=model.schema.classes or None,
        trees=len(model.ensemble.trees),
        nodes=[_node(listing, visit) for visit in listing],
        scale=model.scale if listing.adds else None,
        adds_to=model.schema.classes[listing.addition[0]] if listing.adds and model.schema.classes else None,
        rules=_rules(listing) if rules else None,
        pruning=model.report.pruning if pruning else None,
    )


def _rules(listing: Listing) -> list[Rule]:
    return [
        Rule(node, [condition.text(exact=True) for condition in conditions], listing.prediction(node))
        for node, conditions in listing.rules()
    ]


def _node(listing: Listing, visit: Visit) -> NodeSummary:
    at, stats = visit.node, listing.stats
    node = NodeSummary(
        id=at,
        depth=int(stats.depths[at]),
        rows=int(stats.rows[at]),
        weight=float(stats.weights[at]),
        impurity=float(stats.impurities[at]),
        prediction=listing.prediction(at),
        hidden_leaves=visit.hidden_leaves,
    )
    if classes := listing.classes:
        weights = stats.class_weights(at, len(classes))
        weights *= 1 if listing.model.is_reweighted else listing.model.class_factors
        node.proba = (weights / weights.sum()).tolist()
    if isinstance(leaves := listing.tree.leaves, VectorLeaves) and not listing.tree.is_split[at]:
        node.adds = (
            listing.model.ensemble.scales[listing.number - 1] * leaves.vectors[stats.first_leaves[at]]
        ).tolist()
    if question := visit.question:
        node.feature, node.yes, node.no = question.column.name, at + 1, listing.no_child(at)
        node.missing = "yes" if question.missing_yes else "no"
        node.threshold, node.categories = question.shown_threshold, question.category_names or None
        node.contains = question.contains
    return node
