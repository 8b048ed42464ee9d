"""From probabilities to a class."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treecli.arrays import Floats, Ints
from treecli.data.schema import Schema
from treecli.errors import UsageError
from treecli.options import spell
from treecli.words import quoted, some

TIE = 1e-12  # probabilities this close are equal, whatever the order in which they were summed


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

    positive: int | None = None
    threshold: float | None = None

    @property
    def cutoff(self) -> Cutoff | None:
        """None if the answer is the likeliest class."""
        if self.threshold is None or self.positive is None:
            return None
        return Cutoff(self.positive, self.threshold)

    def classes(self, proba: Floats) -> Ints:
        if not (cutoff := self.cutoff):
            likeliest: Ints = (proba >= proba.max(axis=1, keepdims=True) - TIE).argmax(axis=1)
            return likeliest
        return np.where(proba[:, cutoff.positive] >= cutoff.least, cutoff.positive, cutoff.negative)

    def overridden(self, schema: Schema, threshold: float | None, positive: object) -> "Decision":
        """With what a user gave in place of its own."""
        if threshold is None and positive is None:
            return self
        if len(schema.classes) != 2:
            raise UsageError(
                f"{spell('threshold')} and {spell('positive')} need two classes, "
                f"but this model has {len(schema.classes) or 'none'}."
            )
        if threshold is not None and not 0 <= threshold <= 1:
            raise UsageError(f"{spell('threshold')} is a probability, from 0 to 1.")
        if positive is None:
            return Decision(self.positive, threshold)
        if (index := schema.target.vocabulary.index(str(positive).strip())) < 0:
            raise UsageError(
                f"{spell('positive')} {quoted(str(positive))} is not a class. The classes are {some(schema.classes)}."
            )
        return Decision(index, threshold)
