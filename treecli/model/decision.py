"""The rule that turns probabilities into a class: the likeliest, or the positive class from a threshold up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treecli.common.arrays import Floats, Ints, Label
from treecli.common.messages import UsageError, either, quoted, some, spell
from treecli.data.schema import Schema

TIE = 1e-12  # probabilities this close are equal, whatever the order in which they were summed


@dataclass(frozen=True, kw_only=True)
class DecisionOptions:
    """What a user says of the decision, to `fit` or to any later command."""

    positive: Label | None = None
    threshold: float | None = None
    cost_ratio: float | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None and self.cost_ratio is not None:
            raise UsageError(f"{spell('cost_ratio')} sets the threshold, so give it or {spell('threshold')}, not both.")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise UsageError(f"{spell('threshold')} is a probability, from 0 to 1.")
        if self.cost_ratio is not None and not 0 < self.cost_ratio < math.inf:
            raise UsageError(f"{spell('cost_ratio')} is how many false alarms one miss is worth: a number above 0.")


class Cutoff(NamedTuple):
    positive: int
    threshold: float

    @property
    def negative(self) -> int:
        return 1 - self.positive

    @property
    def least(self) -> float:
        """The least probability of the positive class that answers it."""
        return self.threshold - TIE


@dataclass(frozen=True)
class Decision:
    """Answer the likeliest class, the first on a tie; or with two, `positive` from a probability of `threshold` up."""

    positive: int | None = None  # among more than two classes, only the one to rank by and to explain
    threshold: float | None = None
    cost_ratio: float | None = None  # if the threshold came from one
    stated: bool = False  # by a user
    class_weights: tuple[float, ...] = ()  # with no threshold, each probability is weighted by its class's

    @staticmethod
    def usual(class_shares: Sequence[float]) -> "Decision":
        """The default decision. Of two classes, the rarer is positive."""
        return Decision(int(class_shares[1] <= class_shares[0]) if len(class_shares) == 2 else None)

    @property
    def cutoff(self) -> Cutoff | None:
        """The positive class and its threshold. None if the answer is the likeliest class."""
        if self.threshold is None or self.positive is None:
            return None
        return Cutoff(self.positive, self.threshold)

    @property
    def tilt(self) -> list[float]:
        """The class weights as factors of at most 1, which keep rounding errors below the tie."""
        most = max(self.class_weights, default=1.0)
        return [weight / most for weight in self.class_weights]

    def classes(self, proba: Floats) -> Ints:
        if not (cutoff := self.cutoff):
            proba = proba * self.tilt if self.class_weights else proba
            if proba.shape[1] == 2:  # NumPy is slow along so short an axis
                return (proba[:, 0] < proba[:, 1] - TIE).astype(np.intp)
            likeliest: Ints = (proba >= proba.max(axis=1, keepdims=True) - TIE).argmax(axis=1)
            return likeliest
        return np.where(proba[:, cutoff.positive] >= cutoff.least, cutoff.positive, cutoff.negative)

    def overridden(self, given: DecisionOptions, schema: Schema, reweighted: bool, ranks: bool = False) -> "Decision":
        """This decision with a user's options applied. A caller that `ranks` by one class may name any of several."""
        named = [name for name in ("threshold", "cost_ratio", "positive") if getattr(given, name) is not None]
        if not named:
            return self
        if len(schema.classes) != 2 and not (ranks and schema.classes and named == ["positive"]):
            flags = either([spell(name) for name in dict.fromkeys([named[0], "threshold", "positive"])], "and")
            raise UsageError(f"{flags} need two classes, but this model has {len(schema.classes) or 'none'}.")
        positive = self.positive if given.positive is None else class_named(given.positive, schema)
        stated = Decision(positive, stated=True, class_weights=self.class_weights)
        if given.cost_ratio is not None:
            if reweighted:
                raise UsageError(
                    f"{spell('cost_ratio')} needs true probabilities, but this model's are tilted by "
                    f"{spell('class_weight')}. Fit it again, without hard voting, or give {spell('threshold')}."
                )
            return replace(stated, threshold=1 / (1 + float(given.cost_ratio)), cost_ratio=float(given.cost_ratio))
        if given.threshold is not None:
            return replace(stated, threshold=float(given.threshold))
        return replace(self, stated=True) if positive == self.positive else stated


def class_named(positive: Label, schema: Schema) -> int:
    if (index := schema.target.vocabulary.index(str(positive).strip())) < 0:
        raise UsageError(
            f"{spell('positive')} {quoted(str(positive))} is not a class. The classes are {some(schema.classes)}."
        )
    return index
