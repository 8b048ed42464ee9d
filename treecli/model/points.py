"""An additive model of two classes as a scorecard: whole points, which fall as the positive class gets likelier."""

import math
from dataclasses import dataclass, replace

import numpy as np

from treecli.common.messages import TreecliError, UsageError, spell
from treecli.model.ensemble import Ensemble
from treecli.model.trained import Trained
from treecli.model.trees.tree_list import TreeList

_MOST = 1_000_000  # for each option, so that every sum is exact and fits a database's integer


@dataclass(frozen=True)
class PointsScale:
    base_points: float = 600
    base_odds: float = 50  # against the positive class
    points_to_double: float = 20


@dataclass(frozen=True, kw_only=True)
class PointsOptions:
    points: bool = False
    base_points: float | None = None
    base_odds: float | None = None
    points_to_double: float | None = None

    @property
    def points_scale(self) -> PointsScale | None:
        """None if no points are wanted. To set their scale is to want them."""
        given = {name: value for name in vars(PointsScale()) if (value := getattr(self, name)) is not None}
        for name, value in given.items():
            least = -_MOST if name == "base_points" else 0
            if not least < value <= _MOST:
                raise UsageError(f"{spell(name)} takes a number above {least:,} and up to {_MOST:,}, not {value!r}.")
        return PointsScale(**given) if self.points or given else None


def in_points(model: Trained, scale: PointsScale) -> Ensemble:
    """The ensemble whose output is a row's points.

    The base is shared out among the terms, as on a lender's card. A word that is absent gets no points.
    """
    ensemble, positive = model.ensemble, model.decision.positive
    if not ensemble.is_additive:
        raise UsageError(
            f"{spell('points')} is for an additive model, but this is {ensemble.noun}. "
            f"Fit one with {spell('max_steps', 6)}."
        )
    model.require_classes(spell("points"))
    factor = -ensemble.sum_for(positive or 0)[1] * scale.points_to_double / math.log(2)
    is_word = [not model.schema.terms.keys().isdisjoint(tree.split_features.tolist()) for tree in ensemble.trees]
    values = [factor * summand.leaf_outputs(0) for summand in ensemble.summands()]
    absent = [own[-1] * word for own, word in zip(values, is_word, strict=True)]
    offset = scale.base_points - scale.points_to_double * math.log2(scale.base_odds)
    left, takers = round(offset + factor * ensemble.base[0] + math.fsum(absent)), is_word.count(False)
    trees = []
    for tree, own, zero, word in zip(ensemble.trees, values, absent, is_word, strict=True):
        share = 0
        if not word and tree.leaf_count > 1:
            share = left // takers
            left, takers = left - share, takers - 1
        trees.append(replace(tree, leaves=tree.leaves.with_values(np.rint(own - zero) + share + 0.0)))
    if abs(left) + sum(abs(tree.leaves.output(0)).max() for tree in trees) >= 2**31:
        raise TreecliError(f"The points could pass two billion. Give a smaller {spell('points_to_double')}.")
    return replace(ensemble, trees=TreeList(trees), base=[float(left)], scales=[1.0] * len(trees), link="identity")
