"""An additive model as tables of steps. They are read off its trees, so they are the whole model."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import Struct

from treecli.analysis.listing import Listing
from treecli.model.conditions import Condition
from treecli.model.links import Link, Scale
from treecli.model.points import PointsScale, in_points
from treecli.model.trained import Trained
from treecli.model.trees.tree import Tree
from treecli.tasks import task_of


class StepSummary(Struct, omit_defaults=True):
    rule: str
    rows: int
    effect: float
    points: int | None = None


class TermSummary(Struct, omit_defaults=True):
    features: list[str]
    steps: list[StepSummary]
    contains: str | None = None  # the word, if the term is about one


class ScorecardDocument(Struct, omit_defaults=True):
    task: str
    target: str
    classes: list[str] | None
    trees: int
    scale: Scale
    link: Link
    base: float
    terms: list[TermSummary]
    adds_to: str | None = None  # the class whose log-odds the effects are
    points: int | None = None  # that every row starts with
    points_scale: PointsScale | None = None


@dataclass(frozen=True)
class CardStep:
    conditions: list[Condition]
    rows: int
    effect: float
    points: int | None

    def place(self) -> tuple[list[bool], list[float]]:
        """A key for the columns' order, with missing values last."""
        starts = [min(one.among) if one.among else math.inf if one.not_among else one.above for one in self.conditions]
        return [one.missing for one in self.conditions], [-math.inf if start is None else start for start in starts]

    def summary(self) -> StepSummary:
        rule = " and ".join(condition.text(exact=True) for condition in self.conditions)
        return StepSummary(rule, self.rows, self.effect, self.points)


@dataclass(frozen=True)
class CardTerm:
    tree: Tree  # whose leaves hold the effects
    features: list[int]  # dense, and in the order in which they are first asked about
    steps: list[CardStep]

    @property
    def word(self) -> str | None:
        """If it has one, the first step is for the rows that contain it, and the second for the rest."""
        return next(iter(self.steps[0].conditions[0].contains), None)


class Scorecard:
    """With two classes, the effects are on the log-odds of the positive one."""

    def __init__(self, model: Trained, points: PointsScale | None = None) -> None:
        self.model, self.points = model, points
        self._in_points = points and in_points(model, points)
        output, classes = model.decision.positive or 0, model.schema.classes
        self.adds_to = classes[output] if classes else None
        self.base = model.ensemble.sum_for(output)[1] * model.ensemble.base[0] + 0.0
        self.base_points = int(self._in_points.base[0]) if self._in_points else None

    @cached_property
    def terms(self) -> list[CardTerm]:
        """Strongest first, as the trees are."""
        trees = self.model.ensemble.trees
        return [self._term(Listing(self.model, at + 1)) for at, tree in enumerate(trees) if tree.leaf_count > 1]

    def _term(self, listing: Listing) -> CardTerm:
        tree = listing.tree
        effects = listing.figures[~tree.is_split]
        points = self._in_points.trees[listing.number - 1].leaves.output(0) if self._in_points else None
        steps = [
            CardStep(
                conditions, int(tree.leaves.rows[at]), float(effects[at]), None if points is None else int(points[at])
            )
            for at, (_, conditions) in enumerate(listing.rules())
        ]
        steps.sort(key=CardStep.place)
        features = list(dict.fromkeys(self.model.schema.owners[tree.split_features].tolist()))
        return CardTerm(replace(tree, leaves=tree.leaves.with_values(effects)), features, steps)

    def names(self, term: CardTerm) -> list[str]:
        return [self.model.schema.features[at].name for at in term.features]

    def document(self) -> ScorecardDocument:
        model, schema = self.model, self.model.schema
        return ScorecardDocument(
            task=task_of(schema).family,
            target=schema.target.name,
            classes=schema.classes or None,
            trees=len(model.ensemble.trees),
            scale=model.scale,
            link=model.ensemble.link,
            base=self.base,
            terms=[
                TermSummary(self.names(one), [step.summary() for step in one.steps], one.word) for one in self.terms
            ],
            adds_to=self.adds_to,
            points=self.base_points,
            points_scale=self.points,
        )

    def records(self) -> list[dict[str, object]]:
        """The rows of its CSV: the base, and then every step."""
        base = StepSummary("every row", self.model.report.rows, self.base, self.base_points)
        steps = [
            ("base", base),
            *((" × ".join(self.names(one)), step.summary()) for one in self.terms for step in one.steps),
        ]
        keys = ["rule", "rows", "effect", *["points"] * bool(self.points)]
        return [{"term": name} | {key: getattr(step, key) for key in keys} for name, step in steps]
